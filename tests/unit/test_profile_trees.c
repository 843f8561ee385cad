/* Which stored tree serves, where a grown one is kept, and what a start passes over. */
#include "support/heap.h"
#include "support/profiles.h"

#include "context/context.h"
#include "profile/fetch.h"
#include "profile/load.h"
#include "stats/random.h"

#include <stdio.h>
#include <unistd.h>

enum { SMALL = 20, MIDDLE = 2000, LARGE = 1 << 20 };

static const struct hwpick_variant ways[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};

#define SUM_OP(...) HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(ways), __VA_ARGS__)
#define PLAIN_SUM SUM_OP(.version = 0)

struct program {
    hwpick_context *context;
    hwpick_op *op;
};

/* With a hint, so that the rules pick "a" everywhere. */
static hwpick_status create_op(struct program *program, const struct hwpick_op_params *params)
{
    struct hwpick_op_params hinted = *params;
    hinted.hint = "a";
    hwpick_op_destroy(program->op);
    return hwpick_op_create(program->context, &program->op, &hinted);
}

static hwpick_status try_start(struct program *program, struct hwpick_params open,
                               const struct hwpick_op_params *params)
{
    open.struct_size = sizeof open;
    open.profile_path = open.profile_path ? open.profile_path : "p";
    program->op = NULL;
    hwpick_status status = hwpick_open(&program->context, &open);
    return status == HWPICK_OK && params ? create_op(program, params) : status;
}

static struct program start_with(struct hwpick_params open, const struct hwpick_op_params *params)
{
    struct program program = {0};
    assert_ok(try_start(&program, open, params));
    return program;
}

static struct program start(const struct hwpick_op_params *params)
{
    return start_with((struct hwpick_params){.app = "app"}, params);
}

static void save_and_close(struct program program)
{
    assert_ok(hwpick_profile_save(program.context, NULL));
    hwpick_close(program.context);
}

static bool has_grown(struct program program)
{
    return hwpick__store_has_unsaved_tree(&program.context->router.store, &program.op->declaration);
}

/* "a" wins at SMALL, "b" at MIDDLE and "c" at LARGE. */
static double sum_ns(uint64_t variant, uint64_t n)
{
    return (double[]){1, 100, 5000}[variant] + (double)n / (1 << 2 * variant);
}

/* `variants` is a mask. */
static void import_sums(hwpick_op *op, unsigned variants, size_t sizes, double setup_ns)
{
    struct hwpick_timing *timings = calloc(3 * sizes, sizeof *timings);
    assert_non_null(timings);
    size_t count = 0;
    for (unsigned variant = 0; variant < 3; variant++) {
        for (uint64_t i = 0; variants >> variant & 1 && i < sizes; i++) {
            uint64_t n = i + hwpick__size_at(21.0 * (double)i / (double)sizes);
            double ns = sum_ns(variant, n);
            timings[count++] = (struct hwpick_timing){{n}, ns, variant ? setup_ns : 0, variant};
        }
    }
    assert_ok(hwpick_op_import(op, timings, count, sizeof *timings));
    free(timings);
}

static const char *save_sums(struct hwpick_params open, const struct hwpick_op_params *params,
                             size_t sizes)
{
    struct program program = start_with(open, params);
    import_sums(program.op, 7, sizes, 0);
    save_and_close(program);
    return read_file("p");
}

static const char *save_few_sums(void)
{
    return save_sums((struct hwpick_params){.app = "app"}, PLAIN_SUM, 22);
}

static const char *save_many_sums(void)
{
    return save_sums((struct hwpick_params){.app = "app"}, PLAIN_SUM, 2500);
}

static void assert_picks(struct program program, const char *expected)
{
    static const uint64_t sizes[] = {SMALL, MIDDLE, LARGE};
    char picks[4] = "";
    for (size_t i = 0; i < 3; i++)
        picks[i] = hwpick_op_variant_name(program.op, hwpick_pick(program.op, sizes[i]))[0];
    assert_string_equal(picks, expected);
}

static void assert_start(struct program program, const char *picks, bool grows)
{
    assert_picks(program, picks);
    assert_int_equal(has_grown(program), grows);
    hwpick_close(program.context);
}

static const char *without_trees(const char *text)
{
    struct hwpick__buffer kept = {0};
    bool in_tree = false;
    for (struct hwpick__span rest = hwpick__span_of(text), line;
         hwpick__span_next(&rest, '\n', &line);) {
        in_tree = hwpick__span_starts_nocase(line, in_tree ? "  " : " tree ") ||
                  hwpick__span_starts_nocase(line, " tree ");
        if (!in_tree)
            hwpick__buffer_printf(&kept, "%.*s\n", (int)line.len, line.at);
    }
    return keep_text(&kept);
}

