/* Threads make live calls while others change, read and save the routes, and the process forks. The
 * ThreadSanitizer build finds any race. Each thread has a scripted clock of its own. */
#include "support/live.h"
#include "worker.h"

#include "stats/random.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GUARDED = THIRD, EVEN, RETIRED, FICKLE };
enum { CALLERS = 4, LEAST_TURNS = 12, CALLS_A_TURN = 100, FORKS = 60 / THINNING };

static const struct hwpick_variant variants[] = {
    [PLAIN] = {.name = "plain"},
    [WIDE] = {.name = "wide", .when = "n >= 128Ki", .valid = "n >= 1"},
    [GUARDED] = {.name = "guarded", .when = "n < 100"},
    [EVEN] = {.name = "even", .when = "false", .valid = "n % 2 == 0"},
    [RETIRED] = {.name = "retired"},
    [FICKLE] = {.name = "fickle", .when = "false", .valid = "n >= 1"},
};
#define SHARED_OP(op_name) HWPICK_OP(.name = (op_name), .dims = "n", HWPICK_VARIANTS(variants))

static hwpick_context *context;
static hwpick_op *op;
static atomic_bool restless; /* The winners keep changing, so that ends keep replacing routes. */
static atomic_uint calls_made;
static _Thread_local uint64_t clock_ns = 1;

static uint64_t now_ns(void *user)
{
    (void)user;
    return clock_ns;
}

static void sleep_ns(void *user, uint64_t duration_ns)
{
    (void)user;
    clock_ns += duration_ns;
}

static bool may_run(unsigned variant, uint64_t size)
{
    return variant <= FICKLE && variant != RETIRED && (variant != GUARDED || size < 100) &&
           (variant != EVEN || size % 2 == 0);
}

static double cost_ns(unsigned variant, uint64_t size)
{
    bool slowed = variant == FICKLE || (restless && variant == calls_made / 1000 % 2);
    return live_cost_ns(variant, &size) * (slowed ? 10 : 1);
}

/* Each of these does one turn of a thread's work, and returns whether it went as it should. */
static bool call(unsigned turn)
{
    (void)turn;
    bool sound = true;
    for (int i = 0; i < CALLS_A_TURN; i++) {
        uint64_t seed = calls_made++, bits = hwpick__random(&seed);
        uint64_t size = (0x20000 | (bits & 0x1ffff)) >> (bits >> 32) % 12;
        struct hwpick_call call;
        unsigned variant = hwpick_begin(op, &size, 1, NULL, &call);
        sound &= may_run(variant, size) && may_run(hwpick_pick(op, size), size);
        clock_ns += (uint64_t)cost_ns(variant, size);
        if (i == 0)
            hwpick_abandon(&call);
        else if (i > 1)
            hwpick_end(&call);
    }
    return sound;
}

static bool learn(unsigned turn)
{
    (void)turn;
    return hwpick_learn(context) == HWPICK_OK;
}

static bool explain(unsigned turn)
{
    const uint64_t size = LARGE_SIZE + turn;
    const struct hwpick_explanation *explanation;
    const struct hwpick_routes *routes = NULL;
    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    bool sound =
        hwpick_explain(op, &explanation, &size, 1) == HWPICK_OK &&
        may_run(explanation->variant, size) && hwpick_routes_create(op, &routes) == HWPICK_OK &&
        hwpick_op_live_totals(op, &totals) == HWPICK_OK && totals.trials <= totals.timed_calls;
    hwpick_explanation_destroy(explanation);
    hwpick_routes_destroy(routes);
    return sound;
}

static bool reload(unsigned turn)
{
    (void)turn;
    return hwpick_profile_save(context, NULL) == HWPICK_OK &&
           hwpick_profile_load(context, NULL) == HWPICK_OK;
}

/* A call that begins after a change returns sees it, whatever is being learnt meanwhile. */
static bool disable_and_force(unsigned turn)
{
    const uint64_t size = LARGE_SIZE + 1;
    bool forcing = turn % 2;
    bool sound = (forcing ? hwpick_op_force(op, FICKLE) : hwpick_op_disable(op, WIDE)) == HWPICK_OK;
    for (int i = 0; i < 50; i++) {
        struct hwpick_call call;
        unsigned variant = hwpick_begin(op, &size, 1, NULL, &call);
        sound &= forcing ? variant == FICKLE : variant != WIDE;
        hwpick_end_with_time(&call, cost_ns(variant, size));
    }
    return sound && hwpick_op_force(op, HWPICK_NO_VARIANT) == HWPICK_OK &&
           hwpick_op_enable(op, WIDE) == HWPICK_OK;
}

static bool change_settings(unsigned turn)
{
    return hwpick_set_learning(context, (hwpick_learning)(turn % 3)) == HWPICK_OK &&
           hwpick_op_set_trial_share(op, turn % 5 / 10.0) == HWPICK_OK &&
           hwpick_set_learning(context, HWPICK_LEARN_IN_END) == HWPICK_OK;
}

static bool come_and_go(unsigned turn)
{
    hwpick_op *other;
    if (hwpick_op_create(context, &other, SHARED_OP("other")) != HWPICK_OK)
        return false;
    for (uint64_t size = turn; size < turn + 50; size++) {
        struct hwpick_call call;
        clock_ns += (uint64_t)cost_ns(hwpick_begin(other, &size, 1, NULL, &call), size);
        hwpick_end(&call);
    }
    hwpick_op_destroy(other);
    return true;
}

static bool is_hot(bool (*work)(unsigned turn))
{
    return work == call;
}

