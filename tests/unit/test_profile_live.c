/* How live summaries are stored, matched and united. Most are made by hand, not learnt. */
#include "support/heap.h"
#include "support/profiles.h"
#include "support/rig.h"

#include "base/buffer.h"
#include "calibrate/series.h"
#include "profile/live.h"
#include "route/build.h"

#include <stdio.h>

static const struct hwpick_variant ways[] = {{.name = "a"}, {.name = "b"}};
#define SUM HWPICK_OP(.name = "sum", .dims = "n", .hint = "a", HWPICK_VARIANTS(ways))
#define WORK(rig) HWPICK_WORKLOAD(.user = (rig), .run = rig_run, .max = {64})

enum { A, B };

/* A run's calls: `count` sizes from `first`, each served ten times by each variant. */
struct learnt {
    uint64_t first, count, time_ps;
    bool has_no_tree;
};

static const struct hwpick__series *live_of(const struct rig *rig, unsigned variant)
{
    return rig->op->variants[variant].match.live;
}

static struct hwpick__basis live_basis(const struct rig *rig, const struct hwpick__series **live)
{
    return (struct hwpick__basis){
        .op = &rig->op->declaration, .timings = live, .model.dims = &rig->op->dims, .live = true};
}

static struct hwpick__series *learnt_series(const struct rig *rig, unsigned variant,
                                            struct learnt learnt)
{
    struct hwpick__series *series = hwpick__op_new_series(rig->op, variant);
    if (!series)
        return NULL;
    series->is_live = true;
    if (live_of(rig, variant))
        series->tally = live_of(rig, variant)->tally;
    series->tally.calls += 10 * learnt.count;
    series->tally.lost_ns += learnt.count;
    series->tally.time_ns += 10 * learnt.count * learnt.time_ps / 1000;
    for (uint64_t i = 0; i < learnt.count; i++) {
        struct hwpick__point point = {.dims = {learnt.first + i},
                                      .time_ps = learnt.time_ps * (variant == A ? 4 : 1),
                                      .samples = 8,
                                      .calls = 10,
                                      .marks = variant == A ? HWPICK__POINT_UNLEARNT : 0};
        series->arena.failed |= !hwpick__packed_add(&series->points, 1, &point);
    }
    if (!series->arena.failed)
        return series;
    hwpick__series_destroy(series);
    return NULL;
}

/* With a tree that gives b the sizes up to 777, which nothing would grow. */
static hwpick_status store_learnt(struct rig *rig, struct learnt learnt)
{
    struct hwpick__store *store = &rig->op->router->store;
    const char *build;
    hwpick_status status = hwpick__op_build_text(rig->op, &build);
    struct hwpick__series *a = status == HWPICK_OK ? learnt_series(rig, A, learnt) : NULL;
    if (!a || !(a->next = learnt_series(rig, B, learnt))) {
        hwpick__series_destroy(a);
        return HWPICK_ERR_NO_MEMORY;
    }
    const struct hwpick__series *live[] = {a, a->next};
    struct hwpick__basis basis = live_basis(rig, live);
    struct hwpick__fork forks[] = {{.kind = HWPICK__FORK_AT_MOST, .limit = 777, .otherwise = 2},
                                   {.rank_count = 1, .otherwise = 1},
                                   {0}};
    struct hwpick__tree tree = {forks, learnt.has_no_tree ? 0 : 3, (uint8_t[]){A, B, A}, 3, 0};
    status = hwpick__store_add(store, hwpick_profile_machine(rig->context), build,
                               &rig->op->declaration, a);
    if (status == HWPICK_OK)
        status = hwpick__basis_keep(store, &basis, &tree);
    hwpick_status refreshing = hwpick__op_refresh(rig->op);
    return status != HWPICK_OK ? status : refreshing;
}

static double b_is_slow(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (100000 + (double)dims[0]) * (variant ? 4 : 1);
}

