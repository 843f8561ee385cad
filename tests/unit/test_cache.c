/* A profile that start-ups keep: healing, additions, and the releases that a start passes over. */
#include "support/heap.h"
#include "support/profiles.h"
#include "support/rig.h"

#include "base/buffer.h"
#include "context/context.h"
#include "profile/format.h"

#include <stdio.h>

static const struct hwpick_variant ways[] = {{.name = "a"}, {.name = "b"}};
#define SUM_OP(...) HWPICK_OP(.dims = "n", .hint = "a", HWPICK_VARIANTS(ways), __VA_ARGS__)

enum { A, B };

static double b_is_fast(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (1000 + (double)dims[0]) * (variant ? 1 : 4);
}

/* Healing */

static char cache_path[HWPICK__FOLDER_BYTES], aside_path[HWPICK__FOLDER_BYTES + 16];
static struct log_record start_log;

/* Returns whether it measured. NULL: the default cache. */
static bool start_measures(const char *path)
{
    struct rig rig = {.cost_ns = b_is_fast};
    assert_ok(rig_try_open(&rig, (struct hwpick_params){.app = "rig", .profile_path = path},
                           SUM_OP(.name = "sum")));
    snprintf(cache_path, sizeof cache_path, "%s", hwpick_profile_path(rig.context));
    snprintf(aside_path, sizeof aside_path, "%s.damaged", cache_path);
    assert_ok(hwpick_calibrate_if_needed(
        rig.op, HWPICK_WORKLOAD(.user = &rig, .run = rig_run, .max = {64}), 50 * HWPICK_MS));
    assert_int_equal(hwpick_pick(rig.op, 32), B);
    start_log = rig.log;
    rig_close(&rig);
    return rig.calls > 0;
}

static void a_damaged_default_cache_is_moved_aside_and_costs_one_calibration(void **state)
{
    (void)state;
    static const char *const damages[][2] = {{"\nend\n", "\ne"},
                                             {"\n  at ", "\n  at x"},
                                             {"hwpick-profile 2", "\x1f\x8b\x08 anything"},
                                             {"\nmachine ", "\n<<<<<<< HEAD\nmachine "}};
    assert_true(start_measures(NULL));
    for (size_t i = 0; i < HWPICK__COUNT(damages); i++) {
        const char *damaged = replaced(read_file(cache_path), damages[i][0], damages[i][1]);
        write_file(cache_path, damaged);
        assert_true(start_measures(NULL));
        assert_contains(start_log.text, "moved aside to ");
        assert_string_equal(read_file(aside_path), damaged);
        assert_false(start_measures(NULL));
        assert_int_equal(start_log.warnings, 0);
    }
}

static void assert_left_alone(const char *path, const char *text)
{
    write_file(cache_path, text);
    assert_true(start_measures(path));
    assert_true(start_log.warnings > 0);
    assert_string_equal(read_file(cache_path), text);
    assert_int_not_equal(remove(aside_path), 0);
}

static void a_file_that_was_named_or_is_of_a_later_release_is_never_moved(void **state)
{
    (void)state;
    assert_true(start_measures(NULL));
    const char *sound = read_file(cache_path), *damaged = replaced(sound, "\nend\n", "\n");
    assert_left_alone(NULL, replaced(sound, "hwpick-profile 2", "hwpick-profile 3"));
    assert_left_alone(cache_path, damaged);
    setenv("HWPICK_PROFILE", cache_path, 1);
    assert_left_alone(NULL, damaged);
}

static void a_save_elsewhere_does_not_take_that_file_for_the_cache(void **state)
{
    (void)state;
    write_file("notes", "not a profile\n");
    struct rig rig = {.cost_ns = b_is_fast};
    assert_ok(rig_try_open(&rig, (struct hwpick_params){.app = "rig"}, SUM_OP(.name = "sum")));
    rig_import(&rig, 64, 3);
    assert_fails(hwpick_profile_save(rig.context, "notes"), HWPICK_ERR_DAMAGED, "left as it is");
    assert_string_equal(read_file("notes"), "not a profile\n");
    rig_close(&rig);
}

/* Additions */

enum { LARGE_OPS = 48 };

static hwpick_status create_numbered(hwpick_context *context, hwpick_op **op, unsigned number,
                                     uint64_t version)
{
    char name[16];
    snprintf(name, sizeof name, "op%u", number);
    return hwpick_op_create(context, op, SUM_OP(.name = name, .version = version));
}

