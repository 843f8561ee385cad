/* From imported timings to routes. */
#include "support/rig.h"

#include "base/buffer.h"
#include "stats/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct hwpick_variant variants[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};

#define OP_WITH(names) HWPICK_OP(.name = "op", .dims = (names), HWPICK_VARIANTS(variants))
#define IMPORT(rig, timings)                                                                       \
    hwpick_op_import((rig).op, timings, sizeof(timings) / sizeof *(timings), sizeof *(timings))

static void assert_table(struct rig *rig, const char *expected)
{
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig->op, &routes));
    assert_string_equal(routes->text, expected);
    hwpick_routes_destroy(routes);
}

static void a_variant_can_win_between_two_sizes_and_at_neither(void **state)
{
    (void)state;
    static const struct hwpick_timing timings[] = {
        {{10}, 100, 0, 0},     {{10}, 200, 0, 1},    {{10}, 1600, 0, 2},
        {{1000}, 16000, 0, 0}, {{1000}, 2000, 0, 1}, {{1000}, 1000, 0, 2},
    };
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("n"));
    assert_ok(IMPORT(rig, timings));
    assert_table(&rig, "n           variant  source    margin\n"
                       "0 to 32     a        measured  1.45x over b\n"
                       "33 to 321   b        measured  1.98x over c\n"
                       "322 and up  c        measured  1.42x over b\n");
    assert_ok(hwpick_op_force(rig.op, 2));
    assert_table(&rig, "n    variant  source  margin\n"
                       "any  c        forced  2.00x behind b\n");
    rig_close(&rig);
}

static double alternating_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    return (double)dims[0] * ((unsigned)log2((double)dims[0]) % 3 == variant ? 1 : 1.2);
}

static void clean_timings_keep_every_crossover(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = alternating_cost};
    rig_open(&rig, OP_WITH("n"));
    rig_import(&rig, UINT64_C(1) << 40, 7);
    for (unsigned power = 0; power <= 40; power++)
        assert_int_equal(rig_explain(&rig, UINT64_C(1) << power)->variant, power % 3);
    rig_close(&rig);
}

static double jittery_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)variant;
    return (double)dims[0] * (1 + rig->noise * hwpick__random_unit(&rig->seed));
}

static void ties_are_stable_and_shown_as_ties(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        struct rig rig = {.cost_ns = jittery_cost, .noise = 0.002 * (double)seed, .seed = seed};
        rig_open(&rig, OP_WITH("n"));
        rig_import(&rig, 1 << 20, 7);
        for (uint64_t size = 1; size < 1 << 20; size *= 3) {
            assert_int_equal(rig_explain(&rig, size)->variant, 0);
            assert_true(rig_explain(&rig, size)->tie || seed > 5);
        }
        rig_close(&rig);
    }
}

static double once_stalled_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    bool stalled = variant == 1 && (dims[0] == 256 || dims[0] == 512);
    return (1000 + (double)dims[0]) * (stalled ? 50 : variant == 1 ? 1 : 1.5);
}

static void a_lone_stall_is_ignored_but_a_repeated_one_is_believed(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = once_stalled_cost};
    rig_open(&rig, OP_WITH("n"));
    rig_import(&rig, 1 << 20, 7);
    assert_int_equal(hwpick_pick(rig.op, 256), 1);
    assert_int_equal(hwpick_pick(rig.op, 512), 1);

    static const struct hwpick_timing repeated[] = {
        {{128}, 1128, 0, 1}, {{256}, 60000, 0, 1}, {{256}, 61000, 0, 1},
        {{256}, 900, 0, 1},  {{512}, 1512, 0, 1},
    };
    assert_ok(IMPORT(rig, repeated));
    assert_int_equal(hwpick_pick(rig.op, 256), 0);
    assert_at_most(fabs(rig_explain(&rig, 256)->candidates[1]->time_ns - 60000), 1);
    rig_close(&rig);
}

static void a_variant_is_not_chosen_where_only_others_were_timed(void **state)
{
    (void)state;
    static const struct hwpick_timing timings[] = {
        {{1}, 10, 0, 0}, {{64}, 640, 0, 0}, {{128}, 1280, 0, 0}, {{4096}, 40960, 0, 0},
        {{1}, 5, 0, 1},  {{64}, 320, 0, 1}, {{128}, 900, 0, 2},  {{4096}, 20000, 0, 2},
    };
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("n"));
    assert_ok(IMPORT(rig, timings));
    assert_int_equal(hwpick_pick(rig.op, 64), 1);
    assert_int_equal(hwpick_pick(rig.op, 128), 2);
    assert_ok(hwpick_op_disable(rig.op, 2));
    assert_int_equal(hwpick_pick(rig.op, 4096), 0);
    rig_close(&rig);
}

static double area_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    double area = (double)dims[0] * (double)dims[1];
    return variant == 0 ? area : variant == 1 ? 5000 + area / 4 : 100 * (double)dims[0] + 2e5;
}

