/* Merging random profiles. They draw on few names and times, so that records clash and tie. */
#include "support/test.h"

#include "base/buffer.h"
#include "stats/random.h"

enum { ROUNDS = 100 / THINNING };

static uint64_t dice;
/* Makes the profiles of one seed differ in a few places, so that the last tie-breaks decide. */
static uint64_t slips;

static unsigned below(unsigned count)
{
    return (unsigned)(hwpick__random(&dice) % count);
}

static bool heads(void)
{
    return below(2) == (hwpick__random(&slips) % 24 == 0);
}

/* Each '#' becomes 1 or 2, and each part between '[' and ']' is there half of the time. */
static void add_like(struct hwpick__buffer *out, const char *shape)
{
    for (const char *at = shape; *at; at++) {
        if (*at == '[' && heads())
            at = strchr(at, ']');
        else if (*at == '#')
            hwpick__buffer_puts(out, heads() ? "1" : "2");
        else if (*at != '[' && *at != ']')
            hwpick__buffer_add(out, at, 1);
    }
}

static void add_operation(struct hwpick__buffer *out)
{
    add_like(
        out,
        "op sum[ app=x] dims=n[ hint=v#][ expected_calls=#][ updated_us=#][ later#=1]\n"
        "[ record #\n  of #\n]"
        " variant v1[ later=1]\n variant v2[ needs=cpu.avx2][ when=\"n > #\"][ valid=\"n > #\"]\n"
        "[ switch S# on=v#\n]");
    for (unsigned count = below(4); count--;)
        add_like(
            out,
            " series v# setup_ps=# budget_ns=#[ updated_us=#][ later#=1]\n"
            "[  fact cpu.threads value=#\n][  mark short\n][  at 1 #00 # #\n][  at 9 #00 0 1\n]");
    add_like(out, "[ verdict v2 rejected=r# updated_us=#\n][ verdict v2 updated_us=#\n]");
}

static void write_random_profile(const char *path, uint64_t seed)
{
    dice = seed;
    struct hwpick__buffer out = {0};
    add_like(&out, "hwpick-profile 2\n");
    for (unsigned sections = 1 + below(3); sections--;) {
        add_like(&out, "machine m#[ later#=1]\n[device card api=cuda driver=# launch_ns=# "
                       "updated_us=# l#=1\n]");
        for (unsigned count = below(3); count--;)
            add_operation(&out);
    }
    add_like(
        &out,
        "machine any\n[kernel k defaults=\"t=#\" updated_us=#\n row \"t=#\" vendor=amd note=n#\n]"
        "[tuned k product=p# values=\"t=#\" note=n# updated_us=#\n]end\n");
    write_file(path, out.text);
    hwpick__buffer_release(&out);
}

/* Each letter of `inputs` names a file. */
static const char *merge(const char *output, const char *inputs)
{
    char names[4][2] = {{0}};
    const char *paths[4];
    size_t count = strlen(inputs);
    for (size_t i = 0; i < count; i++) {
        names[i][0] = inputs[i];
        paths[i] = names[i];
    }
    if (!strstr(inputs, output))
        remove(output);
    assert_ok(hwpick_profile_merge(output, paths, count));
    return read_file(output);
}

static void for_random_profiles(void (*check)(void))
{
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        slips = ~seed;
        write_random_profile("a", seed);
        write_random_profile("b", seed);
        write_random_profile("c", seed + ROUNDS);
        check();
    }
}

static void check_order(void)
{
    assert_string_equal(merge("x", "ab"), merge("y", "ba"));
    assert_string_equal(merge("x", "abc"), merge("y", "cab"));
}

static void check_grouping(void)
{
    merge("x", "ab");
    merge("y", "bc");
    assert_string_equal(merge("x", "xc"), merge("y", "ay"));
}

static void check_repeats(void)
{
    const char *once = merge("x", "ab");
    assert_string_equal(merge("y", "xaxb"), once);
    assert_string_equal(merge("x", "c"), merge("y", "cc"));
}

/* Grown trees have no date. Giving them one makes them a program's, which a merge cannot regrow. */
static void date_trees(const char *path, const char *date)
{
    const char *text = merge(path, path);
    struct hwpick__buffer out = {0};
    for (struct hwpick__span rest = hwpick__span_of(text), line;
         hwpick__span_next(&rest, '\n', &line);)
        hwpick__buffer_printf(&out, "%.*s%s\n", (int)line.len, line.at,
                              strncmp(line.at, " tree ", 6) == 0 ? date : "");
    write_file(path, out.text);
    hwpick__buffer_release(&out);
}

static void check_saved_trees(void)
{
    date_trees("a", " updated_us=1");
    date_trees("b", " updated_us=1");
    date_trees("c", " updated_us=2");
    check_order();
    check_repeats();
}

static void the_trees_that_programs_saved_merge_in_any_order(void **state)
{
    (void)state;
    for_random_profiles(check_saved_trees);
}

static void the_order_of_a_merge_does_not_matter(void **state)
{
    (void)state;
    for_random_profiles(check_order);
}

static void merging_in_stages_gives_the_same_file(void **state)
{
    (void)state;
    for_random_profiles(check_grouping);
}

static void merging_a_profile_again_changes_nothing(void **state)
{
    (void)state;
    for_random_profiles(check_repeats);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_order_of_a_merge_does_not_matter),
        scratch_test(the_trees_that_programs_saved_merge_in_any_order),
        scratch_test(merging_in_stages_gives_the_same_file),
        scratch_test(merging_a_profile_again_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
