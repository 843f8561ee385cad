/* The text of version 2: trees, shared lines, and what a later version may add. */
#include "support/heap.h"
#include "support/profiles.h"

#include "profile/load.h"

#include <stdio.h>

/* Every kind of line that a small profile has. Later versions must go on reading this. The reals
 * are 0.5 and 2. */
static const char every_line[] = "hwpick-profile 2\n"
                                 "# at VALUE... PICOSECONDS SPREAD_PER_MILLE SAMPLES\n"
                                 "\n"
                                 "machine any\n"
                                 "kernel k defaults=\"t=1\" updated_us=3\n"
                                 " row \"t=2\" vendor=amd\n"
                                 " row \"t=2\" vendor=nvidia\n"
                                 "tuned k product=p values=\"t=4\"\n"
                                 "\n"
                                 "machine m\n"
                                 "device card api=cuda launch_ns=5\n"
                                 "op mul dims=m,n,type:{a,b,c},share:real updated_us=9\n"
                                 " variant plain\n"
                                 " variant wide valid=\"m % 16 == 0\"\n"
                                 " switch S on=wide\n"
                                 " series plain updated_us=9\n"
                                 "  fact cpu.threads value=2\n"
                                 "  mark short\n"
                                 "  at 16 1 2 13826050856027422720 100 5 3\n"
                                 " verdict wide updated_us=9\n"
                                 " tree leaves=6 ranks=11 expected_calls=7 updated_us=9\n"
                                 "  from plain series=1 elsewhere=1\n"
                                 "  from wide series=2 valid=\"m % 16 == 0\" elsewhere=1\n"
                                 "  order 0001\n"
                                 "  upto 3 13835058055282163712\n"
                                 "  aligned 0 15\n"
                                 "  pick 0100\n"
                                 "  pick 00\n"
                                 "  among 2 0 5\n"
                                 "  product 0 1 4096\n"
                                 "  pick -\n"
                                 "  pick 0001\n"
                                 "  ratio 1 0 13826050856027422720\n"
                                 "  pick 0100\n"
                                 "  pick 0001\n"
                                 "\n"
                                 "end\n";

static const char shared_lines[] = "hwpick-profile 2\nmachine m\nop sum dims=n\n"
                                   " variant a\n variant b\n"
                                   " series a column=1\n series b column=3\n"
                                   " call 1 1:100 3:200/5/3\n"
                                   " call 2\t2:7  3:300\n"
                                   "end\n";

static void every_kind_of_line_survives_however_an_editor_saves_it(void **state)
{
    (void)state;
    assert_string_equal(without_seals(rewritten(every_line)), every_line);
    assert_any_editor_may_save(every_line);
    assert_any_editor_may_save(shared_lines);
}

static void a_tree_is_read_as_it_is_written(void **state)
{
    (void)state;
    write_file("p", every_line);
    struct hwpick__profile profile;
    assert_ok(hwpick__profile_load_path(&profile, "p", "m"));
    const struct hwpick__tree *tree = &profile.entries->next->trees->tree;
    static const struct {
        uint64_t m, n, type;
        double share;
        size_t fork, rank_count;
    } calls[] = {{32, 1, 0, 2, 2, 2},  {33, 1, 0, 2, 3, 1},  {64, 64, 2, 3, 6, 0},
                 {64, 65, 0, 3, 7, 2}, {64, 32, 1, 3, 9, 2}, {64, 33, 1, 3, 10, 2}};
    for (size_t i = 0; i < HWPICK__COUNT(calls); i++) {
        const struct hwpick__fork *leaf = hwpick__tree_leaf(
            tree, (uint64_t[]){calls[i].m, calls[i].n, calls[i].type, hwpick_real(calls[i].share)});
        assert_int_equal(leaf - tree->forks, calls[i].fork);
        assert_int_equal(leaf->rank_count, calls[i].rank_count);
    }
    assert_memory_equal(tree->ranks, "\0\1\1\0\0\0\1\1\0\0\1", 11);
    hwpick__entries_destroy(profile.entries);
}

static void shared_lines_hold_the_same_points_as_plain_ones(void **state)
{
    (void)state;
    assert_contains(rewritten(shared_lines), " series a\n  at 1 100 0 1\n"
                                             " series b\n  at 1 200 5 3\n  at 2 300 0 1\n");
}

static void assert_each_is_damage(const char *text, const char *const (*cases)[3], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_fails(parse_profile(replaced(text, cases[i][0], cases[i][1])), HWPICK_ERR_DAMAGED,
                     cases[i][2]);
}

