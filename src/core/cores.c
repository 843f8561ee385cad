#include "core/cores.h"

#include "base/thread_local.h"

#define MEASURE_PATIENCE_NS (100 * HWPICK_MS)
/* How long an answer stands where nothing shows that a thread has moved. */
#define UNNUMBERED_EXPIRY_NS (250 * HWPICK_MS)

/* A verdict is an order, with its source in the bits above. */
enum { VERDICT_SOURCE_SHIFT = 2 };

_Static_assert(HWPICK_PRIVATE_CPUS == HWPICK__MAX_CPUS, "the inline call indexes the verdicts");
_Static_assert(offsetof(struct hwpick__cores, verdicts) ==
                   offsetof(struct hwpick_private_cores, verdicts),
               "the inline call reads the start of struct hwpick__cores");

static uint8_t verdict_make(hwpick_core_order order, hwpick_core_source source)
{
    return (uint8_t)(order | source << VERDICT_SOURCE_SHIFT);
}

static uint8_t verdict_get(const struct hwpick__cores *cores, unsigned cpu)
{
    return HWPICK__LOAD_RELAXED(&cores->verdicts[cpu]);
}

static hwpick_core_order verdict_order(const struct hwpick__cores *cores, unsigned cpu)
{
    return (hwpick_core_order)(verdict_get(cores, cpu) & HWPICK_PRIVATE_ORDER_BITS);
}

/* The first measurement stays, so that one core never changes its kind. */
static void verdict_record(struct hwpick__cores *cores, unsigned cpu, double ratio)
{
    uint8_t unsettled = verdict_make(HWPICK_CORE_OUT_OF_ORDER, HWPICK_CORE_SOURCE_DEFAULT);
    uint8_t verdict = ratio > 0
                          ? verdict_make(hwpick__order_by_ratio(ratio), HWPICK_CORE_SOURCE_MEASURED)
                          : unsettled;
    if (!hwpick__replace_byte(&cores->verdicts[cpu], 0, verdict))
        hwpick__replace_byte(&cores->verdicts[cpu], unsettled, verdict);
}

hwpick_core_order hwpick__cores_setting(const struct hwpick__cores *cores)
{
    return (hwpick_core_order)HWPICK__LOAD_RELAXED(&cores->setting);
}

static bool cores_loaded(const struct hwpick__cores *cores)
{
    return HWPICK__LOAD_ACQUIRE(&cores->loaded);
}

/* The inline call knows nothing of the setting, so it is turned away while there is one. */
static void open_inline_path(struct hwpick__cores *cores)
{
    bool open = cores_loaded(cores) && !hwpick__cores_setting(cores);
    HWPICK__STORE_RELEASE(&cores->cpu_offset, open ? hwpick__this_cpu_offset() : 0);
}

void hwpick__cores_init(struct hwpick__cores *cores, struct hwpick__machine *machine,
                        struct hwpick__mutex *mutex)
{
    *cores =
        (struct hwpick__cores){.machine = machine, .mutex = mutex, .gauge = hwpick__system_gauge};
}

void hwpick__cores_release(struct hwpick__cores *cores)
{
    free((void *)cores->verdicts);
}

const char *hwpick_core_order_name(hwpick_core_order order)
{
    static const char names[][16] = {"auto", "out-of-order", "in-order"};
    return (size_t)order < HWPICK__COUNT(names) ? names[order] : "unknown";
}

void hwpick__cores_set(struct hwpick__cores *cores, hwpick_core_order order)
{
    HWPICK__STORE_RELEASE(&cores->setting, (int)order);
    hwpick__machine_set_order(cores->machine, order);
    open_inline_path(cores);
}

void hwpick__cores_configure(struct hwpick__cores *cores, const char *setting,
                             const struct hwpick__log *log)
{
    struct hwpick__span word = hwpick__span_trim(hwpick__span_of(setting));
    if (!word.len)
        return;
    for (hwpick_core_order order = HWPICK_CORE_AUTO; order <= HWPICK_CORE_IN_ORDER; order++) {
        if (hwpick__span_is_nocase(word, hwpick_core_order_name(order))) {
            hwpick__cores_set(cores, order);
            return;
        }
    }
    hwpick__log(log, HWPICK_LOG_WARNING,
                "HWPICK_CORE: '%.*s' is not auto, in-order or out-of-order; ignored",
                HWPICK__SHOW(word));
}

