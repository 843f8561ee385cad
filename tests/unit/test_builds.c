/* Which results hold under which build, what lifts a verdict, twins, and what a save drops. Here
 * a rebuild is an edit of the profile; cli/test_builds.py compiles real ones. */
#include "support/heap.h"
#include "support/profiles.h"
#include "support/rig.h"

#include "base/buffer.h"
#include "base/build.h"

#include <stdio.h>

static const struct hwpick_variant ways[] = {{.name = "a"}, {.name = "b"}};
#define SUM_OP(...) HWPICK_OP(.name = "sum", .dims = "n", .hint = "a", __VA_ARGS__)
#define PLAIN_SUM SUM_OP(HWPICK_VARIANTS(ways))
#define WORK(rig) HWPICK_WORKLOAD(.user = (rig), .run = rig_run, .max = {64})
#define BUDGET_NS (50 * HWPICK_MS)

enum { A, B };
enum script { B_SLOW, B_FAST, B_WRONG };

static double b_is_fast(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (100000 + (double)dims[0]) * (variant ? 1 : 4);
}

static double b_is_slow(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    return b_is_fast(rig, !variant, dims);
}

static bool b_is_wrong(unsigned variant, const uint64_t *dims)
{
    (void)dims;
    return variant == B;
}

static struct rig scripted(enum script script)
{
    return (struct rig){.cost_ns = script == B_SLOW ? b_is_slow : b_is_fast,
                        .is_wrong = script == B_WRONG ? b_is_wrong : NULL};
}

static const char *this_build(void)
{
    struct hwpick__modules *modules = NULL;
    assert_ok(hwpick__modules_update(&modules));
    struct hwpick__buffer text = {0};
    hwpick__buffer_printf(&text, " build=%s", modules->text);
    hwpick__modules_hold(&modules, NULL);
    return keep_text(&text);
}

static const char *numbered_build(unsigned number)
{
    struct hwpick__buffer text = {0};
    hwpick__buffer_printf(&text, " build=%016x", number);
    return keep_text(&text);
}

static void edit_profile(const char *old, const char *replacement)
{
    write_file("rig.profile",
               rewritten(all_replaced(without_seals(read_file("rig.profile")), old, replacement)));
}

/* What this build has stored becomes another's. */
static void rebuild(unsigned old_number)
{
    edit_profile(this_build(), numbered_build(old_number));
}

static void go_back_to(unsigned number)
{
    edit_profile(numbered_build(number), this_build());
}

static size_t stored(const char *part)
{
    return count_of(read_file("rig.profile"), part);
}

static void assert_start_of(const struct hwpick_op_params *params, enum script script,
                            unsigned pick, bool measures)
{
    struct rig rig = scripted(script);
    rig_open(&rig, params);
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORK(&rig), BUDGET_NS));
    assert_int_equal(hwpick_pick(rig.op, 32), pick);
    assert_int_equal(rig.calls > 0, measures);
    rig_close(&rig);
}

static void assert_start(enum script script, unsigned pick, bool measures)
{
    assert_start_of(PLAIN_SUM, script, pick, measures);
}

static unsigned pick_without_calibrating(const struct hwpick_op_params *params)
{
    struct rig rig = {0};
    rig_open(&rig, params);
    unsigned pick = hwpick_pick(rig.op, 32);
    rig_close(&rig);
    return pick;
}

static void import_and_save(enum script script)
{
    struct rig rig = scripted(script);
    rig_open(&rig, PLAIN_SUM);
    rig_import(&rig, 64, 3);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
}

static void calibrate_and_save(struct hwpick_params open, enum script script, uint64_t flags)
{
    struct rig rig = scripted(script);
    open.app = "rig";
    open.profile_path = "rig.profile";
    assert_ok(rig_try_open(&rig, open, PLAIN_SUM));
    assert_ok(hwpick_calibrate(rig.op, WORK(&rig),
                               HWPICK_CALIBRATE(.budget_ns = BUDGET_NS, .flags = flags)));
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
}