static void a_damaged_tree_or_timing_is_refused_by_name(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"upto 3 ", "upto 4 ", ":25: this 'upto' does not suit the dimensions"},
        {"upto 3 ", "upto 259 ", "does not suit"},
        {"upto 3 ", "upto 2 ", "does not suit"},
        {"upto 3 13835058055282163712", "upto 3 18446744073709551615", "does not suit"},
        {"aligned 0 15", "aligned 3 15", "does not suit"},
        {"aligned 0 15", "aligned 0 14", "does not suit"},
        {"aligned 0 15", "aligned 0", "does not suit"},
        {"among 2 0 5", "among 1 0 5", "does not suit"},
        {"among 2 0 5", "among 2 1 5", "does not suit"},
        {"among 2 0 5", "among 2 0 8", "does not suit"},
        {"product 0 1 4096", "product 0 2 4096", "does not suit"},
        {"product 0 1 4096", "product 0 1 9007199254740992", "does not suit"},
        {"ratio 1 0 1", "ratio 1 3 1", "does not suit"},
        {"ratio 1 0 13826050856027422720", "ratio 1 0 7", "does not suit"},
        {"pick 00\n", "pick 02\n", "the rank 02 is repeated, or has no 'from' line"},
        {"pick 0100", "pick 0101", "the rank 01 is repeated"},
        {"pick 00\n", "pick 001\n", "two hexadecimal digits"},
        {"pick 00\n", "pick\n", "two hexadecimal digits"},
        {"pick 00\n", "pick 0001\n", "more ranks than it says"},
        {"pick 00\n", "pick -\n", "fewer leaves or ranks"},
        {"  pick -\n", "", "fewer leaves or ranks"},
        {"  aligned 0 15\n", "", "goes on after its last leaf"},
        {"leaves=6", "leaves=5", "goes on after its last leaf"},
        {"leaves=6", "leaves=4097", "1 to 4096 leaves"},
        {"leaves=6 ", "", "1 to 4096 leaves"},
        {"ranks=11", "ranks=65537", "up to 65536 ranks"},
        {"  order 0001\n", "", "'upto' must follow an 'order' line"},
        {"  pick -\n", "  order 00\n", "one 'order'"},
        {"from wide", "from plain", "'from' lines are out of order"},
        {"  pick -\n", "  from z\n", "'from' lines are out of order"},
        {" switch S on=wide", " pick 00", "'pick' must follow a 'tree' line"},
        {"at 16 1 2 ", "at 16 1 3 ", "type is category 3, but has only 0 to 2"},
        {"2 13826050856027422720 100", "2 0 100", "share is NaN or infinite"},
        {"share:real", "share:float", "cannot be of the kind 'float'"},
        {"machine any", "stray 1\nmachine any", "unknown keyword 'stray'"},
        {" variant plain", " variant plain later=\"open", "a closing quote is missing"},
        {" variant plain", " variant plain later=\x01", "control character"},
        {"  mark short", "  later \x01", "control character"},
        {"\nend", "\nend here", "text after 'end'"},
    };
    assert_each_is_damage(every_line, cases, HWPICK__COUNT(cases));
    static const char *const shared_cases[][3] = {
        {"call 2\t", "call 1\t", "repeated or out of order"},
        {"call 2\t", "call ", "'2:7' is not a whole number"},
        {"1:100", "1:0", "out of range"},
        {"1:100", "3:100", "a column is repeated"},
        {"1:100", "0:100", "a column is repeated"},
        {"1:100", "1:100/5", "'1:100/5' is not COLUMN:TIME"},
        {"1:100", "1:18446744073709551616", "is not COLUMN:TIME"},
        {"column=3", "column=1", "columns must rise"},
        {"end", " series c column=4\nend", "come before any 'call'"},
        {"column=3\n", "column=3\n  at 1 1 0 1\n", "has no 'at' lines"},
    };
    assert_each_is_damage(shared_lines, shared_cases, HWPICK__COUNT(shared_cases));
}

static const char *tree_of_depth(unsigned depth)
{
    struct hwpick__buffer text = {0};
    hwpick__buffer_printf(&text,
                          "hwpick-profile 2\nmachine m\nop sum dims=n\n variant a\n"
                          " tree leaves=%u\n  from a\n  order -\n",
                          depth + 1);
    for (unsigned i = 0; i < depth; i++)
        hwpick__buffer_printf(&text, "  upto 0 %u\n  pick -\n", i);
    hwpick__buffer_puts(&text, "  pick -\nend\n");
    return keep_text(&text);
}

static void a_tree_has_a_limit_of_depth(void **state)
{
    (void)state;
    assert_ok(parse_profile(tree_of_depth(HWPICK__MAX_TREE_DEPTH)));
    assert_fails(parse_profile(tree_of_depth(HWPICK__MAX_TREE_DEPTH + 1)), HWPICK_ERR_DAMAGED,
                 "deeper than the limit of 64");
}