/* Frozen, so that a save adds nothing but what a test stores. */
static void open_at(struct rig *rig, const char *path)
{
    *rig = (struct rig){.cost_ns = b_is_slow};
    assert_ok(rig_try_open(rig, *HWPICK_PARAMS(.app = "rig", .profile_path = path), SUM));
    assert_ok(hwpick_set_learning(rig->context, HWPICK_LEARN_FROZEN));
}

static void save_learnt(struct rig *rig, struct learnt learnt)
{
    assert_ok(store_learnt(rig, learnt));
    assert_ok(hwpick_profile_save(rig->context, NULL));
}

static void run_once(const char *path, struct learnt learnt)
{
    struct rig rig;
    open_at(&rig, path);
    save_learnt(&rig, learnt);
    rig_close(&rig);
}

static void assert_stored(const char *path, size_t points, uint64_t calls)
{
    struct rig rig;
    open_at(&rig, path);
    for (unsigned variant = A; variant <= B; variant++) {
        assert_non_null(live_of(&rig, variant));
        assert_int_equal(live_of(&rig, variant)->points.count, points);
        assert_int_equal(live_of(&rig, variant)->tally.calls, calls);
        assert_int_equal(live_of(&rig, variant)->tally.lost_ns, calls / 10);
    }
    assert_false(hwpick__store_has_unsaved_tree(&rig.op->router->store, &rig.op->declaration));
    rig_close(&rig);
    assert_int_equal(count_of(read_file(path), "\n live "), 2);
    assert_int_equal(count_of(read_file(path), "\n tree "), 1);
}

static void edit(const char *path, const char *old, const char *replacement)
{
    write_file(path, rewritten(all_replaced(without_seals(read_file(path)), old, replacement)));
}

/* What this build has stored becomes another's. */
static void rebuild(unsigned old_number)
{
    struct hwpick__modules *modules = NULL;
    assert_ok(hwpick__modules_update(&modules));
    char old[32];
    snprintf(old, sizeof old, "%016x", old_number);
    edit("p", modules->text, old);
    hwpick__modules_hold(&modules, NULL);
}

static void a_summary_and_its_tree_come_back_and_count_as_no_timings(void **state)
{
    (void)state;
    run_once("p", (struct learnt){.first = 5, .count = 3, .time_ps = 2000});
    const char *text = read_file("p");
    assert_contains(text, " live=1 ");
    assert_contains(text, " 30 0 0 60 0 3\n  at 5 8000 0 8 10 2\n");
    assert_contains(text, "  order -\n  upto 0 777\n  pick 01\n  pick -\n");
    assert_string_equal(rewritten(text), text);
    assert_no_damage_crashes(text);

    struct rig rig;
    open_at(&rig, "p");
    const struct hwpick__series *live[] = {live_of(&rig, A), live_of(&rig, B)};
    struct hwpick__point point;
    assert_true(hwpick__packed_next(&(struct hwpick__packed[]){live[A]->points}[0], &point));
    assert_int_equal(point.calls, 10);
    assert_int_equal(point.marks, HWPICK__POINT_UNLEARNT);
    assert_false(rig.op->variants[B].match.live_of_other_build);
    assert_null(rig.op->variants[B].match.timings);

    struct hwpick__basis basis = live_basis(&rig, live);
    struct hwpick__tree tree;
    assert_ok(hwpick__basis_tree(&rig.op->router->store, &basis, &tree));
    assert_int_equal(tree.fork_count, 3);
    assert_int_equal(tree.forks[0].limit, 777);
    assert_int_equal(tree.ranks[tree.forks[1].otherwise], B);
    hwpick__tree_release(&tree);

    assert_ok(hwpick_calibrate_if_needed(rig.op, WORK(&rig), 50 * HWPICK_MS));
    assert_true(rig.calls > 0);
    assert_non_null(live_of(&rig, B));
    rig_close(&rig);
}