/* Puts in place of the one tree one that no timings would give: `leaves` leaves that all rank "c",
 * "b", "a". With a thousand it is bulky. */
static const char *with_odd_tree(const char *text, unsigned leaves)
{
    const char *tree = strstr(text, " tree ");
    assert_non_null(tree);
    const char *fields = strstr(tree, " updated_us");
    const char *order = strstr(tree, "  order");
    assert_true(fields && order);
    const char *after = order;
    while (after[0] == ' ' && after[1] == ' ')
        after = strchr(after, '\n') + 1;
    struct hwpick__buffer out = {0};
    hwpick__buffer_printf(&out, "%.*s tree leaves=%u ranks=%u%.*s  order 020100\n",
                          (int)(tree - text), text, leaves, 3 * leaves + 3, (int)(order - fields),
                          fields);
    for (unsigned leaf = 0; leaf < leaves; leaf++) {
        for (unsigned width = leaf ? (leaf & (0u - leaf)) : leaves; width > 1; width /= 2)
            hwpick__buffer_printf(&out, "  upto 0 %u\n", leaf + width / 2 - 1);
        hwpick__buffer_puts(&out, "  pick 020100\n");
    }
    hwpick__buffer_puts(&out, after);
    return rewritten(keep_text(&out));
}

static const char *merge_in_place(void)
{
    assert_ok(hwpick_profile_merge("p", (const char *[]){"p"}, 1));
    return read_file("p");
}

/* Trees */

static void a_start_routes_by_the_stored_tree_whichever_of_its_series_hold(void **state)
{
    (void)state;
    write_file("p", with_odd_tree(save_few_sums(), 1));
    assert_start(start(PLAIN_SUM), "ccc", false);

    struct hwpick_variant changed[] = {ways[0], ways[2], {.name = "new"}, ways[1]};
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(changed));
    assert_start(start(params), "ccc", false);
    changed[1].version = 1;
    assert_start(start(params), "bbb", false);
    changed[1] = (struct hwpick_variant){.name = "c", .needs = "cpu.threads == 0"};
    assert_start(start(params), "bbb", false);

    struct program program = start(SUM_OP(.expected_calls = 5));
    assert_ok(hwpick_op_reject(program.op, 2, "wrong"));
    assert_start(program, "bbb", false);
}

static void a_tree_does_not_serve_other_timings_or_another_validity(void **state)
{
    (void)state;
    const char *odd = with_odd_tree(save_few_sums(), 1);
    write_file("p", replaced(odd, "  at 1 2000 0 1", "  at 1 2001 0 1"));
    assert_start(start(PLAIN_SUM), "abc", true);
    assert_int_equal(count_of(merge_in_place(), " tree "), 1);
    assert_start(start(PLAIN_SUM), "abc", false);

    write_file("p", odd);
    struct hwpick_variant limited[] = {ways[0], ways[1], {.name = "c", .valid = "n > 1"}};
    const struct hwpick_op_params *params =
        HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(limited));
    assert_start(start(params), "abc", true);
    save_and_close(start(params));
    assert_start(start(params), "abc", false);
    assert_start(start(PLAIN_SUM), "ccc", false);
}

static void the_tree_of_just_these_series_comes_before_one_of_more(void **state)
{
    (void)state;
    struct program program = start(PLAIN_SUM);
    import_sums(program.op, 3, 22, 0);
    save_and_close(program);
    const char *exact = read_file("p");
    program = start(PLAIN_SUM);
    import_sums(program.op, 4, 22, 0);
    save_and_close(program);
    write_file("p", without_trees(read_file("p")));
    save_and_close(start(PLAIN_SUM));
    write_file("p", with_odd_tree(read_file("p"), 1));
    const struct hwpick_op_params *two =
        HWPICK_OP(.name = "sum", .dims = "n", .variants = ways, .variant_count = 2,
                  .variant_size = sizeof *ways);
    assert_start(start(two), "bbb", false);
    write_file("exact", exact);
    assert_ok(hwpick_profile_merge("p", (const char *[]){"exact"}, 1));
    assert_start(start(two), "abb", false);
    assert_start(start(PLAIN_SUM), "ccc", false);
}