/* Each line gets fields of its own. */
static const char *with_later_fields(const char *text)
{
    struct hwpick__buffer out = {0};
    unsigned number = 0;
    for (struct hwpick__span rest = hwpick__span_of(text), line;
         hwpick__span_next(&rest, '\n', &line);) {
        hwpick__buffer_add(&out, line.at, line.len);
        if (line.len && line.at[0] != '#')
            hwpick__buffer_printf(&out, " future=%u later=\"a b\"", number++);
        hwpick__buffer_puts(&out, "\n");
    }
    return keep_text(&out);
}

static const char *merged(const char *first, const char *second)
{
    write_file("a", first);
    write_file("b", second);
    remove("out");
    assert_ok(hwpick_profile_merge("out", (const char *[]){"a", "b"}, 2));
    return read_file("out");
}

static void every_line_keeps_the_fields_of_a_later_version(void **state)
{
    (void)state;
    const char *later = with_later_fields(every_line);
    assert_string_equal(without_seals(rewritten(later)), later);
    assert_any_editor_may_save(later);
    assert_contains(rewritten(with_later_fields(shared_lines)),
                    " call 1 1:100 2:200/5/3 future=7 later=\"a b\"\n call 2 2:300 future=8");

    const char *newer = all_replaced(every_line, "updated_us=", "updated_us=1");
    assert_int_equal(count_of(merged(later, newer), "future="), count_of(later, "future="));
    const char *both = merged(later, replaced(newer, " variant plain", " variant plain future=0"));
    assert_contains(both, " variant plain future=0 later=\"a b\"\n");
}

static void a_fleets_index_keeps_them_too(void **state)
{
    (void)state;
    struct hwpick__buffer text = {0};
    hwpick__buffer_puts(&text, "hwpick-profile 2\nalike gone future=1\n");
    for (int i = 0; i < 13; i++)
        hwpick__buffer_printf(&text, "machine m%x\nop o\n variant a\n series a\n  at 1 0 1\n", i);
    hwpick__buffer_puts(&text, "end\n");
    assert_contains(rewritten(keep_text(&text)), " mb mc future=1\n");
}

static const char *with_later_records(const char *text)
{
    static const char *const additions[][2] = {
        {"machine m\n", "machine m\nrack 4\n op inner\n  at 1\n"},
        {"updated_us=9\n variant plain", "updated_us=9\n hunch plain\n  at 1 2\n variant plain"},
        {" series plain updated_us=9\n", " series plain updated_us=9\n  build 5\n  mark rushed\n"},
        {"value=2\n", "value=2\n   because x\n"},
        {"  from plain", "  score 1\n  from plain"},
        {" row \"t=2\" vendor=amd", " limit 3\n row \"t=2\" vendor=amd"},
    };
    for (size_t i = 0; i < HWPICK__COUNT(additions); i++)
        text = replaced(text, additions[i][0], additions[i][1]);
    return text;
}

static void the_records_of_a_later_version_are_kept_with_what_stands_under_them(void **state)
{
    (void)state;
    const char *later = with_later_records(every_line);
    assert_string_equal(without_seals(rewritten(later)), later);
    assert_string_equal(merged(later, every_line), merged(later, later));
    assert_contains(merged(later, replaced(later, "hunch plain", "hunch wide")),
                    " hunch plain\n  at 1 2\n hunch wide\n  at 1 2\n");
}

static void a_profile_cut_anywhere_is_damaged_and_no_byte_can_crash_the_reader(void **state)
{
    (void)state;
    assert_no_damage_crashes(with_later_records(every_line));
    assert_no_damage_crashes(with_later_fields(shared_lines));
}

static hwpick_status merge_with_itself(void *path)
{
    return hwpick_profile_merge(path, (const char *[]){path}, 1);
}

static void a_merge_that_runs_out_of_memory_loses_nothing(void **state)
{
    (void)state;
    const char *texts[] = {with_later_records(every_line), with_later_fields(every_line),
                           with_later_fields(shared_lines)};
    for (size_t i = 0; i < HWPICK__COUNT(texts); i++) {
        write_file("p", texts[i]);
        heap_fail_each(merge_with_itself, "p");
        assert_string_equal(read_file("p"), merged(texts[i], texts[i]));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_kind_of_line_survives_however_an_editor_saves_it),
        scratch_test(a_tree_is_read_as_it_is_written),
        scratch_test(shared_lines_hold_the_same_points_as_plain_ones),
        scratch_test(a_damaged_tree_or_timing_is_refused_by_name),
        scratch_test(a_tree_has_a_limit_of_depth),
        scratch_test(every_line_keeps_the_fields_of_a_later_version),
        scratch_test(a_fleets_index_keeps_them_too),
        scratch_test(the_records_of_a_later_version_are_kept_with_what_stands_under_them),
        scratch_test(a_profile_cut_anywhere_is_damaged_and_no_byte_can_crash_the_reader),
        scratch_test(a_merge_that_runs_out_of_memory_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