static void a_build_is_told_by_its_anchors_and_by_namesakes(void **state)
{
    (void)state;
    struct hwpick__module list[] = {
        {100, 200, {0}}, /* The program. */
        {300, 400, {0}},
        {500, 600, {0}},
    };
    char text[] = "aaaaaaaa11111111bbbbbbbb22222222cccccccc33333333";
    for (size_t i = 0; i < 3; i++)
        memcpy(list[i].digits, text + 16 * i, 16);
    struct hwpick__modules modules = {.list = list, .count = 3, .text = text};
    static const struct {
        uintptr_t anchor;
        const char *build;
        bool matches;
    } cases[] = {
        {150, "aaaaaaaa11111111", true},                  /* The libraries were loaded later. */
        {150, "aaaaaaaa11111111dddddddd44444444", true},  /* And this one is not yet. */
        {150, "bbbbbbbb22222222ffffffff11111111", true},  /* The program was renamed. */
        {150, "bbbbbbbb22222222ffffffff99999999", false}, /* Another program. */
        {350, "bbbbbbbb22222222ffffffff99999999", true},  /* Another host of the library. */
        {450, "bbbbbbbb22222222ffffffff99999999", false}, /* On the heap. */
        {350, "aaaaaaaa99999999bbbbbbbb22222222", false}, /* The host was rebuilt. */
        {150, "aaaaaaaa11111111cccccccc99999999", false}, /* A library was upgraded. */
        {150, "aaaaaaaa11111111cccccccc00000000cccccccc33333333cccccccc99999999", true},
        {150, "", false},
        {150, "aaaaaaaa1111111", false},
    };
    for (size_t i = 0; i < HWPICK__COUNT(cases); i++)
        assert_int_equal(hwpick__modules_match(&modules,
                                               &(struct hwpick__anchors){{cases[i].anchor}},
                                               cases[i].build),
                         cases[i].matches);
}

static void the_programs_code_and_constants_are_in_its_first_module(void **state)
{
    (void)state;
    struct hwpick__modules *modules = NULL;
    assert_ok(hwpick__modules_update(&modules));
    const struct hwpick__module *program = modules->list;
    assert_in_range((uintptr_t)ways, program->start, program->end - 1);
    assert_in_range((uintptr_t)rig_run, program->start, program->end - 1);
    const struct hwpick__modules *before = modules;
    assert_ok(hwpick__modules_update(&modules));
    assert_ptr_equal(modules, before);
    hwpick__modules_hold(&modules, NULL);
}

static void each_build_measures_once_and_keeps_its_own_results(void **state)
{
    (void)state;
    assert_start(B_FAST, B, true);
    assert_start(B_FAST, B, false);
    rebuild(1);
    assert_int_equal(pick_without_calibrating(PLAIN_SUM), B);
    assert_start(B_WRONG, A, true);
    assert_start(B_WRONG, A, false);
    rebuild(2);
    assert_int_equal(pick_without_calibrating(PLAIN_SUM), A);
    go_back_to(1);
    assert_start(B_FAST, B, false);
    rebuild(1);
    go_back_to(2);
    assert_start(B_WRONG, A, false);
    rebuild(2);
    assert_start(B_FAST, B, true);
    assert_start(B_FAST, B, false);
    assert_int_equal(stored("\nop "), 3);
}

static void a_build_that_differs_only_in_what_is_loaded_goes_on_in_its_entry(void **state)
{
    (void)state;
    assert_start(B_FAST, B, true);
    struct hwpick__buffer longer = {0};
    hwpick__buffer_printf(&longer, "%sffffffff12345678", this_build());
    edit_profile(this_build(), keep_text(&longer));
    assert_start(B_FAST, B, false);
    calibrate_and_save((struct hwpick_params){0}, B_SLOW, 0);
    assert_int_equal(stored("\nop "), 1);
    assert_start(B_SLOW, A, false);
}