/* About 2 KB, by which `b` wins. */
static void import_numbered(struct rig *rig, unsigned number, uint64_t version)
{
    hwpick_op *first = rig->op;
    assert_ok(create_numbered(rig->context, &rig->op, number, version));
    rig_import(rig, UINT64_C(1) << 30, 3);
    hwpick_op_destroy(rig->op);
    rig->op = first;
}

static unsigned pick_numbered(struct rig *rig, unsigned number, uint64_t version)
{
    hwpick_op *op;
    assert_ok(create_numbered(rig->context, &op, number, version));
    unsigned pick = hwpick_pick(op, 32);
    hwpick_op_destroy(op);
    return pick;
}

static void open_program(struct rig *rig)
{
    *rig = (struct rig){.cost_ns = b_is_fast};
    rig_open(rig, SUM_OP(.name = "sum"));
}

/* As a start-up calibration saves. */
static void add_numbered(struct rig *rig, unsigned number, uint64_t version)
{
    import_numbered(rig, number, version);
    assert_ok(hwpick__context_save(rig->context, HWPICK_MS));
}

static void open_with_large_profile(struct rig *rig)
{
    open_program(rig);
    for (unsigned i = 1; i < LARGE_OPS; i++)
        import_numbered(rig, i, 0);
    add_numbered(rig, 0, 0);
    assert_true(strlen(read_file("rig.profile")) > HWPICK__SMALL_PROFILE_BYTES);
}

/* The operations below `count` are stored, and no others, for a start and for a tool. */
static void assert_stored(unsigned count)
{
    struct rig rig;
    open_program(&rig);
    for (unsigned i = 0; i <= count; i++)
        assert_int_equal(pick_numbered(&rig, i, 0), i < count ? B : A);
    assert_int_equal(rig.log.warnings, 0);
    rig_close(&rig);
    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_outline_create(&index, "rig.profile"));
    assert_int_equal(index->entry_count, count);
    hwpick_profile_index_destroy(index);
}

static size_t count_additions(void)
{
    return count_of(read_file("rig.profile"), "\nadded\n");
}

static void start_ups_add_to_a_large_profile_and_seldom_write_it_afresh(void **state)
{
    (void)state;
    struct rig rigs[2];
    open_with_large_profile(&rigs[0]);
    open_program(&rigs[1]);
    unsigned rewrites = 0;
    for (unsigned i = LARGE_OPS; i < 2 * LARGE_OPS; i++) {
        add_numbered(&rigs[i % 3 == 0], i, 0);
        rewrites += !count_additions();
    }
    assert_in_range(rewrites, 2, 6);
    assert_stored(2 * LARGE_OPS);
    assert_ok(hwpick_profile_save(rigs[0].context, NULL));
    assert_int_equal(count_additions(), 0);
    assert_stored(2 * LARGE_OPS);
    rig_close(&rigs[0]);
    rig_close(&rigs[1]);
}

static void an_addition_that_was_cut_short_loses_only_itself(void **state)
{
    (void)state;
    struct rig rig;
    open_with_large_profile(&rig);
    add_numbered(&rig, LARGE_OPS, 0);
    size_t whole = strlen(read_file("rig.profile"));
    add_numbered(&rig, LARGE_OPS + 1, 0);
    assert_int_equal(count_additions(), 2);
    const char *text = read_file("rig.profile");
    size_t len = strlen(text), cuts[] = {whole + 1, whole + 6, whole + 40, len - 400, len - 1};
    for (size_t i = 0; i < 2 * HWPICK__COUNT(cuts); i++) {
        FILE *file = system_create_file("rig.profile");
        fwrite(text, 1, cuts[i / 2], file);
        /* After a power cut the length may be right, and the rest zeros. */
        for (size_t at = cuts[i / 2]; i % 2 && at < len; at++)
            fputc(0, file);
        assert_int_equal(fclose(file), 0);
        assert_stored(LARGE_OPS + 1);
    }
    /* The writer finds that its work is gone. */
    add_numbered(&rig, LARGE_OPS + 2, 0);
    assert_stored(LARGE_OPS + 3);
    rig_close(&rig);
}

static void additions_survive_an_editor_a_merge_and_being_shipped(void **state)
{
    (void)state;
    struct rig rig;
    open_with_large_profile(&rig);
    add_numbered(&rig, LARGE_OPS, 0);
    rig_close(&rig);
    assert_int_equal(count_additions(), 1);
    const char *text = read_file("rig.profile");

    write_file("rig.profile", all_replaced(text, "\n", "\r\n"));
    assert_stored(LARGE_OPS + 1);
    write_file("input", text);
    remove("rig.profile");
    assert_ok(hwpick_profile_merge("rig.profile", (const char *[]){"input"}, 1));
    assert_stored(LARGE_OPS + 1);
    assert_ok(rig_try_open(&rig, (struct hwpick_params){.app = "rig", .profile_text = text},
                           SUM_OP(.name = "sum")));
    assert_int_equal(pick_numbered(&rig, LARGE_OPS, 0), B);
    rig_close(&rig);
}