static void a_set_up_cost_gives_a_tree_for_each_count_of_calls_up_to_a_limit(void **state)
{
    (void)state;
    struct program program = start(SUM_OP(.expected_calls = 1));
    import_sums(program.op, 7, 22, 1e8);
    for (uint64_t calls = 1000000000; calls < 1000000020; calls++)
        assert_ok(hwpick_op_expect_calls(program.op, calls));
    assert_ok(hwpick_op_expect_calls(program.op, 2));
    size_t held = 0;
    for (const struct hwpick__stored_tree *tree = program.context->router.store.grown->trees; tree;
         tree = tree->next)
        held++;
    assert_int_equal(held, HWPICK__MAX_STORED_TREES);
    save_and_close(program);
    assert_int_equal(count_of(read_file("p"), " tree "), HWPICK__MAX_STORED_TREES);
    assert_start(start(SUM_OP(.expected_calls = 2)), "aaa", false);
    assert_start(start(SUM_OP(.expected_calls = 1000000019)), "abc", false);
    assert_start(start(SUM_OP(.expected_calls = 3)), "aaa", true);
}

static void new_timings_take_the_old_trees_with_them(void **state)
{
    (void)state;
    save_few_sums();
    struct program program = start(PLAIN_SUM);
    for (size_t sizes = 23; sizes < 26; sizes++)
        import_sums(program.op, 2, sizes, 0);
    assert_null(program.context->router.store.grown->trees->next);
    /* Timings that are the same but for their date are new too. */
    import_sums(program.op, 2, 25, 0);
    save_and_close(program);
    assert_int_equal(count_of(read_file("p"), " tree "), 1);
    assert_start(start(PLAIN_SUM), "abc", false);
}

static void version_1_gets_its_trees_from_a_save_or_a_merge(void **state)
{
    (void)state;
    const char *old =
        replaced(without_trees(without_seals(save_few_sums())), "profile 2", "profile 1");
    write_file("p", old);
    assert_start(start(PLAIN_SUM), "abc", true);
    assert_string_equal(read_file("p"), old);
    struct program program = start(PLAIN_SUM);
    assert_ok(hwpick_profile_save(program.context, NULL));
    assert_start(program, "abc", false);
    assert_start(start(PLAIN_SUM), "abc", false);
    assert_string_equal(without_trees(without_seals(read_file("p"))),
                        replaced(old, "profile 1", "profile 2"));

    write_file("p", old);
    merge_in_place();
    assert_start(start(PLAIN_SUM), "abc", false);
}

static int report_sum(struct hwpick_trial *trial)
{
    ++*(unsigned *)trial->user;
    trial->time_ns = sum_ns(trial->variant, trial->sizes[0]);
    trial->result = 1;
    return 0;
}

/* Returns how many calls it made. */
static unsigned calibrate_at_start(struct program program)
{
    unsigned calls = 0;
    assert_ok(hwpick_calibrate_if_needed(
        program.op, HWPICK_WORKLOAD(.max = {LARGE}, .run = report_sum, .user = &calls), 0));
    assert_start(program, "abc", false);
    return calls;
}

static void a_start_up_calibration_saves_a_missing_tree_and_measures_nothing(void **state)
{
    (void)state;
    struct hwpick_params open = {.app = "app", .lock_path = "lock"};
    struct program early = start_with(open, PLAIN_SUM);
    assert_true(calibrate_at_start(start_with(open, PLAIN_SUM)) > 0);
    assert_int_equal(calibrate_at_start(early), 0);

    write_file("p", replaced(without_trees(read_file("p")), "profile 2", "profile 1"));
    assert_int_equal(calibrate_at_start(start_with(open, PLAIN_SUM)), 0);
    assert_start(start(PLAIN_SUM), "abc", false);
    /* A save would drop the comment. */
    write_file("p", replaced(read_file("p"), "\nend", "\n# untouched\nend"));
    assert_int_equal(calibrate_at_start(start_with(open, PLAIN_SUM)), 0);
    assert_contains(read_file("p"), "# untouched");
}

static void a_merge_grows_a_tree_for_each_set_of_conditions(void **state)
{
    (void)state;
    static const char text[] = "hwpick-profile 1\nmachine m\nop sum dims=n\n"
                               " variant a\n variant b valid=\"n > 0\"\n"
                               " series a\n  fact core.in_order value=0\n  at 1 100 0 1\n"
                               " series a\n  fact core.in_order value=1\n  at 1 300 0 1\n"
                               " series b\n  fact core.in_order value=0\n  at 1 200 0 1\n"
                               " series b\n  fact core.in_order value=1\n  at 1 201 0 1\n"
                               " series b version=9\n  at 1 1 0 1\nend\n";
    write_file("p", text);
    const char *grown = merge_in_place();
    assert_int_equal(count_of(grown, " tree "), 2);
    assert_int_equal(count_of(grown, "  pick 0001\n"), 1);
    assert_int_equal(count_of(grown, "  pick 0100\n"), 1);
    write_file("p", replaced(text, "n > 0", "n > cpu.threads"));
    assert_int_equal(count_of(merge_in_place(), " tree "), 0);
}