hwpick_status hwpick__cores_load(struct hwpick__cores *cores)
{
    if (cores_loaded(cores))
        return HWPICK_OK;
    struct hwpick__machine *machine = cores->machine;
    hwpick_core_order common = hwpick__machine_common_order(machine);
    hwpick_status status = hwpick__machine_take_error(machine);
    if (status != HWPICK_OK)
        return status;
    HWPICK__ATOMIC(uint8_t) *verdicts = hwpick__alloc(HWPICK__MAX_CPUS, sizeof *verdicts);
    if (!verdicts)
        return HWPICK_ERR_NO_MEMORY;
    for (unsigned cpu = 0; cpu < HWPICK__MAX_CPUS; cpu++) {
        hwpick_core_order order = common ? common : hwpick__machine_order_of(machine, cpu);
        if (order)
            HWPICK__STORE_RELAXED(&verdicts[cpu], verdict_make(order, HWPICK_CORE_SOURCE_TABLE));
    }
    cores->verdicts = verdicts;
    cores->common = common;
    HWPICK__STORE_RELEASE(&cores->loaded, true);
    open_inline_path(cores);
    return HWPICK_OK;
}

hwpick_core_order hwpick__cores_sole(const struct hwpick__cores *cores)
{
    return hwpick__cores_setting(cores) ? hwpick__cores_setting(cores) : cores->common;
}

hwpick_core_order hwpick__cores_peek(const struct hwpick__cores *cores)
{
    hwpick_core_order order = hwpick__cores_setting(cores);
    if (!order && cores_loaded(cores)) {
        unsigned cpu = cores->common ? HWPICK__NO_CPU : cores->gauge.cpu(cores->gauge.user);
        order = cpu == HWPICK__NO_CPU ? cores->common : verdict_order(cores, cpu);
    }
    return order ? order : HWPICK_CORE_OUT_OF_ORDER;
}

static hwpick_status load_unless_loaded(struct hwpick__cores *cores)
{
    if (cores_loaded(cores))
        return HWPICK_OK;
    hwpick__mutex_lock(cores->mutex);
    hwpick_status status = hwpick__cores_load(cores);
    hwpick__mutex_unlock(cores->mutex);
    return status;
}

static hwpick_core_order order_without_number(const struct hwpick__core_gauge *gauge)
{
    static HWPICK__THREAD_LOCAL struct recent_order {
        hwpick_core_order order;
        uint64_t measured_ns;
    } each_threads;
    struct recent_order *latest = hwpick__thread_copy(&each_threads);
    uint64_t now_ns = gauge->coarse_ns(gauge->user);
    if (!latest->order || now_ns - latest->measured_ns >= UNNUMBERED_EXPIRY_NS) {
        latest->order = hwpick__order_by_ratio(hwpick__core_ratio(gauge, HWPICK__NO_CPU));
        latest->measured_ns = now_ns;
    }
    return latest->order;
}

hwpick_core_order hwpick__cores_current(struct hwpick__cores *cores)
{
    /* A replayed machine's cores are not the ones that a benchmark would time. */
    if (hwpick__cores_setting(cores) || load_unless_loaded(cores) != HWPICK_OK || cores->common ||
        hwpick__machine_is_replay(cores->machine))
        return hwpick__cores_peek(cores);
    const struct hwpick__core_gauge *gauge = &cores->gauge;
    unsigned cpu = gauge->cpu(gauge->user);
    if (cpu == HWPICK__NO_CPU)
        return order_without_number(gauge);
    if (!verdict_get(cores, cpu)) {
        double ratio = hwpick__core_ratio(gauge, cpu);
        /* A thread that was moved away has learnt nothing of this core, and the next one tries. */
        if (ratio == 0 && gauge->cpu(gauge->user) != cpu)
            return hwpick__cores_peek(cores);
        verdict_record(cores, cpu, ratio);
    }
    return verdict_order(cores, cpu);
}

/* Loads the table too. */
static hwpick_status copy_allowed(struct hwpick__cores *cores, struct hwpick__cpuset *allowed)
{
    hwpick__mutex_lock(cores->mutex);
    *allowed = *hwpick__machine_allowed(cores->machine);
    hwpick_status status = hwpick__machine_take_error(cores->machine);
    if (status == HWPICK_OK)
        status = hwpick__cores_load(cores);
    hwpick__mutex_unlock(cores->mutex);
    return status;
}

struct ratio_errand {
    const struct hwpick__core_gauge *gauge;
    unsigned cpu;
    double ratio;
};

