/* Each allocation and each file operation of a program's life fails in turn. The sanitizer build
 * finds any memory that is then leaked. */
#include "disk.h"
#include "ground.h"
#include "support/heap.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NO_NAMESPACE = 77 };

static struct life life;

static void start_afresh(void)
{
    ground_prepare();
    life = (struct life){.helper_path = HELPER_PATH};
}

static void check_no_child_is_left(void)
{
    assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
}

/* Returns whether anything failed. */
static bool live_under(struct disk_plan plan, hwpick_status *status)
{
    start_afresh();
    size_t descriptors = count_entries("/proc/self/fd");
    disk_follow(plan);
    *status = life_run(&life);
    const char *failed = disk_failed();
    disk_follow((struct disk_plan){0});

    if (*status != HWPICK_OK && *status != HWPICK_ERR_IO && *status != HWPICK_ERR_NO_MEMORY)
        fail_msg("operation %u, %s: %s", plan.nth, failed, hwpick_last_error());
    if (*status != HWPICK_OK)
        assert_contains(hwpick_last_error(), strerror(plan.fills ? ENOSPC : plan.error));
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    check_no_child_is_left();
    ground_check(&life);
    return failed != NULL;
}

/* Returns how many of the failures ended the life, or would have without THINNING. */
static unsigned fail_in_turn(struct disk_plan plan, unsigned step)
{
    unsigned refusals = 0;
    hwpick_status status;
    for (plan.nth = 1; live_under(plan, &status); plan.nth += step * THINNING)
        refusals += status != HWPICK_OK;
    assert_ok(status);
    assert_true(plan.nth > 100);
    return refusals * THINNING;
}

static void each_file_operation_may_fail(void **state)
{
    (void)state;
    assert_true(fail_in_turn((struct disk_plan){.error = EIO}, 1) > 20);
}

static void the_disk_may_go_away_for_good(void **state)
{
    (void)state;
    assert_true(fail_in_turn((struct disk_plan){.error = EIO, .lasts = true}, 5) > 20);
}

static void the_disk_may_fill_at_any_byte(void **state)
{
    (void)state;
    hwpick_status status;
    struct disk_plan plan = {.fills = true};
    for (; live_under(plan, &status); plan.free_bytes += (size_t)97 * THINNING) {
        assert_status(status, HWPICK_ERR_IO);
        assert_int_equal(count_entries("kept"), 3);
    }
    assert_ok(status);
    assert_true(plan.free_bytes > 1000);
}

static bool put_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    fputs(text, file);
    return fclose(file) == 0;
}

/* One page holds the profile, and leaves no room for its replacement. */
static bool mount_tiny_disk(const char *folder)
{
    char user[32];
    char group[32];
    snprintf(user, sizeof user, "0 %u 1", getuid());
    snprintf(group, sizeof group, "0 %u 1", getgid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && put_text("/proc/self/setgroups", "deny") &&
           put_text("/proc/self/uid_map", user) && put_text("/proc/self/gid_map", group) &&
           mount("none", folder, "tmpfs", 0, "nr_blocks=1") == 0;
}

static void a_disk_that_is_really_full_loses_nothing(void **state)
{
    (void)state;
    start_afresh();
    pid_t child = fork();
    if (child == 0) {
        if (!mount_tiny_disk("kept"))
            _exit(NO_NAMESPACE);
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        start_afresh();
        assert_fails(life_run(&life), HWPICK_ERR_IO, strerror(ENOSPC));
        assert_contains(life.transcript, "the measurements were not saved");
        ground_check(&life);
        _exit(0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NO_NAMESPACE)
        skip();
    assert_int_equal(status, 0);
}

static void each_allocation_may_fail(void **state)
{
    (void)state;
    size_t descriptors = count_entries("/proc/self/fd");
    unsigned nth = 0;
    for (bool tripped = true; tripped;) {
        start_afresh();
        nth += THINNING;
        heap_fail_at(nth);
        hwpick_status status = life_run(&life);
        tripped = heap_tripped();
        heap_fail_at(0);
        if (tripped && status != HWPICK_ERR_NO_MEMORY)
            print_error("with allocation %u failing:\n", nth);
        assert_status(status, tripped ? HWPICK_ERR_NO_MEMORY : HWPICK_OK);
        assert_int_equal(count_entries("/proc/self/fd"), descriptors);
        check_no_child_is_left();
        ground_check(&life);
    }
    assert_true(nth > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(each_file_operation_may_fail),
        scratch_test(the_disk_may_go_away_for_good),
        scratch_test(the_disk_may_fill_at_any_byte),
        scratch_test(a_disk_that_is_really_full_loses_nothing),
        scratch_test(each_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