static void an_empty_tree_is_stored_and_comes_back_empty(void **state)
{
    (void)state;
    run_once("p", (struct learnt){.first = 5, .count = 3, .time_ps = 2000, .has_no_tree = true});
    assert_contains(read_file("p"), "  order -\n  pick -\n");
    struct rig rig;
    open_at(&rig, "p");
    struct hwpick__basis basis =
        live_basis(&rig, (const struct hwpick__series *[]){live_of(&rig, A), live_of(&rig, B)});
    struct hwpick__tree tree;
    assert_ok(hwpick__basis_tree(&rig.op->router->store, &basis, &tree));
    assert_int_equal(tree.fork_count, 0);
    assert_false(hwpick__store_has_unsaved_tree(&rig.op->router->store, &rig.op->declaration));
    rig_close(&rig);
}

static void rebuilds_that_only_learn_keep_the_calibration_and_a_bounded_file(void **state)
{
    (void)state;
    struct rig rig;
    open_at(&rig, "p");
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORK(&rig), 50 * HWPICK_MS));
    rig_close(&rig);
    for (unsigned i = 0; i < 12; i++) {
        rebuild(i);
        open_at(&rig, "p");
        assert_non_null(rig.op->variants[B].match.timings);
        assert_int_equal(rig.op->variants[B].match.live_of_other_build, i > 0);
        save_learnt(&rig, (struct learnt){.first = 5, .count = 1, .time_ps = 2000});
        assert_false(rig.op->variants[B].match.live_of_other_build);
        rig_close(&rig);
    }
    assert_int_equal(count_of(read_file("p"), " live=1 "), 8);
    assert_int_equal(count_of(read_file("p"), "\nop "), 9);
    assert_ok(hwpick_profile_merge("m", (const char *[]){"p"}, 1));
    assert_int_equal(count_of(read_file("m"), "\n live "), 2);
    open_at(&rig, "m");
    assert_int_equal(live_of(&rig, B)->tally.calls, 120);
    rig_close(&rig);

    /* A build that calibrates starts afresh, also at its next start. */
    rebuild(12);
    open_at(&rig, "p");
    assert_non_null(live_of(&rig, B));
    assert_ok(hwpick_calibrate_if_needed(rig.op, WORK(&rig), 50 * HWPICK_MS));
    assert_null(live_of(&rig, B));
    rig_close(&rig);
    open_at(&rig, "p");
    assert_null(live_of(&rig, B));
    rig_close(&rig);
}

static void a_start_reads_its_own_builds_summary_and_the_latest_and_no_other(void **state)
{
    (void)state;
    for (unsigned i = 0; i < 4; i++) {
        run_once("p", (struct learnt){.first = 1, .count = 1 + i, .time_ps = 2000});
        rebuild(i);
    }
    struct rig rig;
    open_at(&rig, "p");
    assert_int_equal(live_of(&rig, B)->points.count, 4);
    assert_null(rig.op->router->store.loaded->next);
    rig_close(&rig);

    struct hwpick__modules *modules = NULL;
    assert_ok(hwpick__modules_update(&modules));
    edit("p", "0000000000000001", modules->text);
    hwpick__modules_hold(&modules, NULL);
    open_at(&rig, "p");
    assert_int_equal(live_of(&rig, B)->points.count, 2);
    assert_false(rig.op->variants[B].match.live_of_other_build);
    rig_close(&rig);
}

static void shipped_summaries_serve_until_the_file_has_one(void **state)
{
    (void)state;
    run_once("p", (struct learnt){.first = 1, .count = 2, .time_ps = 2000});
    run_once("s", (struct learnt){.first = 1, .count = 5, .time_ps = 2000});
    const char *const paths[] = {"none", "p"};
    for (size_t i = 0; i < 2; i++) {
        struct rig rig = {0};
        assert_ok(rig_try_open(
            &rig,
            *HWPICK_PARAMS(.app = "rig", .profile_path = paths[i], .profile_text = read_file("s")),
            SUM));
        assert_int_equal(live_of(&rig, A)->points.count, i ? 2 : 5);
        rig_close(&rig);
    }
}