static void run_ratio_errand(void *user)
{
    struct ratio_errand *errand = user;
    /* Where the system gives no CPU number, the pinning alone keeps the thread in place. */
    bool numbered = errand->gauge->cpu(errand->gauge->user) != HWPICK__NO_CPU;
    errand->ratio = hwpick__core_ratio(errand->gauge, numbered ? errand->cpu : HWPICK__NO_CPU);
}

static hwpick_status measure_pinned(struct hwpick__cores *cores, unsigned cpu, double *ratio)
{
    struct hwpick__cpuset cpus;
    hwpick_status status = copy_allowed(cores, &cpus);
    if (status != HWPICK_OK)
        return status;
    if (hwpick__machine_is_replay(cores->machine))
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "it belongs to a replayed machine");
    if (!hwpick__cpuset_has(&cpus, cpu))
        return HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE, "this process may not use it");
    cpus = (struct hwpick__cpuset){0};
    hwpick__cpuset_add(&cpus, cpu);
    struct ratio_errand errand = {&cores->gauge, cpu, 0};
    status = hwpick__run_pinned(&cpus, MEASURE_PATIENCE_NS, run_ratio_errand, &errand);
    if (status != HWPICK_OK)
        return status;
    verdict_record(cores, cpu, errand.ratio);
    *ratio = errand.ratio;
    return errand.ratio > 0 ? HWPICK_OK
                            : HWPICK__FAIL(HWPICK_ERR_UNAVAILABLE,
                                           "the benchmark needs AArch64 or x86-64, a fine clock, "
                                           "and a thread that stays in place");
}

hwpick_status hwpick__cores_measure(struct hwpick__cores *cores, unsigned cpu, double *ratio)
{
    return hwpick__within(measure_pinned(cores, cpu, ratio), "cannot measure CPU %u", cpu);
}

/* The verdict whatever the setting. A CPU that is out of reach has the default one, for now. */
static hwpick_status detect_order(struct hwpick__cores *cores, unsigned cpu,
                                  hwpick_core_order *order, hwpick_core_source *source)
{
    double ratio;
    if (!verdict_get(cores, cpu) && measure_pinned(cores, cpu, &ratio) == HWPICK_ERR_NO_MEMORY)
        return HWPICK_ERR_NO_MEMORY;
    uint8_t verdict = verdict_get(cores, cpu);
    if (!verdict)
        verdict = verdict_make(HWPICK_CORE_OUT_OF_ORDER, HWPICK_CORE_SOURCE_DEFAULT);
    *order = (hwpick_core_order)(verdict & HWPICK_PRIVATE_ORDER_BITS);
    *source = (hwpick_core_source)(verdict >> VERDICT_SOURCE_SHIFT);
    return HWPICK_OK;
}

hwpick_status hwpick__cores_of(struct hwpick__cores *cores, unsigned cpu, hwpick_core_order *order,
                               hwpick_core_source *source)
{
    if (cpu >= HWPICK__MAX_CPUS)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "there is no CPU %u: the last possible is %d", cpu,
                            HWPICK__MAX_CPUS - 1);
    *order = hwpick__cores_setting(cores);
    *source = HWPICK_CORE_SOURCE_SETTING;
    if (*order)
        return HWPICK_OK;
    hwpick_status status = load_unless_loaded(cores);
    return status == HWPICK_OK ? detect_order(cores, cpu, order, source) : status;
}

hwpick_status hwpick__cores_group(struct hwpick__cores *cores, struct hwpick__core_groups *out)
{
    struct hwpick__cpuset allowed;
    hwpick_status status = copy_allowed(cores, &allowed);
    struct hwpick__core_group big = {.order = HWPICK_CORE_OUT_OF_ORDER};
    struct hwpick__core_group little = {.order = HWPICK_CORE_IN_ORDER};
    HWPICK__EACH_CPU (cpu, &allowed) {
        hwpick_core_order order;
        hwpick_core_source source;
        if (status == HWPICK_OK)
            status = detect_order(cores, cpu, &order, &source);
        if (status != HWPICK_OK)
            return status;
        hwpick__cpuset_add(order == HWPICK_CORE_IN_ORDER ? &little.cpus : &big.cpus, cpu);
    }
    bool mixed = hwpick__cpuset_count(&big.cpus) && hwpick__cpuset_count(&little.cpus);
    big.needs_pinning = little.needs_pinning = mixed;
    hwpick_core_order only = hwpick__cores_setting(cores);
    if (!only && !mixed)
        only = hwpick__cpuset_count(&little.cpus) ? little.order : big.order;
    out->count = 0;
    if (only != little.order)
        out->groups[out->count++] = big;
    if (only != big.order)
        out->groups[out->count++] = little;
    return status;
}
