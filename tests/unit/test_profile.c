/* Storing measurements: the format, staleness, damage, and many writers. */
#include "support/heap.h"
#include "support/profiles.h"
#include "support/rig.h"

#include "base/buffer.h"
#include "profile/load.h"

#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#if !defined(_WIN32)
#include <sys/resource.h>
#include <sys/wait.h>
#endif

static const struct hwpick_variant variants[] = {
    {.name = "scalar"}, {.name = "threads", .needs = "cpu.threads > 0", .when = "bytes >= 1Gi"}};

#define COUNT_OP(...) HWPICK_OP(.dims = "bytes", HWPICK_VARIANTS(variants), __VA_ARGS__)
#define PLAIN_OP COUNT_OP(.name = "count")

/* Every kind of line in version 1. Later versions must go on reading this. */
static const char every_line[] =
    "hwpick-profile 1\n"
    "# at SIZE... PICOSECONDS SPREAD_PER_MILLE SAMPLES\n"
    "\n"
    "machine aarch64-example\n"
    "op \"a b\" version=3 dims=x,y hint=\"\\x22q\\x22 \xc3\xa9\" override_variable=V "
    "expected_calls=1 idle_ns=5 updated_us=9\n"
    " variant std::sort\n"
    " variant \"\\x22q\\x22 \xc3\xa9\" version=2 needs=\"cpu.neon\\x0a&& 1\" when=\"x >= 1\"\n"
    " switch S on=std::sort off=std::sort replaced_by=T removed_in=2.0\n"
    " series \"\\x22q\\x22 \xc3\xa9\" version=2 idle_ns=5 setup_ps=7 budget_ns=8 updated_us=9\n"
    "  fact cpu.neon value=1\n"
    "  mark short\n"
    "  mark interrupted\n"
    "  mark disturbed\n"
    "  at 9 1 100 5 3\n"
    "  at 18446744073709551615 2 200 0 1\n"
    " verdict \"\\x22q\\x22 \xc3\xa9\" version=2 rejected=\"it \\x5c failed\" updated_us=9\n"
    "\n"
    "machine x86_64-example\n"
    "op none app=tool\n"
    " variant only\n"
    " series only\n"
    "  at 5 0 1\n"
    "\n"
    "end\n";

static double second_is_faster(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (double)dims[0] * (variant ? 1 : 2);
}

static double first_is_faster(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    return second_is_faster(rig, !variant, dims);
}

static hwpick_status save_op(const struct hwpick_op_params *params)
{
    struct rig rig = {.cost_ns = second_is_faster};
    rig_open(&rig, params);
    rig_import(&rig, 1024, 3);
    hwpick_status status = hwpick_profile_save(rig.context, NULL);
    rig_close(&rig);
    return status;
}

static void replace_in_profile(const char *old, const char *replacement)
{
    write_file("rig.profile", replaced(read_file("rig.profile"), old, replacement));
}

static void a_version_1_profile_is_rewritten_with_all_that_it_held(void **state)
{
    (void)state;
    const char *header = "2\n# at VALUE";
    const char *with_reference = replaced(every_line, "rejected=", "reference=std::sort rejected=");
    assert_string_equal(without_seals(rewritten(every_line)),
                        replaced(with_reference, "1\n# at SIZE", header));
    assert_fails(parse_profile(replaced(every_line, "app=tool", "app=tool future=1")),
                 HWPICK_ERR_DAMAGED, "'op' has no field 'future'");
    assert_fails(parse_profile(replaced(every_line, " variant only", " future")),
                 HWPICK_ERR_DAMAGED, "unknown keyword 'future'");
    assert_any_editor_may_save(every_line);
    assert_no_damage_crashes(every_line);
}