static void summaries_of_other_conditions_stay_apart_and_are_never_mixed(void **state)
{
    (void)state;
    run_once("p", (struct learnt){.first = 1, .count = 2, .time_ps = 2000});
    run_once("q", (struct learnt){.first = 1, .count = 5, .time_ps = 2000});
    const char *text = without_seals(read_file("q"));
    const char *b_line = strstr(text, " live b ");
    char head[128];
    snprintf(head, sizeof head, "%.*s", (int)strcspn(b_line, "\n") + 1, b_line);
    struct hwpick__buffer with_fact = {0};
    hwpick__buffer_printf(&with_fact, "%s  fact cpu.threads value=99999\n", head);
    write_file("q", replaced(text, head, keep_text(&with_fact)));

    /* The newer one serves as far as it holds, unless an older one holds whole. */
    struct rig rig;
    open_at(&rig, "q");
    assert_non_null(live_of(&rig, A));
    assert_null(live_of(&rig, B));
    rig_close(&rig);
    assert_ok(hwpick_profile_merge("m", (const char *[]){"p", "q"}, 2));
    assert_int_equal(count_of(read_file("m"), "\n live "), 4);
    open_at(&rig, "m");
    assert_int_equal(live_of(&rig, A)->points.count, 2);
    assert_int_equal(live_of(&rig, B)->points.count, 2);
    rig_close(&rig);
}

static void workers_that_save_to_one_file_lose_no_calls_and_count_none_twice(void **state)
{
    (void)state;
    run_once("p", (struct learnt){.first = 1, .count = 2, .time_ps = 1000});
    struct rig one, two;
    open_at(&one, "p");
    open_at(&two, "p");
    save_learnt(&one, (struct learnt){.first = 1, .count = 4, .time_ps = 2000});
    assert_stored("p", 4, 60);
    save_learnt(&two, (struct learnt){.first = 4, .count = 3, .time_ps = 3000});
    assert_stored("p", 6, 90);
    assert_contains(read_file("p"), "  at 3 2000 0 8 10 0\n  at 4 3000 0 8 10 0\n");
    assert_int_equal(count_of(read_file("p"), " 777\n"), 0);

    const char *before = read_file("p");
    assert_ok(hwpick_profile_save(one.context, NULL));
    assert_string_equal(read_file("p"), before);
    save_learnt(&one, (struct learnt){.first = 1, .count = 4, .time_ps = 5000});
    assert_stored("p", 6, 130);
    assert_contains(read_file("p"), "  at 4 5000 0 8 10 0\n  at 5 3000 0 8 10 0\n");
    rig_close(&one);
    rig_close(&two);
}

/* b is four times as fast, but the hint is a. */
static void serve_calls(struct rig *rig, uint64_t size)
{
    for (int i = 0; i < 2000; i++) {
        struct hwpick_call call;
        rig->now_ns += hwpick_begin(rig->op, &size, 1, NULL, &call) == B ? 250000 : 1000000;
        hwpick_end(&call);
    }
    assert_ok(hwpick_profile_save(rig->context, NULL));
}