static void a_grid_in_two_dimensions_is_interpolated_between_its_rows(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = area_cost};
    struct hwpick_timing timings[3 * 7 * 7];
    for (size_t i = 0; i < sizeof timings / sizeof *timings; i++) {
        timings[i] = (struct hwpick_timing){.sizes = {1u << 2 * (i % 7), 1u << 2 * (i / 7 % 7)},
                                            .variant = i / 49};
        timings[i].time_ns = area_cost(&rig, (unsigned)(i / 49), timings[i].sizes);
    }
    rig_open(&rig, OP_WITH("x, y"));
    assert_ok(IMPORT(rig, timings));
    assert_at_most(rig_regret(&rig, (uint64_t[3]){4096, 4096}), 1.005);

    /* The routes tile the plane, and picks and explanations agree at every corner. */
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    for (size_t i = 0; i < 4 * routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i / 4];
        uint64_t dims[] = {(i & 1 ? route->max : route->min)[0],
                           (i & 2 ? route->max : route->min)[1]};
        const struct hwpick_explanation *why;
        assert_ok(hwpick_explain(rig.op, &why, dims, 2));
        assert_int_equal(why->variant, route->variant);
        assert_int_equal(hwpick_pick2(rig.op, dims[0], dims[1]), route->variant);
        assert_int_equal(why->extrapolated,
                         !dims[0] || !dims[1] || dims[0] > 4096 || dims[1] > 4096);
        hwpick_explanation_destroy(why);
    }
    hwpick_routes_destroy(routes);
    rig_close(&rig);
}

static void extreme_sizes_and_times_are_routed(void **state)
{
    (void)state;
    static const struct hwpick_timing timings[] = {
        {{0}, 1e-9, 0, 0}, {{UINT64_MAX - 1}, 1e15, 0, 0}, {{UINT64_MAX}, 1e16, 0, 0},
        {{0}, 1, 0, 1},    {{UINT64_MAX - 1}, 1e16, 0, 1}, {{UINT64_MAX}, 9e15, 1e16, 1},
    };
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("n"));
    assert_ok(hwpick_op_disable(rig.op, 2));
    assert_ok(IMPORT(rig, timings));
    assert_int_equal(rig_explain(&rig, 0)->variant, 0);
    assert_int_equal(rig_explain(&rig, UINT64_MAX - 1)->variant, 0);
    assert_ok(hwpick_op_expect_calls(rig.op, 1));
    assert_int_equal(rig_explain(&rig, UINT64_MAX)->variant, 0);
    rig_close(&rig);
}

static void bad_timings_are_refused_and_change_nothing(void **state)
{
    (void)state;
    const struct hwpick_timing bad[] = {
        {{1}, 0, 0, 0},  {{1}, NAN, 0, 0}, {{1}, INFINITY, 0, 0},
        {{1}, 1, -1, 0}, {{1}, 1, 0, 3},   {{1, 1}, 1, 0, 0},
    };
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("n"));
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        const struct hwpick_timing pair[] = {{{1}, 1, 0, 1}, bad[i]};
        assert_fails(IMPORT(rig, pair), HWPICK_ERR_INVALID, "timing 1: ");
    }
    assert_true(rig_explain(&rig, 1)->candidates[1]->time_ns < 0);
    rig_close(&rig);
}

static void too_many_calls_times_variants_are_refused(void **state)
{
    (void)state;
    enum { CALLS = 62501 };
    static char names[HWPICK_MAX_VARIANTS][4];
    struct hwpick_variant many[HWPICK_MAX_VARIANTS];
    for (unsigned i = 0; i < HWPICK_MAX_VARIANTS; i++) {
        snprintf(names[i], sizeof *names, "%u", i);
        many[i] = (struct hwpick_variant){.name = names[i]};
    }
    struct hwpick_timing *timings = calloc(CALLS, sizeof *timings);
    assert_non_null(timings);
    for (size_t i = 0; i < CALLS; i++)
        timings[i] = (struct hwpick_timing){{i}, 1, 0, i % HWPICK_MAX_VARIANTS};
    struct rig rig = {0};
    rig_open(&rig, HWPICK_OP(.name = "op", .dims = "n", HWPICK_VARIANTS(many)));
    assert_fails(hwpick_op_import(rig.op, timings, CALLS, sizeof *timings), HWPICK_ERR_INVALID,
                 "62501 calls times 256 variants is past the limit");
    free(timings);
    rig_close(&rig);
}

