/* Many processes save to one profile, on file systems with and without locks, and some are stopped
 * or killed. */
#include "support/test.h"

#include "base/process.h"
#include "context/context.h"
#include "stats/random.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 32, DOOMED = 12, SAVES = 4, MOST_SAVES = 2000, NAME_BYTES = 16 };

static enum locking {
    LOCKS_WORK,
    LOCKS_ARE_MISSING,
    LOCKS_NEED_WRITING, /* NFS, which makes them into locks on bytes. */
    LOCKS_ALWAYS_GIVEN, /* Each host keeps its own. */
    LOCKINGS
} locking;
static int signal_in_save;   /* Raised once, between writing and replacing. */
static unsigned stale_reads; /* As on NFS, after another host has replaced the file. */

/* The linker sends the library's calls here. */
int __real_flock(int fd, int how);
int __wrap_flock(int fd, int how);
int __wrap_fsync(int fd);
ssize_t __real_pread64(int fd, void *to, size_t bytes, off_t at);
ssize_t __wrap_pread64(int fd, void *to, size_t bytes, off_t at);

int __wrap_flock(int fd, int how)
{
    bool is_read_only = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY;
    if (locking == LOCKS_ARE_MISSING || (locking == LOCKS_NEED_WRITING && is_read_only)) {
        errno = locking == LOCKS_ARE_MISSING ? ENOSYS : EBADF;
        return -1;
    }
    return locking == LOCKS_ALWAYS_GIVEN ? 0 : __real_flock(fd, how);
}

int __wrap_fsync(int fd)
{
    (void)fd;
    int number = signal_in_save;
    signal_in_save = 0;
    return number ? raise(number) : 0;
}

ssize_t __wrap_pread64(int fd, void *to, size_t bytes, off_t at)
{
    if (!stale_reads)
        return __real_pread64(fd, to, bytes, at);
    stale_reads--;
    errno = ESTALE;
    return -1;
}

/* With a `wait_ns`, as a start-up saves. */
static hwpick_status save_within(const char *name, const uint64_t *wait_ns)
{
    static const struct hwpick_variant variants[] = {{.name = "only"}};
    static const struct hwpick_timing timing = {.sizes = {1}, .time_ns = 5};
    hwpick_context *context;
    hwpick_op *op;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.profile_path = "one.profile"));
    if (status == HWPICK_OK)
        status = hwpick_op_create(context, &op,
                                  HWPICK_OP(.name = name, .dims = "n", HWPICK_VARIANTS(variants)));
    if (status == HWPICK_OK)
        status = hwpick_op_import(op, &timing, 1, sizeof timing);
    if (status == HWPICK_OK)
        status =
            wait_ns ? hwpick__context_save(context, *wait_ns) : hwpick_profile_save(context, NULL);
    hwpick_close(context);
    return status;
}

static hwpick_status save_entry(const char *name)
{
    return save_within(name, NULL);
}

static hwpick_status save_without_waiting(const char *name)
{
    return save_within(name, &(uint64_t){0});
}

/* Reports each finished save down the pipe. The doomed go on until they are killed. */
static void write_entries(int writer, int pipe_end)
{
    for (int i = 0; i < SAVES || writer < DOOMED; i++) {
        char name[NAME_BYTES] = {0};
        snprintf(name, sizeof name, "w%d-%d", writer, i % 1000);
        if (save_entry(name) != HWPICK_OK || write(pipe_end, name, sizeof name) < 0) {
            fprintf(stderr, "locking %d: %s\n", (int)locking, hwpick_last_error());
            _exit(1);
        }
    }
    _exit(0);
}

static void check_whole(void)
{
    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "one.profile"));
    hwpick_profile_index_destroy(index);
}

/* Whoever has just saved is the likeliest to hold the lock next, so it is killed first. */
static void kill_one(pid_t *doomed, int latest, uint64_t *seed)
{
    usleep((useconds_t)(hwpick__random(seed) % 1500));
    for (int i = 0; i < DOOMED; i++) {
        pid_t *victim = &doomed[(latest + i) % DOOMED];
        if (*victim) {
            assert_int_equal(kill(*victim, SIGKILL), 0);
            *victim = 0;
            return;
        }
    }
}

static void save_together(void)
{
    int ends[2];
    pid_t writers[WRITERS];
    pid_t doomed[DOOMED];
    assert_int_equal(pipe(ends), 0);
    for (int i = 0; i < WRITERS; i++)
        if ((writers[i] = fork()) == 0)
            write_entries(i, ends[1]);
    close(ends[1]);
    memcpy(doomed, writers, sizeof doomed);

    static char saved[MOST_SAVES][NAME_BYTES];
    size_t count = 0;
    uint64_t seed = 1;
    while (count < MOST_SAVES && read(ends[0], saved[count], NAME_BYTES) == NAME_BYTES) {
        int latest = (int)strtol(saved[count++] + 1, NULL, 10);
        if (count % 5 == 0) {
            kill_one(doomed, latest, &seed);
            check_whole();
        }
    }
    close(ends[0]);
    for (int i = 0; i < WRITERS; i++) {
        int status = -1;
        waitpid(writers[i], &status, 0);
        assert_int_equal(status, i < DOOMED ? SIGKILL : 0);
    }

    assert_ok(save_entry("last"));
    assert_int_equal(access("one.profile.hwpick-new", F_OK), -1);
    const char *profile = read_file("one.profile");
    for (size_t i = 0; i < count; i++) {
        char line[2 * NAME_BYTES];
        snprintf(line, sizeof line, "op %.15s dims", saved[i]);
        assert_contains(profile, line);
    }
}