static void an_entry_for_any_app_and_any_size_serves_one_size_alone(void **state)
{
    (void)state;
    save_sums((struct hwpick_params){0},
              HWPICK_OP(.name = "sum", .dims = "size", HWPICK_VARIANTS(ways)), 22);
    assert_start(start(PLAIN_SUM), "abc", false);
    assert_start(start(HWPICK_OP(.name = "sum", .dims = "n:real", HWPICK_VARIANTS(ways))), "aaa",
                 false);

    struct program program = start(PLAIN_SUM);
    import_sums(program.op, 4, 23, 0);
    save_and_close(program);
    assert_int_equal(count_of(read_file("p"), "elsewhere=1"), 2);
    merge_in_place();
    assert_start(start(PLAIN_SUM), "abc", false);
}

static void shipped_and_borrowed_timings_bring_their_trees_and_are_not_saved(void **state)
{
    (void)state;
    const char *odd = with_odd_tree(save_few_sums(), 1);
    remove("p");
    struct hwpick_params open = {.app = "app", .profile_text = odd};
    assert_start(start_with(open, PLAIN_SUM), "ccc", false);
    open.profile_text = without_trees(odd);
    save_and_close(start_with(open, PLAIN_SUM));
    assert_int_equal(count_of(read_file("p"), "op sum"), 0);

    struct program program = start_with(open, PLAIN_SUM);
    char machine[HWPICK_MAX_NAME_BYTES + 1], kin[sizeof machine + 8];
    snprintf(machine, sizeof machine, "%s", hwpick_profile_machine(program.context));
    snprintf(kin, sizeof kin, "%s-kin", machine);
    assert_start(program, "abc", false);
    write_file("p", replaced(odd, machine, kin));
    open = (struct hwpick_params){.app = "app", .flags = HWPICK_OPEN_NEAREST_MACHINE};
    assert_start(start_with(open, PLAIN_SUM), strstr(machine, "unknown") == machine ? "aaa" : "ccc",
                 false);
}

enum { FORK_CALLS = 200 };

/* Timings whose winner one test of this kind decides. */
static void time_for_fork(struct hwpick_timing *timings, unsigned kind)
{
    uint64_t dice = 1;
    for (size_t i = 0; i < FORK_CALLS; i++) {
        uint64_t m = 8 + hwpick__random(&dice) % 64 * 8, n = 1 + hwpick__random(&dice) % 500;
        double share = (double)n / 250 - 1;
        m = kind == HWPICK__FORK_AT_MOST ? hwpick_real(share)
            : kind == HWPICK__FORK_AMONG ? i % 3
                                         : m;
        const double costs[] = {[HWPICK__FORK_AT_MOST] = 1.3 + share,
                                [HWPICK__FORK_ALIGNED] = m % 16 ? 2 : 0.5,
                                [HWPICK__FORK_AMONG] = m == 1 ? 2 : 0.5,
                                [HWPICK__FORK_PRODUCT] = (double)(m * n) / 40000,
                                [HWPICK__FORK_RATIO] = (double)m / (double)n};
        uint64_t third = kind >= HWPICK__FORK_PRODUCT ? 1 + i % 2 : 0;
        n = kind == HWPICK__FORK_AT_MOST ? 0 : n;
        timings[2 * i] = (struct hwpick_timing){{m, n, third}, 1000, 0, 0};
        timings[2 * i + 1] = (struct hwpick_timing){{m, n, third}, 1000 * costs[kind], 0, 1};
    }
}

