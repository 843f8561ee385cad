/* Many processes save to one profile, and some are killed at random moments. */
#include "support/test.h"

#include "stats/random.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WRITERS = 32, DOOMED = 12, SAVES = 4, MOST_SAVES = 2000, NAME_BYTES = 16 };

static hwpick_status save_entry(const char *name)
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
        status = hwpick_profile_save(context, NULL);
    hwpick_close(context);
    return status;
}

/* Reports each finished save down the pipe. The doomed go on until they are killed. */
static void write_entries(int writer, int pipe_end)
{
    for (int i = 0; i < SAVES || writer < DOOMED; i++) {
        char name[NAME_BYTES] = {0};
        snprintf(name, sizeof name, "w%d-%d", writer, i % 1000);
        if (save_entry(name) != HWPICK_OK || write(pipe_end, name, sizeof name) < 0)
            _exit(1);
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

static void every_finished_save_survives_other_writers_and_their_deaths(void **state)
{
    (void)state;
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_finished_save_survives_other_writers_and_their_deaths)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