static void a_damaged_profile_gives_one_warning_and_is_never_overwritten(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"  at 4 8000 0 1", "  at 4 8e3 0 1", "rig.profile:12: '8e3' is not a whole number"},
        {"  at 4 8000 0 1", "  at 4 8000 0", "rig.profile:12: 'at' has 3 numbers, not 4"},
        {"  at 4 8000 0 1", "  at 4 0 0 1", "out of range"},
        {"  at 4 8000 0 1", "  at 2 8000 0 1", "repeated or out of order"},
        {"  at 4 8000 0 1", "<<<<<<< HEAD", "unknown keyword '<<<<<<<'"},
        {"dims=bytes", "dims=bytes loose", "rig.profile:6: 'op' has no field 'loose"},
        {"  pick 0100", "  pick 0102", "the rank 02 is repeated, or has no 'from' line"},
        {" variant threads", " variant scalar", "rig.profile:6: operation 'count': two variants"},
        {"\nend\n", "\n", "cut short"},
        {"\nend\n", "\nend\nhwpick-profile 1\n", "text after 'end'"},
        {"hwpick-profile 2", "size,variant,time_ns", "rig.profile:1: not a profile"},
        {"hwpick-profile 2", "hwpick-capture 1", "is a capture, not a profile"},
        {"hwpick-profile 2", "hwpick-profile 3", "profile format 3 is newer than hwpick"},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++) {
        remove("rig.profile");
        assert_ok(save_op(PLAIN_OP));
        replace_in_profile(cases[i][0], cases[i][1]);
        const char *damaged = read_file("rig.profile");
        hwpick_status expected =
            i + 1 < HWPICK__COUNT(cases) ? HWPICK_ERR_DAMAGED : HWPICK_ERR_TOO_NEW;

        struct rig rig = {0};
        rig_open(&rig, PLAIN_OP);
        assert_int_equal(rig_explain(&rig, 100)->source, HWPICK_SOURCE_DEFAULT);
        assert_contains(rig_explain(&rig, 100)->text, cases[i][2]);
        assert_contains(rig.log.text, cases[i][2]);
        assert_int_equal(rig.log.warnings, 1);
        assert_fails(hwpick_profile_load(rig.context, NULL), expected, cases[i][2]);
        rig_close(&rig);
        assert_fails(save_op(PLAIN_OP), expected, "the file is left as it is");
        assert_string_equal(read_file("rig.profile"), damaged);
    }
}

#if defined(_WIN32)
POSIX_ONLY_TEST(a_pipe_or_folder_in_the_profiles_place_is_a_miss, "mkfifo()")
#else
static void a_pipe_or_folder_in_the_profiles_place_is_a_miss(void **state)
{
    (void)state;
    for (int is_pipe = 0; is_pipe < 2; is_pipe++) {
        assert_int_equal(is_pipe ? mkfifo("rig.profile", 0600) : mkdir("rig.profile", 0700), 0);
        assert_fails(save_op(PLAIN_OP), HWPICK_ERR_IO, "not a regular file");
        assert_int_equal(remove("rig.profile"), 0);
    }
}
#endif

/* Checks the note that explains why nothing, or only `scalar`, is measured. */
static void assert_stale(const struct hwpick_op_params *params, const char *note, bool partial)
{
    struct rig rig = {0};
    rig_open(&rig, params);
    const struct hwpick_explanation *why = rig_explain(&rig, 100);
    assert_contains(why->text, note);
    assert_int_equal(why->source, partial ? HWPICK_SOURCE_MEASURED : HWPICK_SOURCE_DEFAULT);
    assert_int_equal(why->partial, partial);
    assert_int_equal(rig.log.warnings, 0);
    rig_close(&rig);
}

static void staleness_names_the_field_and_both_values_and_spares_the_rest(void **state)
{
    (void)state;
    assert_ok(save_op(PLAIN_OP));
    assert_stale(COUNT_OP(.name = "count", .version = 7),
                 "the operation's version was 0 and is now 7", false);
    assert_stale(COUNT_OP(.name = "count", .idle_ns = 9), "idle_ns was 0 and is now 9", false);
    assert_stale(HWPICK_OP(.name = "count", .dims = "bytes, rows", HWPICK_VARIANTS(variants)),
                 "dims was bytes and is now bytes,rows", false);
    struct hwpick_variant rewritten[] = {variants[0], variants[1]};
    rewritten[1].version = 1;
    assert_stale(HWPICK_OP(.name = "count", .dims = "bytes", HWPICK_VARIANTS(rewritten)),
                 "threads are stale: the variant's version was 0 and is now 1", true);

    replace_in_profile("cpu.threads value=", "cpu.threads value=99");
    assert_stale(PLAIN_OP, "threads are stale: cpu.threads was 99", true);
    /* Measuring under the new conditions keeps the series for the old ones. */
    assert_ok(save_op(PLAIN_OP));
    assert_contains(read_file("rig.profile"), "cpu.threads value=99");

    replace_in_profile("app=rig", "app=other");
    assert_stale(PLAIN_OP, "app was other and is now rig", false);
    replace_in_profile("\nmachine ", "\nmachine not-");
    assert_stale(PLAIN_OP, "nothing for this CPU: machine was not-", false);
}