static int fail_to_prepare(struct hwpick_trial *trial)
{
    trial->error = "no memory";
    return 1;
}

static void after_a_failed_start_up_another_builds_timings_route_nothing(void **state)
{
    (void)state;
    import_and_save(B_FAST);
    calibrate_and_save((struct hwpick_params){0}, B_FAST, 0);
    rebuild(1);
    struct rig rig = scripted(B_WRONG);
    rig_open(&rig, PLAIN_SUM);
    const struct hwpick_workload *broken =
        HWPICK_WORKLOAD(.user = &rig, .run = fail_to_prepare, .max = {64});
    assert_int_not_equal(hwpick_calibrate(rig.op, broken, NULL), HWPICK_OK);
    assert_int_equal(hwpick_pick(rig.op, 32), B);
    assert_int_not_equal(hwpick_calibrate_if_needed(rig.op, broken, BUDGET_NS), HWPICK_OK);
    assert_int_equal(hwpick_pick(rig.op, 32), A);
    assert_contains(rig_explain(&rig, 32)->text, "are stale: the program was rebuilt");
    rig_close(&rig);
    /* The import is older, so it does not pass for this build's. */
    assert_start(B_WRONG, A, true);
}

static void imports_and_tools_name_no_build_and_serve_any(void **state)
{
    (void)state;
    assert_start(B_SLOW, A, true);
    rebuild(1);
    import_and_save(B_FAST);
    assert_start(B_SLOW, B, false);
    calibrate_and_save((struct hwpick_params){.flags = HWPICK_OPEN_ANY_BUILD}, B_SLOW, 0);
    assert_start(B_FAST, A, false);
    assert_int_equal(stored(" build="), 1);
}

static void text_in_a_program_serves_whichever_build_measured_it(void **state)
{
    (void)state;
    assert_start(B_FAST, B, true);
    rebuild(1);
    const char *text = read_file("rig.profile");
    for (int at_open = 0; at_open < 2; at_open++) {
        struct rig rig = scripted(B_SLOW);
        assert_ok(rig_try_open(&rig,
                               *HWPICK_PARAMS(.app = "rig", .profile_path = "absent.profile",
                                              .profile_text = at_open ? text : NULL),
                               PLAIN_SUM));
        if (!at_open)
            assert_ok(hwpick_profile_load_text(rig.context, text, 0));
        assert_ok(hwpick_calibrate_if_needed(rig.op, WORK(&rig), BUDGET_NS));
        assert_int_equal(rig.calls, 0);
        assert_int_equal(hwpick_pick(rig.op, 32), B);
        rig_close(&rig);
    }
}

static void merges_and_tools_see_one_entry_with_the_newest_results(void **state)
{
    (void)state;
    assert_start(B_SLOW, A, true);
    rebuild(2);
    write_file("old.profile", read_file("rig.profile"));
    assert_start(B_FAST, B, true);
    rebuild(1);

    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "rig.profile"));
    assert_int_equal(index->entry_count, 1);
    assert_int_equal(index->entries[0]->series_count, 2);
    hwpick_profile_index_destroy(index);

    assert_ok(hwpick_profile_merge("x", (const char *[]){"old.profile", "rig.profile"}, 2));
    assert_ok(hwpick_profile_merge("rig.profile", (const char *[]){"old.profile"}, 1));
    assert_string_equal(read_file("x"), read_file("rig.profile"));
    assert_int_equal(stored(" build="), 0);
    assert_int_equal(stored("\n tree "), 1);
    assert_start(B_SLOW, B, false);
}

