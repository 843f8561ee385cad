/* Calibrations among real threads and processes. Each runs on a rig's clock, so it takes real time
 * only where a test holds it up. */
#include "base/lease.h"
#include "support/rig.h"

#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define BUDGET_NS (50 * HWPICK_MS)
enum { HANG_GUARD_S = 100, MOST_CHILDREN = 16 };

static const struct hwpick_variant ways[] = {{.name = "plain"}, {.name = "wide"}};

struct program {
    struct rig rig; /* First: it is the workload's user too. */
    const char *name;
    uint64_t budget_ns; /* 0: BUDGET_NS. */
    bool is_explicit;
    bool has_no_profile;
    /* Runs within one call of `wide`: the first, or a later one. */
    void (*act)(struct program *program);
    unsigned long acts_at;
    unsigned long wide_calls;
    struct program *inner;
    hwpick_status status;
    pthread_t thread;
};

/* What the processes of a test share. */
static struct {
    atomic_int arrived, acting, may_go, measurers, overlaps, left;
} * shared;
static pid_t children[MOST_CHILDREN];
static size_t child_count;

static double cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return variant ? 5000 : 100 + 50 * (double)dims[0];
}

static int run_and_act(struct hwpick_trial *trial)
{
    struct program *program = trial->user;
    if (trial->variant && program->wide_calls++ == program->acts_at && program->act)
        program->act(program);
    return rig_run(trial);
}

static hwpick_status program_open(struct program *program)
{
    program->rig.cost_ns = cost;
    struct hwpick_params open = {.app = "rig", .flags = HWPICK_OPEN_NO_DEFAULT_PROFILE};
    open.profile_path = program->has_no_profile ? NULL : "rig.profile";
    return rig_try_open(&program->rig, open,
                        HWPICK_OP(.name = program->name, .dims = "n", HWPICK_VARIANTS(ways)));
}

static hwpick_status program_calibrate(struct program *program)
{
    const struct hwpick_workload *workload =
        HWPICK_WORKLOAD(.user = program, .min = {1}, .max = {1024}, .run = run_and_act);
    uint64_t budget_ns = program->budget_ns ? program->budget_ns : BUDGET_NS;
    return program->is_explicit ? hwpick_calibrate(program->rig.op, workload,
                                                   HWPICK_CALIBRATE(.budget_ns = budget_ns))
                                : hwpick_calibrate_if_needed(program->rig.op, workload, budget_ns);
}

static bool is_measured(hwpick_op *op)
{
    const struct hwpick_explanation *explanation;
    bool measured = hwpick_explain(op, &explanation, (const uint64_t[]){1000}, 1) == HWPICK_OK &&
                    explanation->source == HWPICK_SOURCE_MEASURED;
    hwpick_explanation_destroy(explanation);
    return measured;
}

/* A whole start. HWPICK_ERR_NOT_FOUND: all went well, but the timings do not route. */
static hwpick_status live(struct program *program)
{
    hwpick_status status = program->rig.context ? HWPICK_OK : program_open(program);
    shared->arrived++;
    if (status == HWPICK_OK)
        status = program_calibrate(program);
    if (status == HWPICK_OK && !is_measured(program->rig.op))
        status = HWPICK_ERR_NOT_FOUND;
    shared->measurers += program->rig.calls > 0;
    hwpick_close(program->rig.context);
    program->rig.context = NULL;
    return program->status = status;
}

static void *live_on_thread(void *program)
{
    live(program);
    return NULL;
}

static void start_thread(struct program *program)
{
    assert_int_equal(pthread_create(&program->thread, NULL, live_on_thread, program), 0);
}

static hwpick_status join_thread(struct program *program)
{
    pthread_join(program->thread, NULL);
    return program->status;
}

static pid_t fork_guarded(void)
{
    pid_t child = fork();
    if (child == 0)
        alarm(HANG_GUARD_S);
    else
        children[child_count++] = child;
    return child;
}

static pid_t start_process(struct program program)
{
    pid_t child = fork_guarded();
    if (child == 0)
        _exit((int)live(&program));
    return child;
}