static unsigned pick_with(struct hwpick_params open)
{
    struct rig rig = {0};
    assert_ok(rig_try_open(&rig, open, PLAIN_OP));
    const struct hwpick_explanation *why = rig_explain(&rig, 100);
    unsigned variant = why->source == HWPICK_SOURCE_MEASURED ? why->variant : HWPICK_NO_VARIANT;
    rig_close(&rig);
    return variant;
}

static void save_with(struct hwpick_params open, unsigned winner)
{
    struct rig rig = {.cost_ns = winner ? second_is_faster : first_is_faster};
    assert_ok(rig_try_open(&rig, open, PLAIN_OP));
    rig_import(&rig, 1024, 3);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
}

static void a_path_comes_before_the_variable_then_the_cache_then_memory(void **state)
{
    (void)state;
    struct hwpick_params open = {.app = "rig"};
    save_with(open, 1);
    const char *shipped = read_file("cache/hwpick/rig.profile");
    assert_int_equal(pick_with(open), 1);
    setenv("HWPICK_PROFILE", "variable.profile", 1);
    assert_int_equal(pick_with(open), HWPICK_NO_VARIANT);
    save_with(open, 1);
    open.profile_path = "given.profile";
    save_with(open, 0);
    assert_int_equal(pick_with(open), 0);
    open.profile_text = shipped;
    assert_int_equal(pick_with(open), 0);
    open.profile_path = "absent.profile";
    assert_int_equal(pick_with(open), 1);

    unsetenv("HWPICK_PROFILE");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    unsetenv("LOCALAPPDATA");
    hwpick_context *context;
    assert_ok(hwpick_open(&context, HWPICK_PARAMS(.app = "rig")));
    assert_fails(hwpick_profile_save(context, NULL), HWPICK_ERR_NOT_FOUND, "no path");
    hwpick_close(context);
}

static void the_files_timings_outrank_newer_shipped_ones_unless_interrupted(void **state)
{
    (void)state;
    struct hwpick_params open = {.app = "rig", .profile_path = "rig.profile"};
    save_with(open, 0);
    save_with((struct hwpick_params){.app = "rig", .profile_path = "vendor.profile"}, 1);
    open.profile_text = read_file("vendor.profile");
    assert_int_equal(pick_with(open), 0);
    write_file("rig.profile", all_replaced(without_seals(read_file("rig.profile")), "\n  at 1 ",
                                           "\n  mark interrupted\n  at 1 "));
    assert_int_equal(pick_with(open), 1);
}

static void an_entry_with_no_app_serves_any_that_has_none_of_its_own(void **state)
{
    (void)state;
    struct hwpick_params open = {.app = "rig", .profile_path = "rig.profile"};
    save_with(open, 0);
    open.app = NULL;
    save_with(open, 1);
    open.app = "other";
    assert_int_equal(pick_with(open), 1);
    open.app = "rig";
    assert_int_equal(pick_with(open), 0);
}

static void a_new_measurement_beats_one_dated_in_the_future(void **state)
{
    (void)state;
    assert_ok(save_op(PLAIN_OP));
    replace_in_profile("series threads updated_us=", "series threads updated_us=9");
    struct hwpick_params open = {.app = "rig", .profile_path = "rig.profile"};
    save_with(open, 0);
    assert_int_equal(pick_with(open), 0);
}

#if defined(_WIN32)
POSIX_ONLY_TEST(saving_keeps_other_entries_the_mode_and_a_link, "modes")
#else
static void saving_keeps_other_entries_the_mode_and_a_link(void **state)
{
    (void)state;
    write_file("real/file", every_line);
    assert_int_equal(chmod("real/file", 0640), 0);
    assert_int_equal(symlink("real/file", "rig.profile"), 0);
    assert_ok(save_op(PLAIN_OP));
    assert_ok(save_op(COUNT_OP(.name = "count", .version = 1)));

    struct stat info;
    assert_int_equal(stat("real/file", &info), 0);
    assert_int_equal(info.st_mode & 0777, 0640);
    assert_int_not_equal(access("real/file.hwpick-new", F_OK), 0);
    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "real/file"));
    assert_int_equal(index->entry_count, 4);
    hwpick_profile_index_destroy(index);
    assert_contains(read_file("real/file"), "  at 18446744073709551615 2 200 0 1\n");
}
#endif