static void open_shared(bool changing)
{
    stopping = false;
    restless = changing;
    calls_made = 0;
    assert_ok(hwpick_open(
        &context, HWPICK_PARAMS(.app = "learners", .now_ns = now_ns, .sleep_ns = sleep_ns)));
    assert_ok(hwpick_op_create(context, &op, SHARED_OP("op")));
    assert_ok(hwpick_op_disable(op, RETIRED));
}

static void start_workers(struct worker *workers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, keep_working, &workers[i]), 0);
}

/* Waits until each has had its turns and so many calls have been made. */
static void finish_workers(struct worker *workers, size_t count, unsigned calls)
{
    for (size_t i = 0; i < count; i++)
        while (workers[i].turns < LEAST_TURNS || calls_made < calls)
            usleep(1000);
    stopping = true;
    unsigned faults = 0;
    for (size_t i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        faults += workers[i].faults;
    }
    assert_int_equal(faults, 0);
}

static bool has_learnt(void)
{
    return hwpick_pick(op, LARGE_SIZE) == EVEN && hwpick_pick(op, LARGE_SIZE + 1) == WIDE;
}

/* How soon depends on how the threads are scheduled, so the limit is generous. */
static bool learns_in_time(void)
{
    for (; calls_made < 500 * LIVE_CALLS; usleep(1000))
        if (has_learnt())
            return true;
    return false;
}

static void threads_learn_together_in_end_or_on_request(void **state)
{
    (void)state;
    for (int on_request = 0; on_request < 2; on_request++) {
        struct worker workers[CALLERS + 1] = {[CALLERS] = {.work = learn}};
        for (size_t i = 0; i < CALLERS; i++)
            workers[i].work = call;
        open_shared(false);
        assert_ok(hwpick_set_learning(context, (hwpick_learning)on_request));
        start_workers(workers, CALLERS + (size_t)on_request);
        bool learnt = learns_in_time();
        finish_workers(workers, CALLERS + (size_t)on_request, 3 * LIVE_CALLS);
        assert_true(learnt);
        hwpick_close(context);
    }
}

static void live_calls_stay_sound_through_every_change(void **state)
{
    (void)state;
    struct worker workers[] = {{.work = call},           {.work = call},
                               {.work = call},           {.work = learn},
                               {.work = explain},        {.work = reload},
                               {.work = come_and_go},    {.work = disable_and_force},
                               {.work = change_settings}};
    open_shared(true);
    start_workers(workers, sizeof workers / sizeof *workers);
    finish_workers(workers, sizeof workers / sizeof *workers, 3 * LIVE_CALLS);

    restless = false;
    assert_ok(hwpick_op_set_trial_share(op, 0.02));
    for (unsigned turn = 0; calls_made < 500 * LIVE_CALLS && !has_learnt(); turn++)
        assert_true(call(turn));
    assert_true(has_learnt());
    hwpick_close(context);
}

/* The status says which step failed, and the alarm that one hung. */
static void live_as_a_child(void)
{
    struct hwpick_live_totals before = {.struct_size = sizeof before}, after = before;
    alarm(60);
    hwpick_op_live_totals(op, &before);
    if (!call(0) || !call(1) || !learn(0))
        _exit(1);
    if (hwpick_op_live_totals(op, &after) != HWPICK_OK || after.timed_calls <= before.timed_calls)
        _exit(2);
    if (!explain(0))
        _exit(3);
    if (hwpick_profile_save(context, "child.profile") != HWPICK_OK)
        _exit(4);
    hwpick_close(context);
    _exit(0);
}

#if defined(__SANITIZE_ADDRESS__)
#define MALLOC_SURVIVES_A_FORK false
#elif defined(__has_feature)
#define MALLOC_SURVIVES_A_FORK !__has_feature(address_sanitizer)
#else
#define MALLOC_SURVIVES_A_FORK true
#endif

static void a_child_forked_amid_live_calls_carries_on(void **state)
{
    (void)state;
    /* AddressSanitizer's allocator may be left locked by a thread that is gone. */
    if (!(MALLOC_SURVIVES_A_FORK))
        skip();
    struct worker workers[] = {{.work = call}, {.work = call}};
    open_shared(true);
    start_workers(workers, 2);
    int status = 0;
    for (unsigned i = 0; i < FORKS && status == 0; i++) {
        pid_t child = fork();
        if (child == 0)
            live_as_a_child();
        status = -1;
        waitpid(child, &status, 0);
        remove("child.profile");
    }
    finish_workers(workers, 2, 1);
    assert_int_equal(status, 0);
    hwpick_close(context);
}

static void a_call_may_end_on_both_sides_of_a_fork(void **state)
{
    (void)state;
    const uint64_t size = LARGE_SIZE;
    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    struct hwpick_call call = {0};
    open_shared(false);
    for (int i = 0; i < 1000 && !hwpick_call_is_timed(&call); i++)
        hwpick_begin(op, &size, 1, NULL, &call);
    clock_ns += HWPICK_MS;
    pid_t child = fork();
    hwpick_end(&call);
    bool counted = hwpick_learn(context) == HWPICK_OK &&
                   hwpick_op_live_totals(op, &totals) == HWPICK_OK && totals.timed_calls == 1;
    hwpick_close(context);
    if (child == 0)
        _exit(counted ? 0 : 1);
    int status = -1;
    waitpid(child, &status, 0);
    assert_true(counted);
    assert_int_equal(status, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(threads_learn_together_in_end_or_on_request),
        scratch_test(live_calls_stay_sound_through_every_change),
        scratch_test(a_child_forked_amid_live_calls_carries_on),
        scratch_test(a_call_may_end_on_both_sides_of_a_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
