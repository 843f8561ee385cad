/* Threads pick while others do all that can change a route, and the process forks meanwhile. The
 * ThreadSanitizer build finds any race. */
#include "support/test.h"
#include "worker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SMALL, LARGE, IMPOSSIBLE, RETIRED, ON_GPU, FORKS = 25, LEAST_TURNS = 12 };

static const struct hwpick_variant variants[] = {
    [SMALL] = {.name = "small"},
    [LARGE] = {.name = "large", .when = "x >= 100 && !core.in_order"},
    [IMPOSSIBLE] = {.name = "impossible", .needs = "cpu.threads < 0"},
    [RETIRED] = {.name = "retired"},
    [ON_GPU] = {.name = "gpu", .needs = "gpu.usable", .when = "x >= 1Ki && y >= 2"},
};
#define SHARED_OP(op_name) HWPICK_OP(.name = (op_name), .dims = "x, y", HWPICK_VARIANTS(variants))

static hwpick_context *context;
static hwpick_op *op;
static hwpick_policy *policy;
static atomic_uint_least64_t clock_ns;

static uint64_t now_ns(void *user)
{
    (void)user;
    return clock_ns;
}

/* Waiting for a turn takes no scripted time, so nobody gives up. */
static void sleep_ns(void *user, uint64_t duration_ns)
{
    (void)user;
    (void)duration_ns;
    usleep(100);
}

static int run_variant(struct hwpick_trial *trial)
{
    clock_ns += trial->variant == SMALL ? 20000 + 500 * trial->sizes[0] : 70000 + trial->sizes[0];
    trial->result = 1;
    return 0;
}

static bool may_run(unsigned variant)
{
    return variant == SMALL || variant == LARGE || variant == ON_GPU;
}

static bool picks_are_eligible(void)
{
    bool eligible = true;
    for (uint64_t x = 1; x < 5000; x += x / 2 + 1)
        eligible &= may_run(hwpick_pick(op, x)) && may_run(hwpick_pick2(op, x, x % 70)) &&
                    may_run(hwpick_pick_n(op, (const uint64_t[]){x, 2}, 2));
    return eligible;
}

/* Each of these does one turn of a thread's work, and returns whether it went as it should. */
static bool pick(unsigned turn)
{
    (void)turn;
    return picks_are_eligible() && hwpick_core_current(context) != HWPICK_CORE_AUTO;
}

static bool force(unsigned turn)
{
    hwpick_status status = hwpick_op_force(op, turn % 3 == 2 ? HWPICK_NO_VARIANT : turn % 3);
    return (status == HWPICK_OK || status == HWPICK_ERR_UNAVAILABLE) &&
           hwpick_op_force(op, RETIRED) == HWPICK_ERR_UNAVAILABLE;
}

static bool disable(unsigned turn)
{
    return hwpick_op_disable(op, LARGE) == HWPICK_OK && hwpick_pick2(op, 500, 1) != LARGE &&
           hwpick_op_enable(op, LARGE) == HWPICK_OK &&
           hwpick_op_expect_calls(op, turn % 5) == HWPICK_OK;
}

static bool calibrate(unsigned turn)
{
    const struct hwpick_workload *workload =
        HWPICK_WORKLOAD(.min = {1, 1}, .max = {2000, 2}, .run = run_variant);
    hwpick_status status =
        turn % 2 ? hwpick_calibrate_if_needed(op, workload, 20 * HWPICK_MS)
                 : hwpick_calibrate(op, workload, HWPICK_CALIBRATE(.budget_ns = 20 * HWPICK_MS));
    return status == HWPICK_OK || status == HWPICK_ERR_BUSY;
}

static bool reload(unsigned turn)
{
    (void)turn;
    return hwpick_profile_save(context, NULL) == HWPICK_OK &&
           hwpick_profile_load(context, NULL) == HWPICK_OK;
}