static void every_finished_save_survives_other_writers_and_their_deaths(void **state)
{
    (void)state;
    for (locking = 0; locking < LOCKINGS; locking++) {
        save_together();
        assert_int_equal(unlink("one.profile"), 0);
    }
}

/* Returns once the signal has struck, and does not reap. */
static pid_t strike_in_save(int number)
{
    pid_t child = fork();
    if (child == 0) {
        signal_in_save = number;
        _exit((int)save_entry("struck"));
    }
    siginfo_t info;
    assert_int_equal(waitid(P_PID, (id_t)child, &info, WEXITED | WSTOPPED | WNOWAIT), 0);
    return child;
}

static void a_stopped_or_dead_writer_holds_nobody_up_and_undoes_nothing(void **state)
{
    (void)state;
    for (locking = 0; locking < LOCKINGS; locking++) {
        for (int dies = 0; dies < 2; dies++) {
            assert_ok(save_entry("before"));
            pid_t child = strike_in_save(dies ? SIGKILL : SIGSTOP);
            hwpick_status meanwhile = save_without_waiting("meanwhile");
            int status = -1;
            kill(child, SIGCONT);
            waitpid(child, &status, 0);
            assert_ok(meanwhile);
            assert_int_equal(status, dies ? SIGKILL : 0);
            assert_contains(read_file("one.profile"), "op before ");
            assert_contains(read_file("one.profile"), "op meanwhile ");
            assert_int_equal(strstr(read_file("one.profile"), "op struck ") == NULL, dies);
            assert_int_equal(access("one.profile.hwpick-new", F_OK), -1);
            assert_int_equal(unlink("one.profile"), 0);
        }
    }
}

static void another_hosts_writer_is_waited_for_until_its_lease_is_over(void **state)
{
    (void)state;
    const char *bid = "one.profile.hwpick-new/1-1-1-3600000-1-abc"; /* For an hour. */
    for (locking = 0; locking < LOCKINGS; locking++) {
        write_file(bid, "hwpick-prof");
        assert_fails(save_without_waiting("ours"), HWPICK_ERR_BUSY, "another process is writing");
        assert_int_equal(utimes(bid, (struct timeval[2]){{1000, 0}, {1000, 0}}), 0);
        assert_ok(save_without_waiting("ours"));
        assert_int_equal(access("one.profile.hwpick-new", F_OK), -1);
    }
}

static void a_lock_tells_of_a_death_only_where_a_process_id_cannot(void **state)
{
    (void)state;
    struct hwpick__process self = hwpick__process_self();
    if (!self.space)
        skip();
    for (unsigned in_container = 0; in_container < 2; in_container++) {
        char bid[128];
        snprintf(bid, sizeof bid, "one.profile.hwpick-new/%" PRIu64 "-%" PRIu64 "-%d-3600000-1-abc",
                 self.system, self.space + in_container, (int)getpid());
        write_file(bid, "");
        locking = in_container ? LOCKS_WORK : LOCKS_ALWAYS_GIVEN;
        assert_status(save_without_waiting("ours"), in_container ? HWPICK_OK : HWPICK_ERR_BUSY);
        unlink(bid);
    }
}

static void what_a_killed_save_of_release_0_1_left_is_cleared(void **state)
{
    (void)state;
    for (locking = 0; locking < LOCKINGS; locking++) {
        write_file("one.profile.hwpick-new", "hwpick-prof");
        assert_int_equal(
            utimes("one.profile.hwpick-new", (struct timeval[2]){{1000, 0}, {1000, 0}}), 0);
        assert_ok(save_without_waiting("ours"));
        assert_int_equal(access("one.profile.hwpick-new", F_OK), -1);
    }
}

static void a_file_that_another_host_has_replaced_is_read_again(void **state)
{
    (void)state;
    assert_ok(save_entry("before"));
    hwpick_context *context;
    struct log_record log = {0};
    stale_reads = 2;
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.profile_path = "one.profile", .log = record_log,
                                                  .log_user = &log)));
    assert_int_equal(stale_reads + log.warnings, 0);
    assert_non_null(context->router.store.loaded);
    stale_reads = 2;
    assert_ok(hwpick_profile_save(context, NULL));
    assert_int_equal(stale_reads, 0);
    hwpick_close(context);
    assert_contains(read_file("one.profile"), "op before ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_file_that_another_host_has_replaced_is_read_again),
        scratch_test(every_finished_save_survives_other_writers_and_their_deaths),
        scratch_test(a_stopped_or_dead_writer_holds_nobody_up_and_undoes_nothing),
        scratch_test(another_hosts_writer_is_waited_for_until_its_lease_is_over),
        scratch_test(a_lock_tells_of_a_death_only_where_a_process_id_cannot),
        scratch_test(what_a_killed_save_of_release_0_1_left_is_cleared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