/* Its exit status, or minus the signal. */
static int join_process(pid_t child)
{
    int status = 0;
    waitpid(child, &status, 0);
    for (size_t i = 0; i < child_count; i++)
        if (children[i] == child)
            children[i] = children[--child_count];
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static void await_count(atomic_int *count, int least)
{
    while (*count < least)
        usleep(500);
}

static void hold_on(struct program *program)
{
    (void)program;
    shared->acting++;
    await_count(&shared->may_go, 1);
}

static size_t count_notes(void)
{
    glob_t found;
    size_t count = glob("rig.profile.hwpick-*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static int set_up(void **state)
{
    memset(shared, 0, sizeof *shared);
    alarm(HANG_GUARD_S);
    return scratch_enter(state);
}

static int tear_down(void **state)
{
    while (child_count) {
        kill(children[0], SIGKILL);
        join_process(children[0]);
    }
    return scratch_leave(state);
}

/* Threads */

static void dawdle(struct program *program)
{
    (void)program;
    shared->overlaps += shared->acting++ > 0;
    usleep(20000);
    shared->acting--;
}

static void threads_all_get_their_whole_turn(void **state)
{
    (void)state;
    static const char *const names[] = {"a", "b", "c", "d", "e", "f", "a", "b", "a"};
    struct program programs[HWPICK__COUNT(names)];
    for (size_t i = 0; i < HWPICK__COUNT(names); i++) {
        programs[i] = (struct program){.name = names[i], .act = dawdle};
        start_thread(&programs[i]);
    }
    for (size_t i = 0; i < HWPICK__COUNT(names); i++)
        join_thread(&programs[i]);
    for (size_t i = 0; i < HWPICK__COUNT(names); i++)
        assert_ok(programs[i].status);
    assert_int_equal(shared->measurers, 6);
    assert_int_equal(shared->overlaps, 0);
    assert_int_equal(count_notes(), 0);
}

static void a_start_does_not_outwait_its_budget_for_an_explicit_calibration(void **state)
{
    (void)state;
    struct program first = {.name = "a", .is_explicit = true, .act = hold_on};
    start_thread(&first);
    await_count(&shared->acting, 1);
    hwpick_status status = live(&(struct program){.name = "a"});
    shared->may_go = 1;
    assert_ok(join_thread(&first));
    assert_status(status, HWPICK_ERR_BUSY);
}

static void a_child_does_not_queue_behind_threads_that_it_lacks(void **state)
{
    (void)state;
    struct program first = {.name = "a", .act = hold_on}, second = {.name = "b"};
    start_thread(&first);
    await_count(&shared->acting, 1);
    start_thread(&second);
    await_count(&shared->arrived, 2);
    usleep(20000);
    int status = join_process(start_process((struct program){.name = "b"}));
    shared->may_go = 1;
    assert_ok(join_thread(&first));
    assert_ok(join_thread(&second));
    assert_int_equal(status, HWPICK_OK);
}

/* Nesting */

static void call_inner(struct program *program)
{
    live(program->inner);
}

static void call_inner_on_a_worker(struct program *program)
{
    start_thread(program->inner);
    join_thread(program->inner);
}

static void call_inner_in_a_child(struct program *program)
{
    program->inner->status = (hwpick_status)join_process(start_process(*program->inner));
}

static void call_inner_in_a_grandchild(struct program *program)
{
    pid_t child = fork_guarded();
    if (child == 0) {
        execl("/proc/self/exe", "stress_turns", "relay", program->inner->name,
              program->inner->has_no_profile ? "none" : NULL, NULL);
        _exit(-1);
    }
    program->inner->status = (hwpick_status)join_process(child);
}

static void a_variant_may_calibrate_another_operation(void **state)
{
    (void)state;
    void (*const acts[])(struct program *) = {call_inner, call_inner_on_a_worker,
                                              call_inner_in_a_child, call_inner_in_a_grandchild};
    for (size_t i = 0; i < 2 * HWPICK__COUNT(acts); i++) {
        struct program inner = {.name = "inner", .status = HWPICK_ERR_INVALID};
        struct program outer = {
            .name = "outer", .is_explicit = i % 2, .act = acts[i / 2], .inner = &inner};
        assert_ok(live(&outer));
        assert_ok(inner.status);
        assert_int_equal(unlink("rig.profile"), 0);
    }
}

static void a_variant_that_calibrates_its_own_operation_does_not_recurse(void **state)
{
    (void)state;
    void (*const acts[])(struct program *) = {call_inner, call_inner_in_a_child,
                                              call_inner_in_a_grandchild};
    for (size_t i = 0; i < 2 * HWPICK__COUNT(acts); i++) {
        struct program inner = {.name = "a", .has_no_profile = i % 2};
        struct program outer = {
            .name = "a", .has_no_profile = i % 2, .act = acts[i / 2], .inner = &inner};
        assert_ok(live(&outer));
        assert_status(inner.status, HWPICK_ERR_NOT_FOUND);
        unlink("rig.profile");
    }
    struct program inner = {.name = "a", .is_explicit = true};
    assert_ok(live(&(struct program){.name = "a", .act = call_inner, .inner = &inner}));
    assert_status(inner.status, HWPICK_ERR_BUSY);
}

static void call_inner_at_length(struct program *program)
{
    call_inner_in_a_grandchild(program);
    program->rig.now_ns += 3e6;
}

static void the_time_of_an_inner_calibration_is_not_the_variants(void **state)
{
    (void)state;
    struct program inner = {.name = "inner"};
    struct program outer = {.name = "outer", .act = call_inner_at_length, .inner = &inner};
    assert_ok(program_open(&outer));
    assert_ok(program_calibrate(&outer));
    assert_ok(inner.status);
    /* As a cost of setting up, it would keep a program that makes one call from `wide`. */
    assert_ok(hwpick_op_expect_calls(outer.rig.op, 1));
    assert_int_equal(hwpick_pick(outer.rig.op, 1000), 1);
    rig_close(&outer.rig);
}

/* Other processes */

static void start_slowly(struct program *program)
{
    (void)program;
    await_count(&shared->arrived, 6);
    usleep(150000);
}

static void workers_that_start_together_take_the_first_ones_result(void **state)
{
    (void)state;
    /* The smaller budget leaves the work unfinished. */
    const uint64_t budgets_ns[] = {BUDGET_NS, BUDGET_NS / 25};
    for (size_t round = 0; round < HWPICK__COUNT(budgets_ns); round++) {
        struct program worker = {.name = "a", .budget_ns = budgets_ns[round], .act = start_slowly};
        shared->arrived = shared->measurers = 0;
        pid_t workers[5];
        for (size_t i = 0; i < HWPICK__COUNT(workers); i++)
            workers[i] = start_process(worker);
        /* Their parent is one of them, and is not waiting for them. */
        hwpick_status status = live(&worker);
        assert_true(status == HWPICK_OK || (round && status == HWPICK_ERR_NOT_FOUND));
        for (size_t i = 0; i < HWPICK__COUNT(workers); i++)
            assert_int_equal(join_process(workers[i]), status);
        assert_int_equal(shared->measurers, 1);
        assert_int_equal(count_notes(), 0);
        assert_int_equal(unlink("rig.profile"), 0);
    }
}

static void a_live_holder_is_waited_for_within_the_budget(void **state)
{
    (void)state;
    pid_t holder = start_process((struct program){.name = "a", .act = hold_on});
    await_count(&shared->acting, 1);
    struct program late = {.name = "b"};
    assert_fails(live(&late), HWPICK_ERR_BUSY, "it holds rig.lock");
    assert_true(late.rig.now_ns * 2 > BUDGET_NS && late.rig.now_ns <= BUDGET_NS);
    shared->may_go = 1;
    assert_int_equal(join_process(holder), HWPICK_OK);
}

static void a_holder_that_will_outlast_the_budget_is_not_waited_for(void **state)
{
    (void)state;
    start_process((struct program){.name = "a", .budget_ns = 600000 * HWPICK_MS, .act = hold_on});
    await_count(&shared->acting, 1);
    struct program late = {.name = "b"};
    assert_status(live(&late), HWPICK_ERR_BUSY);
    assert_true(late.rig.now_ns == 0);
    assert_status(live(&(struct program){.name = "a"}), HWPICK_ERR_BUSY);
}

static void a_stopped_holder_holds_nobody_up(void **state)
{
    (void)state;
    pid_t holder = start_process((struct program){.name = "a", .act = hold_on});
    await_count(&shared->acting, 1);
    kill(holder, SIGSTOP);
    waitpid(holder, NULL, WUNTRACED);
    assert_ok(live(&(struct program){.name = "b"}));
    assert_ok(live(&(struct program){.name = "a"}));
    shared->may_go = 1;
    kill(holder, SIGCONT);
    assert_int_equal(join_process(holder), HWPICK_OK);
    assert_int_equal(count_notes(), 0);
}

/* Rewrites a holder's lease as if it had been renewed that much earlier. */
static void age_lease(const char *pattern, uint64_t seconds)
{
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    struct hwpick__lease lease;
    assert_ok(hwpick__lease_open(&lease, found.gl_pathv[0], false));
    globfree(&found);
    hwpick__lease_look(&lease, &(struct hwpick__terms){0});
    assert_true(lease.knows_holder);
    lease.posts = true;
    hwpick__lease_renew(&lease, &lease.holder, lease.holder.terms.renewed_us - seconds * 1000000);
    hwpick__lock_release(&lease.lock);
}

static void a_lease_that_is_not_renewed_lapses(void **state)
{
    (void)state;
    start_process((struct program){.name = "a", .act = hold_on});
    await_count(&shared->acting, 1);
    age_lease("rig.lock", 5);
    age_lease("rig.profile.hwpick-*", 5);
    assert_ok(live(&(struct program){.name = "b"}));
    /* The same operation would hang as well. */
    assert_status(live(&(struct program){.name = "a"}), HWPICK_ERR_BUSY);
}

static void a_file_with_other_contents_is_only_locked(void **state)
{
    (void)state;
    write_file("rig.lock", "someone's notes\n");
    assert_ok(live(&(struct program){.name = "a"}));
    assert_string_equal(read_file("rig.lock"), "someone's notes\n");
}

/* Deaths */

static void crash(struct program *program)
{
    (void)program;
    kill(getpid(), SIGKILL);
}

/* The child keeps the descriptors, and so the locks. */
static void leave_a_child_and_crash(struct program *program)
{
    if (fork_guarded() == 0) {
        hold_on(program);
        shared->left++;
        _exit(0);
    }
    crash(program);
}

/* Whether a new start calls `wide` where the last one died. */
static bool dies_again(void)
{
    return join_process(start_process((struct program){.name = "a", .act = crash})) == -SIGKILL;
}

static void a_death_in_a_variant_is_not_repeated(void **state)
{
    (void)state;
    void (*const deaths[])(struct program *) = {crash, leave_a_child_and_crash};
    for (size_t i = 0; i < HWPICK__COUNT(deaths); i++) {
        assert_int_equal(
            join_process(start_process((struct program){.name = "a", .act = deaths[i]})), -SIGKILL);
        assert_int_equal(count_notes(), 1);
        assert_ok(live(&(struct program){.name = "b"}));
        assert_false(dies_again());
        assert_int_equal(count_notes(), 0);
        assert_false(dies_again());
        assert_int_equal(unlink("rig.profile"), 0);
    }
    shared->may_go = 1;
    await_count(&shared->left, 1);
}

static void a_hang_in_a_variant_is_not_repeated(void **state)
{
    (void)state;
    start_process((struct program){.name = "a", .act = hold_on});
    await_count(&shared->acting, 1);
    age_lease("rig.lock", 600);
    age_lease("rig.profile.hwpick-*", 600);
    assert_false(dies_again());
    assert_int_equal(count_notes(), 0);
}

static void a_note_is_kept_until_the_profile_can_be_saved(void **state)
{
    (void)state;
    assert_true(dies_again());
    write_file("rig.profile", "hwpick-profile 999\n");
    assert_false(dies_again());
    assert_int_equal(count_notes(), 1);
    assert_int_equal(unlink("rig.profile"), 0);
    assert_false(dies_again());
    assert_int_equal(count_notes(), 0);
}

static void old_notes_of_other_operations_are_swept_away(void **state)
{
    (void)state;
    const char *old[] = {"p.hwpick-0123456789abcdef", "p.hwpick-not-a-note-of-it",
                         "q.hwpick-0123456789abcdef"};
    for (size_t i = 0; i < HWPICK__COUNT(old); i++) {
        write_file(old[i], "");
        assert_int_equal(utimes(old[i], (struct timeval[]){{1000, 0}, {1000, 0}}), 0);
    }
    write_file("p.hwpick-fedcba9876543210", "");
    hwpick__locks_sweep("p.hwpick-0000000000000000", 16, 3600);
    for (size_t i = 0; i < HWPICK__COUNT(old); i++)
        assert_int_equal(access(old[i], F_OK) == 0, i > 0);
    assert_int_equal(access("p.hwpick-fedcba9876543210", F_OK), 0);
}

#define turn_test(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int count, char **words)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (count > 2)
        return join_process(
            start_process((struct program){.name = words[2], .has_no_profile = count > 3}));
    const struct CMUnitTest tests[] = {
        turn_test(threads_all_get_their_whole_turn),
        turn_test(a_start_does_not_outwait_its_budget_for_an_explicit_calibration),
        turn_test(a_child_does_not_queue_behind_threads_that_it_lacks),
        turn_test(a_variant_may_calibrate_another_operation),
        turn_test(a_variant_that_calibrates_its_own_operation_does_not_recurse),
        turn_test(the_time_of_an_inner_calibration_is_not_the_variants),
        turn_test(workers_that_start_together_take_the_first_ones_result),
        turn_test(a_live_holder_is_waited_for_within_the_budget),
        turn_test(a_holder_that_will_outlast_the_budget_is_not_waited_for),
        turn_test(a_stopped_holder_holds_nobody_up),
        turn_test(a_lease_that_is_not_renewed_lapses),
        turn_test(a_file_with_other_contents_is_only_locked),
        turn_test(a_death_in_a_variant_is_not_repeated),
        turn_test(a_hang_in_a_variant_is_not_repeated),
        turn_test(a_note_is_kept_until_the_profile_can_be_saved),
        turn_test(old_notes_of_other_operations_are_swept_away),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