static void all_of_another_machines_builds_lend_as_one(void **state)
{
    (void)state;
    import_and_save(B_FAST);
    struct rig rig = {0};
    rig_open(&rig, PLAIN_SUM);
    assert_ok(hwpick_op_reject(rig.op, B, "it is wrong"));
    assert_ok(hwpick_profile_save(rig.context, NULL));
    struct hwpick__buffer line = {0}, kin = {0};
    hwpick__buffer_printf(&line, "\nmachine %s", hwpick_profile_machine(rig.context));
    hwpick__buffer_printf(&kin, "%s-kin", line.text);
    rig_close(&rig);
    edit_profile(keep_text(&line), keep_text(&kin));
    assert_ok(rig_try_open(&rig,
                           *HWPICK_PARAMS(.app = "rig", .profile_path = "rig.profile",
                                          .flags = HWPICK_OPEN_NEAREST_MACHINE),
                           PLAIN_SUM));
    assert_non_null(rig_explain(&rig, 32)->borrowed_from);
    assert_false(hwpick_op_eligible(rig.op, B));
    rig_close(&rig);
}

static void only_this_build_lifts_a_rejection_that_names_none(void **state)
{
    (void)state;
    calibrate_and_save((struct hwpick_params){.flags = HWPICK_OPEN_ANY_BUILD}, B_WRONG, 0);
    const char *shipped = read_file("rig.profile");
    assert_start(B_FAST, A, false);
    calibrate_and_save((struct hwpick_params){0}, B_FAST, HWPICK_CALIBRATE_RECHECK);
    assert_start(B_FAST, B, false);
    rebuild(1);
    assert_int_equal(pick_without_calibrating(PLAIN_SUM), A);
    assert_start(B_FAST, B, true);

    remove("rig.profile");
    struct hwpick_params open = {.profile_text = shipped};
    calibrate_and_save(open, B_FAST, HWPICK_CALIBRATE_RECHECK);
    struct rig rig = {0};
    open.app = "rig";
    open.profile_path = "rig.profile";
    assert_ok(rig_try_open(&rig, open, PLAIN_SUM));
    assert_int_equal(hwpick_pick(rig.op, 32), B);
    rig_close(&rig);
}

static void another_reference_lifts_a_rejection_and_has_the_variant_checked(void **state)
{
    (void)state;
    static const struct hwpick_variant mended[] = {{.name = "a", .version = 1}, {.name = "b"}};
    static const struct hwpick_variant other[] = {{.name = "z"}, {.name = "b"}, {.name = "a"}};
    const struct hwpick_variant *tables[] = {mended, other};
    for (size_t i = 0; i < 2; i++) {
        remove("rig.profile");
        assert_start(B_FAST, B, true);
        calibrate_and_save((struct hwpick_params){0}, B_WRONG, 0);
        const struct hwpick_op_params *params =
            HWPICK_OP(.name = "sum", .dims = "n", .variants = tables[i], .variant_count = 2,
                      .variant_size = sizeof *ways);
        struct rig rig = {0};
        rig_open(&rig, params);
        assert_true(hwpick_op_eligible(rig.op, B));
        assert_contains(rig_explain(&rig, 32)->text,
                        "of b are stale: it was rejected since, when the reference");
        rig_close(&rig);
        assert_start_of(params, B_FAST, B, true);
        assert_start_of(params, B_FAST, B, false);
        assert_start(B_WRONG, A, false);
    }
}

static void a_gpu_variants_rejection_holds_for_its_card_and_driver(void **state)
{
    (void)state;
    static const struct hwpick_variant on_gpu[] = {
        {.name = "a"}, {.name = "b", .needs = "gpu.cuda"}, {.name = "c"}};
    static const struct {
        const char *card, *driver;
        bool lifted;
    } starts[] = {{"NVIDIA GeForce RTX 4090", "550.54", false},
                  {"NVIDIA GeForce RTX 4090", "560.28", true},
                  {"NVIDIA GeForce RTX 3060", "550.54", true},
                  {"NVIDIA GeForce RTX 4090", "550.54", false}};
    for (uint64_t flags = 0; flags <= HWPICK_OP_ON_GPU; flags += HWPICK_OP_ON_GPU) {
        remove("rig.profile");
        for (size_t i = 0; i < HWPICK__COUNT(starts); i++) {
            struct rig rig = {0};
            rig_open(&rig, SUM_OP(HWPICK_VARIANTS(on_gpu), .flags = flags));
            assert_ok(hwpick_gpu_adopt(rig.context, HWPICK_EVIDENCE(.name = starts[i].card),
                                       HWPICK_API_BIT(HWPICK_API_CUDA), starts[i].driver));
            for (unsigned variant = 1; !i && variant < 3; variant++)
                assert_ok(hwpick_op_reject(rig.op, variant, NULL));
            assert_int_equal(hwpick_op_eligible(rig.op, 1), starts[i].lifted);
            assert_int_equal(hwpick_op_eligible(rig.op, 2), starts[i].lifted && flags);
            assert_ok(hwpick_profile_save(rig.context, NULL));
            rig_close(&rig);
        }
    }
}