#if defined(_WIN32)
POSIX_ONLY_TEST(a_save_that_cannot_finish_loses_nothing, "RLIMIT_FSIZE")
#else
static void a_save_that_cannot_finish_loses_nothing(void **state)
{
    (void)state;
    write_file("rig.profile", every_line);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}), 0);
    hwpick_status status = save_op(PLAIN_OP);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
    assert_fails(status, HWPICK_ERR_IO, "cannot write rig.profile");
    assert_string_equal(read_file("rig.profile"), every_line);
}
#endif

#if defined(_WIN32)
POSIX_ONLY_TEST(every_finished_save_survives_other_writers_and_their_deaths, "fork()")
#else
enum { WRITERS = 8, SAVES = 6 };

/* Reports each finished save down the pipe. Odd writers go on until they are killed. */
static void write_entries(int writer, int pipe_end)
{
    for (int i = 0; i < SAVES || writer % 2; i++) {
        char name[16] = {0};
        snprintf(name, sizeof name, "op%d-%d", writer, i % 100);
        if (save_op(COUNT_OP(.name = name)) != HWPICK_OK || write(pipe_end, name, sizeof name) < 0)
            _exit(1);
    }
    _exit(0);
}

static void every_finished_save_survives_other_writers_and_their_deaths(void **state)
{
    (void)state;
    int ends[2];
    pid_t writers[WRITERS];
    assert_int_equal(pipe(ends), 0);
    for (int i = 0; i < WRITERS; i++)
        if ((writers[i] = fork()) == 0)
            write_entries(i, ends[1]);
    close(ends[1]);

    char name[16];
    struct hwpick__buffer saved = {0};
    for (int count = 1; read(ends[0], name, sizeof name) == sizeof name; count++) {
        hwpick__buffer_printf(&saved, "op %s app,", name);
        if (count % 5 == 0 && count / 5 <= WRITERS / 2)
            kill(writers[count / 5 * 2 - 1], SIGKILL);
    }
    close(ends[0]);
    for (int i = 0; i < WRITERS; i++) {
        int status = -1;
        waitpid(writers[i], &status, 0);
        assert_int_equal(status, i % 2 ? SIGKILL : 0);
    }
    assert_ok(save_op(PLAIN_OP));
    const char *profile = read_file("rig.profile");
    for (char *line = strtok(saved.text, ","); line; line = strtok(NULL, ","))
        assert_contains(profile, line);
    hwpick__buffer_release(&saved);
}
#endif

static void write_fleet(struct hwpick__buffer *text, unsigned machines)
{
    hwpick__buffer_puts(text, "hwpick-profile 1\n");
    for (unsigned i = 0; i < machines; i++) {
        hwpick__buffer_printf(
            text, "\nmachine m%04u\nop count dims=n version=%u\n variant a\n series a\n", 2 * i + 1,
            i);
        for (unsigned point = 0; point < i * i % 900; point++)
            hwpick__buffer_printf(text, "  at %u 1000 0 1\n", point);
    }
    hwpick__buffer_puts(text, "\nend\n");
}