static void each_variant_may_be_timed_at_sizes_of_its_own(void **state)
{
    (void)state;
    /* The second's sizes fall between the first's, and the third's repeat some of both. */
    enum { COUNT = 60000, STRETCH = 600 };
    static const uint64_t first[] = {2, 1, 0};
    static const uint64_t step[] = {2, 2, 3};
    struct hwpick_timing *timings = calloc(COUNT, sizeof *timings);
    assert_non_null(timings);
    for (size_t i = 0; i < COUNT; i++) {
        size_t variant = i % 3;
        uint64_t size = first[variant] + step[variant] * (i / 3);
        timings[i] =
            (struct hwpick_timing){{size}, size / STRETCH % 3 == variant ? 1000 : 1500, 0, variant};
    }
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("n"));
    assert_ok(hwpick_op_import(rig.op, timings, COUNT, sizeof *timings));
    for (uint64_t size = STRETCH / 2; size < 2 * COUNT / 3; size += STRETCH)
        assert_int_equal(hwpick_pick(rig.op, size), size / STRETCH % 3);
    free(timings);
    rig_close(&rig);
}

/* Imports a and b at `count` sizes, and checks that the lower time wins at each, or else a. */
static void assert_least_wins(const uint64_t *sizes, double (*times_ns)[2], size_t count)
{
    struct hwpick_timing timings[2 * 64];
    for (size_t i = 0; i < 2 * count; i++)
        timings[i] = (struct hwpick_timing){{sizes[i / 2]}, times_ns[i / 2][i % 2], 0, i % 2};
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("n"));
    assert_ok(hwpick_op_disable(rig.op, 2));
    assert_ok(hwpick_op_import(rig.op, timings, 2 * count, sizeof *timings));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(rig_explain(&rig, sizes[i])->variant, times_ns[i][1] < times_ns[i][0]);
    rig_close(&rig);
}

static void large_leads_that_keep_changing_hands_are_believed(void **state)
{
    (void)state;
    static const double leads[] = {1.5, 3, 10};
    uint64_t sizes[60];
    double times_ns[60][2];
    for (size_t stretch = 1; stretch <= 3; stretch++) {
        for (size_t lead = 0; lead < 3; lead++) {
            for (size_t i = 0; i < 60; i++) {
                sizes[i] = 100 * (i + 1);
                times_ns[i][i / stretch % 2] = (double)sizes[i];
                times_ns[i][1 - i / stretch % 2] = (double)sizes[i] * leads[lead];
            }
            assert_least_wins(sizes, times_ns, 60);
        }
    }
}

static void a_dip_does_not_make_stalls_of_the_sizes_before_it(void **state)
{
    (void)state;
    uint64_t sizes[16];
    double times_ns[16][2];
    for (size_t i = 0; i < 16; i++) {
        sizes[i] = UINT64_C(1) << i;
        times_ns[i][0] = (double)sizes[i];
        times_ns[i][1] = (double)sizes[i] * (i == 10 ? 0.15 : 1.5);
    }
    assert_least_wins(sizes, times_ns, 16);
}

static void equal_times_go_to_the_earlier_variant_whoever_wins_around_them(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {10, 20, 40};
    assert_least_wins(sizes, (double[][2]){{10, 10}, {20, 20}, {40, 20}}, 3);
    assert_least_wins(sizes, (double[][2]){{20, 10}, {30, 30}, {80, 40}}, 3);
}

static void scattered_sizes_in_a_profile_get_their_own_winners(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("m,n,k"));
    struct hwpick__buffer text = {0};
    hwpick__buffer_printf(&text, "hwpick-profile 1\nmachine %s\nop op dims=m,n,k\n",
                          hwpick_profile_machine(rig.context));
    for (int variant = 0; variant < 3; variant++) {
        hwpick__buffer_printf(&text, " variant %c\n series %c\n", 'a' + variant, 'a' + variant);
        for (int size = 1; size <= 60; size++)
            hwpick__buffer_printf(&text, "  at %d %d %d %d 0 1\n", size, size, size,
                                  size % 3 == variant ? 100 : 900);
    }
    hwpick__buffer_puts(&text, "end\n");
    assert_ok(hwpick_profile_load_text(rig.context, text.text, text.len));
    hwpick__buffer_release(&text);

    for (uint64_t size = 1; size <= 60; size++)
        assert_int_equal(hwpick_pick_n(rig.op, (uint64_t[]){size, size, size}, 3), size % 3);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_variant_can_win_between_two_sizes_and_at_neither),
        scratch_test(clean_timings_keep_every_crossover),
        scratch_test(ties_are_stable_and_shown_as_ties),
        scratch_test(a_lone_stall_is_ignored_but_a_repeated_one_is_believed),
        scratch_test(a_variant_is_not_chosen_where_only_others_were_timed),
        scratch_test(a_grid_in_two_dimensions_is_interpolated_between_its_rows),
        scratch_test(scattered_sizes_in_a_profile_get_their_own_winners),
        scratch_test(extreme_sizes_and_times_are_routed),
        scratch_test(bad_timings_are_refused_and_change_nothing),
        scratch_test(too_many_calls_times_variants_are_refused),
        scratch_test(each_variant_may_be_timed_at_sizes_of_its_own),
        scratch_test(large_leads_that_keep_changing_hands_are_believed),
        scratch_test(a_dip_does_not_make_stalls_of_the_sizes_before_it),
        scratch_test(equal_times_go_to_the_earlier_variant_whoever_wins_around_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