static bool explain(unsigned turn)
{
    const struct hwpick_explanation *explanation;
    const struct hwpick_routes *routes = NULL;
    bool sound = hwpick_explain(op, &explanation, (const uint64_t[]){turn, 1}, 2) == HWPICK_OK &&
                 may_run(explanation->variant) && hwpick_routes_create(op, &routes) == HWPICK_OK;
    hwpick_explanation_destroy(explanation);
    hwpick_routes_destroy(routes);
    return sound;
}

static bool change_the_machine(unsigned turn)
{
    const struct hwpick_evidence *card = HWPICK_EVIDENCE(.name = "NVIDIA L4");
    return hwpick_gpu_adopt(context, turn % 2 ? card : NULL, 0, NULL) == HWPICK_OK &&
           hwpick_core_set(context, (hwpick_core_order)(turn % 3)) == HWPICK_OK;
}

static bool come_and_go(unsigned turn)
{
    hwpick_op *other;
    bool created = hwpick_op_create(context, &other, SHARED_OP(turn % 2 ? "op" : "b")) == HWPICK_OK;
    hwpick_op_destroy(other);
    return created;
}

static bool is_hot(bool (*work)(unsigned turn))
{
    return work == pick;
}

static bool a_forked_child_can_pick(void)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(picks_are_eligible() ? 0 : 1);
    }
    int status = -1;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void picks_stay_eligible_through_every_change_and_fork(void **state)
{
    (void)state;
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.app = "threads", .lock_path = "turn.lock",
                                                  .now_ns = now_ns, .sleep_ns = sleep_ns)));
    assert_ok(hwpick_op_create(context, &op, SHARED_OP("op")));
    assert_ok(hwpick_op_disable(op, RETIRED));
    static struct worker workers[] = {{.work = pick},        {.work = pick},
                                      {.work = force},       {.work = disable},
                                      {.work = calibrate},   {.work = calibrate},
                                      {.work = reload},      {.work = explain},
                                      {.work = come_and_go}, {.work = change_the_machine}};
    const size_t count = sizeof workers / sizeof *workers;
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&workers[i].thread, NULL, keep_working, &workers[i]), 0);

    unsigned faults = 0;
    for (unsigned i = 0; i < FORKS; i++)
        faults += !a_forked_child_can_pick();
    for (size_t i = 0; i < count; i++)
        for (; workers[i].turns < LEAST_TURNS; usleep(10000))
            faults += !a_forked_child_can_pick();
    stopping = true;
    for (size_t i = 0; i < count; i++) {
        pthread_join(workers[i].thread, NULL);
        faults += workers[i].faults;
    }
    assert_int_equal(faults, 0);
    assert_ok(hwpick_profile_save(context, NULL));
    assert_contains(read_file(hwpick_profile_path(context)), "series large");
    hwpick_close(context);
}

/* The log runs with the context locked, so this child is born with the lock held for good. */
static void fork_and_tidy_up(void *status, hwpick_log_level level, const char *message)
{
    (void)level;
    (void)message;
    if (!op)
        return;
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool eligible = picks_are_eligible();
        hwpick_op_destroy(op);
        hwpick_policy_destroy(policy);
        hwpick_close(context);
        _exit(eligible ? 0 : 1);
    }
    waitpid(child, status, 0);
}

static void a_child_forked_during_a_change_can_run_its_destructors(void **state)
{
    (void)state;
    int status = -1;
    hwpick_op *created;
    op = NULL;
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.log = fork_and_tidy_up, .log_user = &status,
                                                  .log_level = HWPICK_LOG_INFO)));
    assert_ok(
        hwpick_policy_create(context, &policy, HWPICK_POLICY(.name = "k", .defaults = "a=1")));
    assert_ok(hwpick_op_create(context, &created, SHARED_OP("op")));
    assert_ok(hwpick_op_disable(created, RETIRED));
    op = created;
    assert_ok(hwpick_op_create(context, &created, SHARED_OP("logs its routes")));
    assert_int_equal(status, 0);
    hwpick_close(context);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(picks_stay_eligible_through_every_change_and_fork),
        scratch_test(a_child_forked_during_a_change_can_run_its_destructors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