static void twins_keep_their_own_results_from_start_to_start(void **state)
{
    (void)state;
    /* Timings of "size" otherwise serve any configuration. */
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "sum", .dims = "size", HWPICK_VARIANTS(ways));
    for (int start = 0; start < 2; start++) {
        struct rig rig = scripted(B_FAST);
        rig_open(&rig, params);
        if (!start)
            rig_import(&rig, 64, 3);
        hwpick_op *twin;
        assert_ok(hwpick_op_create(rig.context, &twin, params));
        assert_int_equal(rig.log.warnings, 1);
        assert_contains(rig.log.text, "configuration '#2'");
        rig.cost_ns = b_is_slow;
        assert_ok(hwpick_calibrate_if_needed(twin, WORK(&rig), BUDGET_NS));
        assert_int_equal(rig.calls > 0, !start);
        assert_int_equal(hwpick_pick(rig.op, 32), B);
        assert_int_equal(hwpick_pick(twin, 32), A);
        rig_close(&rig);
    }
}

static void a_twin_takes_the_lowest_free_ordinal_whatever_its_configuration(void **state)
{
    (void)state;
    char longest[HWPICK_MAX_NAME_BYTES + 1] = "";
    memset(longest, 'x', HWPICK_MAX_NAME_BYTES);
    const char *configurations[] = {"wide", longest};
    for (size_t i = 0; i < 2; i++) {
        const struct hwpick_op_params *params =
            SUM_OP(HWPICK_VARIANTS(ways), .configuration = configurations[i]);
        struct rig rig = {0};
        rig_open(&rig, params);
        hwpick_op *ops[3];
        assert_ok(hwpick_op_create(rig.context, &ops[0], PLAIN_SUM));
        assert_int_equal(rig.log.warnings, 0);
        assert_ok(hwpick_op_create(rig.context, &ops[1], params));
        assert_ok(hwpick_op_create(rig.context, &ops[2], params));
        assert_ok(hwpick_op_reject(ops[1], B, NULL));
        assert_true(hwpick_op_eligible(ops[2], B) && hwpick_op_eligible(rig.op, B));
        hwpick_op_destroy(ops[1]);
        assert_ok(hwpick_op_create(rig.context, &ops[1], params));
        assert_int_equal(count_of(rig.log.text, " #2'"), 2);
        assert_int_equal(count_of(rig.log.text, " #3'"), 1);
        assert_ok(hwpick_profile_save(rig.context, NULL));
        rig_close(&rig);
    }
}

/* The cheapest way to store something under this build. */
static void reject_and_save(const struct hwpick_op_params *params)
{
    struct rig rig = {0};
    rig_open(&rig, params);
    assert_ok(hwpick_op_reject(rig.op, B, NULL));
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
}

