#include "support/live.h"

#include "stats/random.h"

#include <math.h>

static const struct hwpick_variant misjudged[] = {
    {.name = "plain"}, {.name = "wide", .when = "n >= 128Ki", .valid = "n >= 1"}};
static const struct hwpick_variant well_judged[] = {
    {.name = "plain"}, {.name = "wide", .when = "n >= 3334", .valid = "n >= 1"}};

const struct hwpick_op_params live_misjudged = {
    .struct_size = sizeof live_misjudged, .name = "sum", .dims = "n", HWPICK_VARIANTS(misjudged)};
const struct hwpick_op_params live_well_judged = {.struct_size = sizeof live_well_judged,
                                                  .name = "sum",
                                                  .dims = "n",
                                                  HWPICK_VARIANTS(well_judged)};

double live_cost_ns(unsigned variant, const uint64_t *sizes)
{
    double plain_ns = 100e3 + 100 * (double)sizes[0], wide_ns = 400e3 + 10 * (double)sizes[0];
    return variant == PLAIN ? plain_ns : variant == WIDE ? wide_ns : fmin(plain_ns, wide_ns) / 2;
}

static uint64_t live_now_ns(void *user)
{
    return ((const struct live *)user)->now_ns;
}

static void live_sleep_ns(void *user, uint64_t duration_ns)
{
    ((struct live *)user)->now_ns += duration_ns;
}

hwpick_status live_try_open(struct live *live, struct hwpick_params open,
                            const struct hwpick_op_params *params)
{
    live->cost_ns = live->cost_ns ? live->cost_ns : live_cost_ns;
    live->min_size = live->min_size ? live->min_size : 64;
    live->max_size = live->max_size ? live->max_size : 256 << 10;
    live->now_ns += 1000 * HWPICK_MS;
    for (size_t v = 0; v < LIVE_VARIANTS; v++)
        live->slowdown[v] = live->slowdown[v] > 0 ? live->slowdown[v] : 1;
    open.struct_size = sizeof open;
    open.app = "live";
    open.log = record_log;
    open.log_user = &live->log;
    open.now_ns = live_now_ns;
    open.sleep_ns = live_sleep_ns;
    open.clock_user = live;
    open.lock_path = "live.lock";
    hwpick_status status = hwpick_open(&live->context, &open);
    return status == HWPICK_OK ? hwpick_op_create(live->context, &live->op, params) : status;
}

void live_open(struct live *live, const struct hwpick_op_params *params)
{
    assert_ok(live_try_open(live, (struct hwpick_params){.profile_path = "live.profile"}, params));
}

void live_close(struct live *live)
{
    hwpick_explanation_destroy(live->explanation);
    hwpick_close(live->context);
    live->explanation = NULL;
    live->context = NULL;
}

void live_draw(struct live *live, uint64_t sizes[LIVE_DIMS])
{
    double octaves = log2((double)live->max_size / (double)live->min_size);
    double place = hwpick__random_unit(&live->seed);
    memset(sizes, 0, LIVE_DIMS * sizeof *sizes);
    if (live->recurring)
        sizes[0] = live->min_size << (unsigned)(place * (octaves + 1));
    else
        sizes[0] = (uint64_t)((double)live->min_size * exp2(place * octaves));
    if (live->draw_rest)
        live->draw_rest(live, sizes);
}

static double true_ns(const struct live *live, unsigned variant, const uint64_t *sizes)
{
    return live->cost_ns(variant, sizes) * live->slowdown[variant];
}

double live_time_ns(struct live *live, unsigned variant, const uint64_t *sizes)
{
    return true_ns(live, variant, sizes) * (0.975 + 0.05 * hwpick__random_unit(&live->seed));
}

static double best_ns(const struct live *live, const uint64_t *sizes)
{
    double least_ns = INFINITY;
    for (unsigned v = 0; hwpick_op_variant_name(live->op, v); v++)
        if (hwpick_op_valid(live->op, v, sizes, LIVE_DIMS) && (!live->allowed || live->allowed[v]))
            least_ns = fmin(least_ns, true_ns(live, v, sizes));
    return least_ns;
}

struct live_tally live_run(struct live *live, unsigned calls)
{
    struct live_tally tally = {0};
    size_t dim_count = 0;
    while (hwpick_op_dim(live->op, dim_count))
        dim_count++;
    for (unsigned i = 0; i < calls; i++) {
        uint64_t sizes[LIVE_DIMS];
        struct hwpick_call call;
        live_draw(live, sizes);
        unsigned picked = hwpick_pick_among(live->op, sizes, dim_count, live->allowed);
        unsigned variant = hwpick_begin(live->op, sizes, dim_count, live->allowed, &call);
        assert_non_null(hwpick_op_variant_name(live->op, variant));
        tally.calls[variant]++;
        tally.timed += hwpick_call_is_timed(&call);
        tally.trials += variant != picked;
        tally.spent_ns += true_ns(live, variant, sizes);
        tally.picked_ns += true_ns(live, picked, sizes);
        tally.best_ns += best_ns(live, sizes);
        live->now_ns += (uint64_t)live_time_ns(live, variant, sizes);
        if (live->watch)
            live->watch(live, sizes, variant, &call);
        hwpick_end(&call);
    }
    return tally;
}

static int run_trial(struct hwpick_trial *trial)
{
    struct live *live = trial->user;
    live->now_ns += (uint64_t)true_ns(live, trial->variant, trial->sizes);
    trial->result = trial->sizes[0];
    return 0;
}

void live_calibrate(struct live *live, uint64_t min_size, uint64_t max_size)
{
    assert_ok(hwpick_calibrate(
        live->op,
        HWPICK_WORKLOAD(.user = live, .min = {min_size}, .max = {max_size}, .run = run_trial),
        HWPICK_CALIBRATE(.budget_ns = 20000 * HWPICK_MS)));
}

double live_regret(struct live *live)
{
    double picked_ns = 0, least_ns = 0;
    for (int i = 0; i < 500; i++) {
        uint64_t sizes[LIVE_DIMS];
        live_draw(live, sizes);
        unsigned picked = hwpick_pick_among(live->op, sizes, LIVE_DIMS, live->allowed);
        picked_ns += true_ns(live, picked, sizes);
        least_ns += best_ns(live, sizes);
    }
    return picked_ns / least_ns;
}

uint64_t live_picks(const struct live *live)
{
    uint64_t hash = 0;
    for (uint64_t size = 0; size < 1 << 22; size += size / 64 + 1)
        hash = hash * 31 + hwpick_pick(live->op, size);
    return hash;
}

const struct hwpick_explanation *live_explain(struct live *live, uint64_t size)
{
    hwpick_explanation_destroy(live->explanation);
    assert_ok(hwpick_explain_among(live->op, &live->explanation, &size, 1, live->allowed));
    assert_int_equal(live->explanation->variant,
                     hwpick_pick_among(live->op, &size, 1, live->allowed));
    return live->explanation;
}

struct hwpick_live_totals live_totals(const struct live *live)
{
    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    assert_ok(hwpick_op_live_totals(live->op, &totals));
    return totals;
}