static void each_machine_is_found_in_a_large_profile_without_parsing_the_rest(void **state)
{
    (void)state;
    enum { MACHINES = 120 };
    struct hwpick__buffer text = {0};
    write_fleet(&text, MACHINES);
    char *damage = strstr(text.text, "version=50");
    assert_non_null(damage);
    *damage = 'X';
    unsigned line = 1;
    for (const char *at = text.text; at < damage; at++)
        line += *at == '\n';
    char message[64];
    snprintf(message, sizeof message, "fleet:%u: 'op' has no field 'Xersion'", line);
    write_file("fleet", text.text);
    for (unsigned id = 0; id <= 2 * MACHINES; id++) {
        char machine[16];
        snprintf(machine, sizeof machine, "m%04u", id);
        struct hwpick__profile profile;
        hwpick_status status = hwpick__profile_load_path(&profile, "fleet", machine);
        if (id == 101) {
            assert_fails(status, HWPICK_ERR_DAMAGED, message);
        } else if (id % 2) {
            assert_non_null(profile.entries);
            assert_int_equal(profile.entries->declaration.version, id / 2);
            assert_int_equal(profile.entries->series->points.count, id / 2 * (id / 2) % 900);
        } else {
            assert_ok(status);
            assert_null(profile.entries);
        }
        hwpick__entries_destroy(profile.entries);
    }
    struct hwpick__profile profile;
    struct hwpick__profile_source cut =
        hwpick__profile_in_memory((struct hwpick__span){text.text, text.len - 9});
    assert_fails(hwpick__profile_load(&profile, &cut, (struct hwpick__request){.machine = "m0001"}),
                 HWPICK_ERR_DAMAGED, "cut short");
    hwpick__buffer_release(&text);
}

static hwpick_status save_beside_others(void *user)
{
    return hwpick_profile_save(user, NULL);
}

static void a_save_that_runs_out_of_memory_loses_nothing(void **state)
{
    (void)state;
    write_file("rig.profile", every_line);
    struct rig rig = {.cost_ns = second_is_faster};
    rig_open(&rig, PLAIN_OP);
    rig_import(&rig, 1024, 3);
    heap_fail_each(save_beside_others, rig.context);
    rig_close(&rig);
    assert_contains(read_file("rig.profile"), "op none app=tool");
    assert_contains(read_file("rig.profile"), "op count app=rig");
}

static hwpick_status list_profile(void *path)
{
    const struct hwpick_profile_index *index;
    hwpick_status status = hwpick_profile_index_create(&index, path);
    hwpick_profile_index_destroy(index);
    return status;
}

static void the_index_lays_open_every_machines_timings_and_rejections(void **state)
{
    (void)state;
    write_file("rig.profile", every_line);
    heap_fail_each(list_profile, "rig.profile");
    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "rig.profile"));
    assert_int_equal(index->entries[0]->series_count, 2);
    const struct hwpick_profile_series *timings = index->entries[0]->series[0];
    assert_true(!timings->rejection && timings->disturbed && timings->setup_ns == 0.007);
    assert_int_equal(timings->fact_count, 1);
    assert_string_equal(timings->fact_names[0], "cpu.neon");
    assert_string_equal(timings->fact_values[0], "1");
    assert_int_equal(timings->point_count, 2);
    const struct hwpick_profile_point *point = timings->points[0];
    assert_true(point->sizes[0] == 9 && point->sizes[1] == 1 && point->samples == 3);
    assert_true(point->time_ns == 0.1 && point->spread == 0.005);
    assert_string_equal(index->entries[0]->series[1]->rejection, "it \\ failed");
    hwpick_profile_index_destroy(index);

    assert_ok(hwpick_profile_outline_create(&index, "rig.profile"));
    assert_int_equal(index->entries[0]->series[0]->point_count, 2);
    assert_null(index->entries[0]->series[0]->points);
    hwpick_profile_index_destroy(index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_version_1_profile_is_rewritten_with_all_that_it_held),
        scratch_test(a_damaged_profile_gives_one_warning_and_is_never_overwritten),
        scratch_test(a_pipe_or_folder_in_the_profiles_place_is_a_miss),
        scratch_test(staleness_names_the_field_and_both_values_and_spares_the_rest),
        scratch_test(a_path_comes_before_the_variable_then_the_cache_then_memory),
        scratch_test(the_files_timings_outrank_newer_shipped_ones_unless_interrupted),
        scratch_test(an_entry_with_no_app_serves_any_that_has_none_of_its_own),
        scratch_test(a_new_measurement_beats_one_dated_in_the_future),
        scratch_test(saving_keeps_other_entries_the_mode_and_a_link),
        scratch_test(a_save_that_cannot_finish_loses_nothing),
        scratch_test(every_finished_save_survives_other_writers_and_their_deaths),
        scratch_test(each_machine_is_found_in_a_large_profile_without_parsing_the_rest),
        scratch_test(a_save_that_runs_out_of_memory_loses_nothing),
        scratch_test(the_index_lays_open_every_machines_timings_and_rejections),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