static void each_kind_of_fork_that_a_model_grows_survives_a_save(void **state)
{
    (void)state;
    for (unsigned kind = HWPICK__FORK_AT_MOST; kind < HWPICK__FORK_KINDS; kind++) {
        static struct hwpick_timing timings[2 * FORK_CALLS];
        time_for_fork(timings, kind);
        const char *dims = kind == HWPICK__FORK_AT_MOST ? "share:real, n, k"
                           : kind == HWPICK__FORK_AMONG ? "type:{x,y,z}, n, k"
                                                        : "m, n, k";
        const struct hwpick_op_params *params =
            HWPICK_OP(.name = "mix", .dims = dims, HWPICK_VARIANTS(ways));
        remove("p");
        struct program first = start(params);
        assert_ok(hwpick_op_import(first.op, timings, HWPICK__COUNT(timings), sizeof *timings));
        assert_ok(hwpick_profile_save(first.context, NULL));
        assert_contains(strstr(read_file("p"), " tree "), hwpick__fork_keywords[kind]);
        struct program second = start(params);
        assert_false(has_grown(second));
        for (size_t i = 0; i < HWPICK__COUNT(timings); i++)
            assert_int_equal(hwpick_pick_n(second.op, timings[i].sizes, 3),
                             hwpick_pick_n(first.op, timings[i].sizes, 3));
        hwpick_close(first.context);
        hwpick_close(second.context);
    }
}

/* What a start passes over */

static bool holds_points(const struct hwpick__entry *list)
{
    return list->series->points.bytes != NULL;
}

/* An operation that comes first takes so much of an open's allowance that the tree of "sum" waits.
 */
static const char *with_deferred_tree(void)
{
    const char *text = without_seals(with_odd_tree(save_many_sums(), HWPICK__MAX_LEAVES));
    const char *op = strstr(text, "\nop sum"), *end = strstr(text, "\nend");
    assert_true(op && end);
    struct hwpick__buffer out = {0};
    hwpick__buffer_printf(&out, "%.*s\nop big%s", (int)(end - text), text, op + strlen("\nop sum"));
    return rewritten(keep_text(&out));
}

static const struct hwpick_variant all_valid[] = {
    {.name = "a"}, {.name = "b", .valid = "n >= 0"}, {.name = "c"}};
/* No stored tree serves it. */
#define REFITTED_SUM HWPICK_OP(.name = "sum", .dims = "n", HWPICK_VARIANTS(all_valid))

static void a_start_reads_bulky_points_and_forks_only_when_it_needs_them(void **state)
{
    (void)state;
    write_file("p", with_deferred_tree());
    struct program program = start(NULL);
    const struct hwpick__entry *first = program.context->router.store.loaded, *entry = first->next;
    assert_non_null(first->trees->tree.forks);
    assert_false(holds_points(entry));
    assert_int_equal(entry->series->points.count, 2500);
    assert_null(entry->trees->tree.forks);

    /* Another writer moves them. */
    save_sums((struct hwpick_params){.app = "app"},
              HWPICK_OP(.name = "add", .dims = "n", HWPICK_VARIANTS(ways)), 22);
    assert_ok(create_op(&program, PLAIN_SUM));
    assert_picks(program, "ccc");
    assert_false(holds_points(entry));
    assert_ok(create_op(&program, REFITTED_SUM));
    assert_true(holds_points(entry));
    assert_start(program, "abc", true);
}

static void a_tree_within_the_allowance_needs_no_file_after_the_open(void **state)
{
    (void)state;
    write_file("p", with_odd_tree(save_many_sums(), HWPICK__MAX_LEAVES));
    struct program program = start(NULL);
    remove("p");
    assert_ok(create_op(&program, PLAIN_SUM));
    assert_start(program, "ccc", false);
}

static void a_relative_path_names_one_file_wherever_the_program_goes(void **state)
{
    (void)state;
    write_file("p", with_deferred_tree());
    struct program program = start(NULL);
    assert_ok(hwpick__file_make_parents("away/p"));
    assert_int_equal(chdir("away"), 0);
    assert_ok(create_op(&program, PLAIN_SUM));
    assert_picks(program, "ccc");
    assert_ok(create_op(&program, REFITTED_SUM));
    assert_picks(program, "abc");
    assert_string_equal(hwpick_profile_path(program.context), "p");
    save_and_close(program);
    assert_int_not_equal(remove("p"), 0);
    assert_int_equal(chdir(".."), 0);
    assert_start(start(REFITTED_SUM), "abc", false);
}

static hwpick_status open_with_text(void *params)
{
    hwpick_context *context;
    hwpick_status status = hwpick_open(&context, params);
    hwpick_close(context);
    return status;
}