static void a_save_keeps_the_latest_eight_releases_and_all_that_is_not_its_own(void **state)
{
    (void)state;
    struct hwpick__buffer elsewhere = {0};
    hwpick__buffer_puts(&elsewhere, "hwpick-profile 2\nmachine another\n");
    for (int i = 0; i < 10; i++)
        hwpick__buffer_printf(&elsewhere, "op sum app=rig build=e%d\n variant a\n", i);
    hwpick__buffer_puts(&elsewhere, "end\n");
    write_file("rig.profile", keep_text(&elsewhere));
    import_and_save(B_FAST);
    reject_and_save(SUM_OP(HWPICK_VARIANTS(ways), .configuration = "rare"));
    reject_and_save(HWPICK_OP(.name = "sum", .dims = "old", HWPICK_VARIANTS(ways)));
    rebuild(100);
    for (unsigned i = 1; i <= 10; i++) {
        assert_int_equal(stored("dims=old"), i <= 8);
        /* The latest by date, not the highest. */
        reject_and_save(SUM_OP(HWPICK_VARIANTS(ways), .version = 20 - i / 2));
        if (i % 2 == 0)
            rebuild(i);
    }
    assert_int_equal(stored(" build=e"), 10);
    assert_int_equal(stored("configuration=rare"), 1);
    assert_int_equal(stored(numbered_build(2)), 0);
    assert_int_equal(stored(numbered_build(4)), 2);
    assert_int_equal(stored("\nop "), 10 + 1 + 1 + 8);
    assert_int_equal(pick_without_calibrating(PLAIN_SUM), B);
}

static void a_save_keeps_the_latest_eight_versions_of_a_variant(void **state)
{
    (void)state;
    assert_start(B_FAST, B, true);
    for (uint64_t version = 20; version > 10; version--) {
        struct hwpick_variant table[] = {ways[A], {.name = "b", .version = version}};
        reject_and_save(SUM_OP(HWPICK_VARIANTS(table)));
    }
    assert_int_equal(stored(" verdict b "), 8);
    assert_int_equal(stored("version=19"), 0);
    assert_int_equal(stored(" series "), 1);
}

static hwpick_status reject_twin_and_save(void *unused)
{
    (void)unused;
    struct rig rig = {0};
    hwpick_op *twin = NULL;
    hwpick_status status =
        rig_try_open(&rig, *HWPICK_PARAMS(.app = "rig", .profile_path = "rig.profile"), PLAIN_SUM);
    if (status == HWPICK_OK)
        status = hwpick_op_create(rig.context, &twin, PLAIN_SUM);
    if (status == HWPICK_OK)
        status = hwpick_op_reject(rig.op, B, NULL);
    if (status == HWPICK_OK)
        status = hwpick_profile_save(rig.context, NULL);
    rig_close(&rig);
    return status;
}

static void running_out_of_memory_is_a_status(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 8; i++) {
        reject_and_save(PLAIN_SUM);
        rebuild(i);
    }
    heap_fail_thinly(reject_twin_and_save, NULL);
    assert_int_equal(stored("\nop "), 8);
    assert_int_equal(stored(numbered_build(0)), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_build_is_told_by_its_anchors_and_by_namesakes),
        scratch_test(the_programs_code_and_constants_are_in_its_first_module),
        scratch_test(each_build_measures_once_and_keeps_its_own_results),
        scratch_test(a_build_that_differs_only_in_what_is_loaded_goes_on_in_its_entry),
        scratch_test(after_a_failed_start_up_another_builds_timings_route_nothing),
        scratch_test(imports_and_tools_name_no_build_and_serve_any),
        scratch_test(text_in_a_program_serves_whichever_build_measured_it),
        scratch_test(merges_and_tools_see_one_entry_with_the_newest_results),
        scratch_test(all_of_another_machines_builds_lend_as_one),
        scratch_test(only_this_build_lifts_a_rejection_that_names_none),
        scratch_test(another_reference_lifts_a_rejection_and_has_the_variant_checked),
        scratch_test(a_gpu_variants_rejection_holds_for_its_card_and_driver),
        scratch_test(twins_keep_their_own_results_from_start_to_start),
        scratch_test(a_twin_takes_the_lowest_free_ordinal_whatever_its_configuration),
        scratch_test(a_save_keeps_the_latest_eight_releases_and_all_that_is_not_its_own),
        scratch_test(a_save_keeps_the_latest_eight_versions_of_a_variant),
        scratch_test(running_out_of_memory_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