static void each_of_many_operations_finds_its_own_entries_in_any_order(void **state)
{
    (void)state;
    enum { COUNT = 331, STRIDE = 97 };
    struct rig rig;
    open_program(&rig);
    for (unsigned i = 0; i < 2 * COUNT; i++) {
        hwpick_op *op;
        unsigned number = i * STRIDE % COUNT;
        assert_ok(create_numbered(rig.context, &op, number / 3, number % 3));
        assert_int_equal(hwpick_op_eligible(op, B), i < COUNT || number % 2);
        if (number % 2 == 0)
            assert_ok(hwpick_op_reject(op, B, NULL));
        hwpick_op_destroy(op);
    }
    rig_close(&rig);
}

/* Superseded releases */

static void store_two_versions(unsigned count)
{
    struct rig rig;
    open_program(&rig);
    for (unsigned i = 0; i < 2 * count; i++)
        import_numbered(&rig, i / 2, i % 2);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
    assert_int_equal(count_of(read_file("rig.profile"), " old\n"), count);
}

static void a_superseded_version_is_read_only_by_the_program_that_has_it(void **state)
{
    (void)state;
    store_two_versions(LARGE_OPS);
    for (int is_rewritten = 0; is_rewritten < 2; is_rewritten++) {
        struct rig rig, other;
        open_program(&rig);
        for (const struct hwpick__entry *entry = rig.context->router.store.loaded; entry;
             entry = entry->next)
            assert_int_equal(entry->declaration.version, 1);
        open_program(&other);
        if (is_rewritten)
            add_numbered(&other, 100, 0);
        for (unsigned i = 0; i < LARGE_OPS; i++)
            for (uint64_t version = 0; version < 3; version++)
                assert_int_equal(pick_numbered(&rig, i, version), version < 2 ? B : A);
        assert_int_equal(rig.log.warnings, 0);
        rig_close(&other);
        rig_close(&rig);
    }
}

static void a_few_superseded_versions_need_no_file_after_the_open(void **state)
{
    (void)state;
    store_two_versions(LARGE_OPS / 3);
    struct rig rig;
    open_program(&rig);
    assert_int_equal(remove("rig.profile"), 0);
    for (unsigned i = 0; i < LARGE_OPS / 3; i++)
        assert_int_equal(pick_numbered(&rig, i, 0), B);
    rig_close(&rig);
}

static hwpick_status recall_and_add(void *rig)
{
    hwpick_context *context = ((struct rig *)rig)->context;
    hwpick_op *op;
    hwpick_status status = create_numbered(context, &op, 9, 0);
    if (status != HWPICK_OK)
        return status;
    status = hwpick_op_reject(op, B, NULL);
    hwpick_op_destroy(op);
    return status == HWPICK_OK ? hwpick__context_save(context, HWPICK_MS) : status;
}

static void running_out_of_memory_loses_nothing(void **state)
{
    (void)state;
    store_two_versions(LARGE_OPS);
    struct rig rig;
    open_program(&rig);
    add_numbered(&rig, LARGE_OPS, 0);
    heap_fail_thinly(recall_and_add, &rig);
    rig_close(&rig);
    open_program(&rig);
    for (unsigned i = 0; i <= LARGE_OPS; i++)
        assert_int_equal(pick_numbered(&rig, i, 0), i == 9 ? A : B);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_damaged_default_cache_is_moved_aside_and_costs_one_calibration),
        scratch_test(a_file_that_was_named_or_is_of_a_later_release_is_never_moved),
        scratch_test(a_save_elsewhere_does_not_take_that_file_for_the_cache),
        scratch_test(start_ups_add_to_a_large_profile_and_seldom_write_it_afresh),
        scratch_test(an_addition_that_was_cut_short_loses_only_itself),
        scratch_test(additions_survive_an_editor_a_merge_and_being_shipped),
        scratch_test(each_of_many_operations_finds_its_own_entries_in_any_order),
        scratch_test(a_superseded_version_is_read_only_by_the_program_that_has_it),
        scratch_test(a_few_superseded_versions_need_no_file_after_the_open),
        scratch_test(running_out_of_memory_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