static void text_is_passed_over_too_and_copied_unless_it_is_kept(void **state)
{
    (void)state;
    const char *own = with_odd_tree(save_many_sums(), 1024);
    remove("p");
    const char *texts[] = {own, rewritten(replaced(without_seals(own), "\nop sum", "-kin\nop sum")),
                           replaced(own, "\nmachine ", "\nmachine zz\nmachine zzz\nmachine ")};
    for (size_t i = 0; i < 2 * HWPICK__COUNT(texts); i++) {
        bool kept = i % 2;
        char *text = hwpick__strdup(texts[i / 2]);
        assert_non_null(text);
        struct hwpick_params *open =
            HWPICK_PARAMS(.app = "app", .profile_text = text,
                          .flags = HWPICK_OPEN_NEAREST_MACHINE |
                                   (kept ? HWPICK_OPEN_KEEP_PROFILE_TEXT : 0));
        heap_fail_each(open_with_text, open);
        struct program program = start_with(*open, NULL);
        const struct hwpick__store *store = &program.context->router.store;
        assert_false(holds_points(store->shipped ? store->shipped : store->lenders));
        assert_int_equal(store->text.at == text, kept);
        memset(text, 0, kept ? 0 : strlen(text));
        assert_ok(create_op(&program, PLAIN_SUM));
        assert_picks(program, "ccc");
        assert_ok(create_op(&program, REFITTED_SUM));
        assert_start(program, "abc", false);
        free(text);
    }
}

static void timings_that_the_file_has_lost_are_a_miss_or_give_way_to_its_new_ones(void **state)
{
    (void)state;
    const char *saved = with_deferred_tree();
    const char *afterwards[] = {"", "nonsense", save_few_sums()};
    for (size_t i = 0; i < HWPICK__COUNT(afterwards); i++) {
        write_file("p", saved);
        struct program program = start(NULL);
        write_file("p", afterwards[i]);
        assert_ok(create_op(&program, PLAIN_SUM));
        assert_picks(program, i < 2 ? "aaa" : "abc");
        write_file("p", saved);
        assert_ok(hwpick_profile_load(program.context, NULL));
        assert_picks(program, i < 2 ? "ccc" : "abc");
        hwpick_close(program.context);
    }
}

static void routes_outlive_their_file_and_can_still_be_explained(void **state)
{
    (void)state;
    save_many_sums();
    struct program program = start(PLAIN_SUM);
    remove("p");
    const struct hwpick_explanation *why;
    assert_ok(hwpick_explain(program.op, &why, (uint64_t[]){MIDDLE}, 1));
    assert_int_equal(why->variant, 1);
    hwpick_explanation_destroy(why);
    assert_ok(hwpick_op_disable(program.op, 2));
    assert_start(program, "abb", false);
}

static void a_bulky_file_that_was_edited_reads_rightly(void **state)
{
    (void)state;
    const char *saved = with_odd_tree(save_many_sums(), 1024);
    const char *const edits[][2] = {
        {"\n", "\r\n"},
        {"\n call 1 ", "\n# a note\n call 1 "},
        {" variant b", " variant b future=1"},
        {"# calls ", "# calls 1"},
        {"# forks ", "# forks 9999999999"},
        {"\nmachine ", "\nmachine zz\nop o\n variant a\n\nmachine "},
        {"# section ", "# section a 5\n# section "},
    };
    for (size_t i = 0; i < HWPICK__COUNT(edits); i++) {
        write_file("p", all_replaced(saved, edits[i][0], edits[i][1]));
        assert_start(start(PLAIN_SUM), "ccc", false);
        assert_start(start(REFITTED_SUM), "abc", true);
    }
    static const char *const new_points[][2] = {
        {"\n call 1 1:2000", "\n call 1 1:20001"},
        {"\n\nend", "\n call 99999999 1:9999999999\n\nend"}};
    for (size_t i = 0; i < HWPICK__COUNT(new_points); i++) {
        write_file("p", replaced(saved, new_points[i][0], new_points[i][1]));
        assert_start(start(PLAIN_SUM), "abc", true);
    }
}

static void a_load_checks_what_a_start_passes_over(void **state)
{
    (void)state;
    const char *damaged = replaced(save_many_sums(), "\n call 1 1:2000", "\n call 1 1:2x00");
    write_file("p", damaged);
    struct program program = start(PLAIN_SUM);
    assert_picks(program, "abc");
    assert_fails(hwpick_profile_load(program.context, NULL), HWPICK_ERR_DAMAGED, "'1:2x00' is not");
    assert_fails(hwpick_profile_save(program.context, NULL), HWPICK_ERR_DAMAGED, "left as it is");
    assert_string_equal(read_file("p"), damaged);
    hwpick_close(program.context);
}