static void workers_that_really_learn_leave_all_their_routes_and_calls(void **state)
{
    (void)state;
    enum { WORKERS = 3 };
    uint64_t timed_calls = 0;
    for (unsigned generation = 0; generation < 2; generation++) {
        struct rig workers[WORKERS];
        for (size_t i = 0; i < WORKERS; i++) {
            open_at(&workers[i], "p");
            assert_ok(hwpick_set_learning(workers[i].context, HWPICK_LEARN_IN_END));
        }
        for (size_t turn = 0; turn < 3 * WORKERS; turn++) {
            serve_calls(&workers[turn % WORKERS], UINT64_C(16) << 10 * (turn % WORKERS));
            if (turn % 2)
                assert_ok(hwpick_profile_load(workers[turn % WORKERS].context, NULL));
        }
        for (size_t i = 0; i < WORKERS; i++) {
            struct hwpick_live_totals totals = {.struct_size = sizeof totals};
            assert_ok(hwpick_op_live_totals(workers[i].op, &totals));
            timed_calls += totals.timed_calls;
            rig_close(&workers[i]);
        }
    }
    struct rig rig;
    open_at(&rig, "p");
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(hwpick_pick(rig.op, UINT64_C(16) << 10 * i), B);
    assert_int_equal(live_of(&rig, A)->tally.timed_calls + live_of(&rig, B)->tally.timed_calls,
                     timed_calls);
    assert_false(hwpick__store_has_unsaved_tree(&rig.op->router->store, &rig.op->declaration));
    rig_close(&rig);
}

static void a_run_replaces_what_it_continues_and_its_tally_stays_small(void **state)
{
    (void)state;
    enum { RUNS = HWPICK__RUNS_TOLD_APART + 3 };
    for (uint64_t run = 1; run <= RUNS; run++)
        run_once("p", (struct learnt){.first = run, .count = 1, .time_ps = 1000});
    assert_stored("p", 1, 10 * RUNS);
    assert_int_equal(count_of(read_file("p"), "\n  run "), 2 * HWPICK__RUNS_TOLD_APART);
    assert_contains(read_file("p"), " 777\n");
}

static void a_merge_is_the_same_in_any_order_and_keeps_the_heaviest_calls(void **state)
{
    (void)state;
    run_once("x", (struct learnt){.first = 1, .count = 600, .time_ps = 3000});
    run_once("y", (struct learnt){.first = 501, .count = 600, .time_ps = 1000});
    run_once("z", (struct learnt){.first = 1001, .count = 300, .time_ps = 2000});
    assert_ok(hwpick_profile_merge("m", (const char *[]){"x", "y", "z"}, 3));
    assert_stored("m", HWPICK__MOST_SAVED_CALLS, 15000);
    const char *merged = read_file("m");
    assert_int_equal(count_of(merged, " 3000 0 8 10 0\n"), 500);
    assert_int_equal(count_of(merged, " 2000 0 8 10 0\n"), 300);

    assert_ok(hwpick_profile_merge("n", (const char *[]){"z", "x", "y", "x"}, 4));
    assert_string_equal(read_file("n"), merged);
    assert_ok(hwpick_profile_merge("m", (const char *[]){"m", "y"}, 2));
    assert_string_equal(read_file("m"), merged);
    for (const char *name = "z\0x\0y\0"; *name; name += 2)
        assert_ok(hwpick_profile_merge("staged", &name, 1));
    assert_stored("staged", HWPICK__MOST_SAVED_CALLS, 15000);
}

static void sections_pasted_together_read_as_their_merge(void **state)
{
    (void)state;
    run_once("x", (struct learnt){.first = 1, .count = 2, .time_ps = 3000});
    run_once("y", (struct learnt){.first = 2, .count = 2, .time_ps = 1000});
    write_file("p", replaced(read_file("x"), "\nend\n", strstr(read_file("y"), "\nmachine ")));
    struct rig rig;
    open_at(&rig, "p");
    assert_int_equal(live_of(&rig, B)->points.count, 3);
    assert_int_equal(live_of(&rig, B)->tally.calls, 40);
    rig_close(&rig);
}