static void each_machine_is_found_by_the_directory(void **state)
{
    (void)state;
    const char *saved = save_many_sums();
    const char *body = strstr(saved, "\nop sum");
    struct hwpick__buffer text = {0};
    hwpick__buffer_puts(&text, "hwpick-profile 2\n");
    for (int i = 1; i < 6; i += 2)
        hwpick__buffer_printf(&text, "machine m%d%.*s", i, (int)(strlen(body) - 4), body);
    hwpick__buffer_puts(&text, "end\n");
    /* A search through the calls would take this for a section. */
    const char *fleet =
        all_replaced(rewritten(keep_text(&text)), "\n call 1 1:2000", "\nmachine m9 000");
    for (int i = 0; i < 7; i++) {
        char machine[] = {'m', (char)('0' + i), '\0'};
        struct hwpick__profile profile;
        struct hwpick__profile_source source = hwpick__profile_in_memory(hwpick__span_of(fleet));
        assert_ok(hwpick__profile_load(
            &profile, &source, (struct hwpick__request){.machine = machine, .skips_calls = true}));
        assert_int_equal(profile.entries != NULL, i % 2);
        assert_string_equal(profile.skipped_machine, i % 2 ? "" : "m5");
        hwpick__entries_destroy(profile.entries);
    }
    struct hwpick__profile renamed;
    write_file("p", replaced(fleet, "\nmachine m3", "\nmachine m0"));
    assert_ok(hwpick__profile_load_from(
        &renamed, "p", (struct hwpick__request){.machine = "m0", .skips_calls = true}));
    assert_non_null(renamed.entries);
    hwpick__entries_destroy(renamed.entries);
}

/* Saving */

static const struct hwpick_op_params *named_sum(const char *name)
{
    static struct hwpick_op_params params;
    params = *HWPICK_OP(.name = name, .dims = "n", HWPICK_VARIANTS(ways));
    return &params;
}

static unsigned long allocations_to_save_among(unsigned others)
{
    remove("p");
    struct program program = start(NULL);
    unsigned long before = 0;
    for (unsigned i = 0; i <= others; i++) {
        char name[16];
        snprintf(name, sizeof name, "op%u", i);
        assert_ok(create_op(&program, named_sum(name)));
        import_sums(program.op, 7, 22, 0);
        before = heap_allocations();
        assert_ok(hwpick_profile_save(program.context, NULL));
    }
    unsigned long count = heap_allocations() - before;
    hwpick_close(program.context);
    assert_string_equal(read_file("p"), rewritten(read_file("p")));
    assert_int_equal(count_of(read_file("p"), " tree "), others + 1);
    return count;
}

static void a_save_reads_only_the_keys_of_operations_that_it_does_not_change(void **state)
{
    (void)state;
    assert_at_most(allocations_to_save_among(20) - allocations_to_save_among(0), 20 * 4.0);
}

static void one_operation_is_read_without_parsing_the_others(void **state)
{
    (void)state;
    static const char *const names[] = {"a b", "a\\b", "first", "second", "third"};
    for (size_t i = 0; i < HWPICK__COUNT(names); i++)
        save_sums((struct hwpick_params){.app = "app"}, named_sum(names[i]), 22);
    struct program program = start(NULL);
    const char *saved =
        replaced(read_file("p"), "op first app=app dims=n", "op first app=app dims=1");
    for (size_t i = 0; i < 2 * HWPICK__COUNT(names); i++) {
        write_file("p", i % 2 ? without_seals(saved) : saved);
        struct hwpick__request request = {.machine = hwpick_profile_machine(program.context),
                                          .op = names[i / 2]};
        struct hwpick__profile profile;
        assert_status(hwpick__profile_load_from(&profile, "p", request),
                      i / 2 == 2 ? HWPICK_ERR_DAMAGED : HWPICK_OK);
        assert_true(i / 2 == 2 ||
                    (profile.entries && !profile.entries->next && profile.entries->trees &&
                     strcmp(profile.entries->declaration.name, names[i / 2]) == 0));
        hwpick__entries_destroy(profile.entries);
    }
    hwpick_close(program.context);
}

static void what_was_saved_is_saved_again_wherever_it_is_missing(void **state)
{
    (void)state;
    const char *older = save_few_sums();
    struct program program = start(PLAIN_SUM);
    import_sums(program.op, 7, 30, 0);
    assert_ok(hwpick_profile_save(program.context, NULL));
    const char *saved = read_file("p");
    assert_ok(hwpick_profile_save(program.context, "other"));
    assert_string_equal(read_file("other"), saved);
    write_file("p", older);
    assert_ok(hwpick_profile_save(program.context, NULL));
    assert_string_equal(read_file("p"), saved);
    hwpick_close(program.context);
}