static void the_index_lists_live_series_beside_the_others(void **state)
{
    (void)state;
    struct rig rig;
    open_at(&rig, "p");
    rig_import(&rig, 64, 1 << A);
    save_learnt(&rig, (struct learnt){.first = 5, .count = 3, .time_ps = 2000});
    rig_close(&rig);
    const struct hwpick_profile_index *index;
    assert_ok(hwpick_profile_index_create(&index, "p"));
    assert_int_equal(index->entry_count, 1);
    const struct hwpick_profile_entry *entry = index->entries[0];
    assert_int_equal(entry->series_count, 1);
    assert_false(entry->series[0]->live);
    assert_int_equal(entry->live_count, 2);
    assert_true(entry->live[B]->live);
    assert_int_equal(entry->live[B]->calls, 30);
    assert_int_equal(entry->live[B]->points[2]->calls, 10);
    const struct hwpick_routes *routes;
    assert_ok(hwpick_profile_routes_create(index, entry, HWPICK_CORE_AUTO, 0, &routes));
    assert_true(routes->routes[0]->live);
    assert_int_equal(routes->routes[0]->variant, B);
    assert_int_equal(routes->routes[0]->max[0], 777);
    hwpick_routes_destroy(routes);
    hwpick_profile_index_destroy(index);
}

static void misplaced_live_records_are_damage(void **state)
{
    (void)state;
    run_once("p", (struct learnt){.first = 5, .count = 1, .time_ps = 2000});
    const char *const edits[][3] = {
        {" live=1", "", "'live' belongs to an 'op' with live=1"},
        {" live=1", " live=2", "live is 1"},
        {"\n live a", "\n series a", "'series' belongs to an 'op' without live=1"},
        {" 8 10 2\n", " 8\n", "'at' has 4 numbers, not 6"},
        {" 8 10 2\n", " 8 10 65536\n", "16 bits of marks"},
        {"\n  at 5 8000", "\n  run 0 1 1 1 1 1 1\n  at 5 8000", "runs are out of order"},
        {"\n  at 5 8000", "\n  run 0 1\n  at 5 8000", "'run' has 7 numbers"},
    };
    for (size_t i = 0; i < sizeof edits / sizeof *edits; i++)
        assert_fails(parse_profile(replaced(read_file("p"), edits[i][0], edits[i][1])),
                     HWPICK_ERR_DAMAGED, edits[i][2]);
}

static hwpick_status learn_and_unite(void *text)
{
    FILE *file = fopen("p", "wb");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
    struct rig rig = {0};
    hwpick_status status =
        rig_try_open(&rig, *HWPICK_PARAMS(.app = "rig", .profile_path = "none"), SUM);
    if (status == HWPICK_OK)
        status = store_learnt(&rig, (struct learnt){.first = 2, .count = 2, .time_ps = 2000});
    if (status == HWPICK_OK)
        status = hwpick_profile_save(rig.context, "p");
    rig_close(&rig);
    return status;
}

static void running_out_of_memory_is_a_status(void **state)
{
    (void)state;
    run_once("p", (struct learnt){.first = 1, .count = 2, .time_ps = 1000});
    heap_fail_thinly(learn_and_unite, (void *)read_file("p"));
    assert_stored("p", 3, 40);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_summary_and_its_tree_come_back_and_count_as_no_timings),
        scratch_test(an_empty_tree_is_stored_and_comes_back_empty),
        scratch_test(rebuilds_that_only_learn_keep_the_calibration_and_a_bounded_file),
        scratch_test(a_start_reads_its_own_builds_summary_and_the_latest_and_no_other),
        scratch_test(shipped_summaries_serve_until_the_file_has_one),
        scratch_test(summaries_of_other_conditions_stay_apart_and_are_never_mixed),
        scratch_test(workers_that_save_to_one_file_lose_no_calls_and_count_none_twice),
        scratch_test(workers_that_really_learn_leave_all_their_routes_and_calls),
        scratch_test(a_run_replaces_what_it_continues_and_its_tally_stays_small),
        scratch_test(a_merge_is_the_same_in_any_order_and_keeps_the_heaviest_calls),
        scratch_test(sections_pasted_together_read_as_their_merge),
        scratch_test(the_index_lists_live_series_beside_the_others),
        scratch_test(misplaced_live_records_are_damage),
        scratch_test(running_out_of_memory_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