static void what_was_saved_is_not_held_twice(void **state)
{
    (void)state;
    struct program program = start(PLAIN_SUM);
    import_sums(program.op, 7, 22, 0);
    assert_ok(hwpick_profile_save(program.context, NULL));
    assert_ok(hwpick_profile_load(program.context, NULL));
    assert_null(program.context->router.store.loaded);
    assert_start(program, "abc", false);
}

static void sealed_operations_may_be_added_to_repeated_or_moved_by_hand(void **state)
{
    (void)state;
    const char *saved = save_few_sums();
    const char *op = strstr(saved, "# seal");
    struct hwpick__buffer twice = {0};
    hwpick__buffer_printf(&twice, "%.*s%s", (int)strlen(saved) - 5, saved, op);
    const char *edits[] = {keep_text(&twice), replaced(saved, "\n\nend", "\n variant d\n\nend"),
                           replaced(saved, "\nmachine ", "\nmachine other-"),
                           replaced(saved, " series b", " series b future=1")};
    for (size_t i = 0; i < HWPICK__COUNT(edits); i++) {
        write_file("p", edits[i]);
        save_and_close(start(NULL));
        assert_string_equal(read_file("p"), rewritten(edits[i]));
    }
    assert_int_equal(count_of(save_many_sums(), "future=1"), 1);
}

static hwpick_status start_and_save(void *user)
{
    (void)user;
    struct program program = {0};
    hwpick_status status = try_start(&program, (struct hwpick_params){.app = "app"}, PLAIN_SUM);
    if (status == HWPICK_OK)
        status = hwpick__store_read_points(&program.context->router.store,
                                           program.context->router.store.loaded->series);
    if (status == HWPICK_OK)
        status = hwpick_op_reject(program.op, 1, "wrong");
    if (status == HWPICK_OK)
        status = hwpick_profile_save(program.context, NULL);
    hwpick_close(program.context);
    return status;
}

static void running_out_of_memory_anywhere_is_reported(void **state)
{
    (void)state;
    const char *few = save_few_sums();
    write_file("p", without_trees(few));
    heap_fail_each(start_and_save, NULL);
    assert_int_equal(count_of(read_file("p"), " tree "), 1);
    remove("p");
    write_file("p", with_odd_tree(save_many_sums(), 1024));
    heap_fail_each(start_and_save, NULL);
    assert_contains(read_file("p"), "rejected=wrong");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_start_routes_by_the_stored_tree_whichever_of_its_series_hold),
        scratch_test(a_tree_does_not_serve_other_timings_or_another_validity),
        scratch_test(the_tree_of_just_these_series_comes_before_one_of_more),
        scratch_test(a_set_up_cost_gives_a_tree_for_each_count_of_calls_up_to_a_limit),
        scratch_test(new_timings_take_the_old_trees_with_them),
        scratch_test(version_1_gets_its_trees_from_a_save_or_a_merge),
        scratch_test(a_start_up_calibration_saves_a_missing_tree_and_measures_nothing),
        scratch_test(a_merge_grows_a_tree_for_each_set_of_conditions),
        scratch_test(an_entry_for_any_app_and_any_size_serves_one_size_alone),
        scratch_test(shipped_and_borrowed_timings_bring_their_trees_and_are_not_saved),
        scratch_test(each_kind_of_fork_that_a_model_grows_survives_a_save),
        scratch_test(a_start_reads_bulky_points_and_forks_only_when_it_needs_them),
        scratch_test(a_tree_within_the_allowance_needs_no_file_after_the_open),
        scratch_test(a_relative_path_names_one_file_wherever_the_program_goes),
        scratch_test(text_is_passed_over_too_and_copied_unless_it_is_kept),
        scratch_test(timings_that_the_file_has_lost_are_a_miss_or_give_way_to_its_new_ones),
        scratch_test(routes_outlive_their_file_and_can_still_be_explained),
        scratch_test(a_bulky_file_that_was_edited_reads_rightly),
        scratch_test(a_load_checks_what_a_start_passes_over),
        scratch_test(each_machine_is_found_by_the_directory),
        scratch_test(a_save_reads_only_the_keys_of_operations_that_it_does_not_change),
        scratch_test(one_operation_is_read_without_parsing_the_others),
        scratch_test(what_was_saved_is_saved_again_wherever_it_is_missing),
        scratch_test(what_was_saved_is_not_held_twice),
        scratch_test(sealed_operations_may_be_added_to_repeated_or_moved_by_hand),
        scratch_test(running_out_of_memory_anywhere_is_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
