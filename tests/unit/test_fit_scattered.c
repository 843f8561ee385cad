/* Routes from timings that form no grid, in any number and kind of dimensions. */
#include "support/heap.h"
#include "support/rig.h"

#include "stats/random.h"

#include <math.h>

static const struct hwpick_variant variants[] = {{.name = "a"}, {.name = "b"}, {.name = "c"}};

#define OP_WITH(names) HWPICK_OP(.name = "op", .dims = (names), HWPICK_VARIANTS(variants))

typedef void draw_fn(uint64_t *seed, uint64_t *call);

/* A cost of 0 means that the variant cannot run there, and gets no timing. */
static hwpick_status import_drawn(struct rig *rig, draw_fn *draw, size_t calls, unsigned repeats)
{
    struct hwpick_timing *timings = malloc(3 * calls * repeats * sizeof *timings);
    assert_non_null(timings);
    size_t count = 0;
    uint64_t seed = 1;
    for (size_t i = 0; i < calls; i++) {
        struct hwpick_timing timing = {0};
        draw(&seed, timing.sizes);
        for (unsigned j = 0; j < 3 * repeats; j++) {
            timing.variant = j % 3;
            timing.time_ns = rig->cost_ns(rig, j % 3, timing.sizes) *
                             (1 + rig->noise * hwpick__random_unit(&rig->seed));
            timings[count] = timing;
            count += timing.time_ns > 0;
        }
    }
    hwpick_status status = hwpick_op_import(rig->op, timings, count, sizeof *timings);
    free(timings);
    return status;
}

/* A `seed` of 1 draws the calls that were imported. */
static double regret_among(struct rig *rig, draw_fn *draw, uint64_t seed, size_t calls)
{
    double sum = 0;
    for (size_t i = 0; i < calls; i++) {
        uint64_t call[HWPICK_MAX_DIMS] = {0};
        draw(&seed, call);
        bool able[3];
        double best = INFINITY;
        for (unsigned variant = 0; variant < 3; variant++) {
            able[variant] = rig->cost_ns(rig, variant, call) > 0;
            best = able[variant] ? fmin(best, rig->cost_ns(rig, variant, call)) : best;
        }
        sum +=
            log(rig->cost_ns(rig, hwpick_pick_among(rig->op, call, HWPICK_MAX_DIMS, able), call) /
                best);
    }
    return exp(sum / (double)calls);
}

static uint64_t draw_size(uint64_t *seed, double octaves)
{
    return (uint64_t)exp2(octaves * hwpick__random_unit(seed));
}

static void draw_plane(uint64_t *seed, uint64_t *call)
{
    call[0] = draw_size(seed, 13);
    call[1] = draw_size(seed, 13);
}

static double area_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    double area = (double)dims[0] * (double)dims[1];
    return variant == 0   ? 20 + area
           : variant == 1 ? 900 + area / 5
                          : 6e4 + area / 40 + 25 * (double)dims[0];
}

static void few_scattered_shapes_route_the_rest(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = area_cost};
    rig_open(&rig, OP_WITH("x, y"));
    assert_ok(import_drawn(&rig, draw_plane, 60, 1));
    assert_at_most(regret_among(&rig, draw_plane, 2, 2000), 1.01);
    rig_close(&rig);
}

static void draw_mixed(uint64_t *seed, uint64_t *call)
{
    call[0] = draw_size(seed, 16);
    call[1] = hwpick__random(seed) % 3;
    call[2] = hwpick_real(exp2(-12 * hwpick__random_unit(seed)));
    call[3] = hwpick_real(2 * hwpick__random_unit(seed) - 1);
}

/* b suits sparse input, and c one type, when the skew is negative. */
static double mixed_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    double n = 100 + (double)dims[0];
    if (variant == 2)
        return n * (dims[1] == 1 && hwpick_real_value(dims[3]) < 0 ? 0.3 : 2);
    return variant ? n * (0.1 + 30 * hwpick_real_value(dims[2])) : n;
}

static void categories_and_reals_decide_and_survive_a_save(void **state)
{
    (void)state;
    const struct hwpick_op_params *params =
        OP_WITH("n, type:{f16,f32,f64}, density:real, skew:real");
    struct rig rig = {.cost_ns = mixed_cost};
    rig_open(&rig, params);
    assert_ok(import_drawn(&rig, draw_mixed, 400, 1));
    double regret = regret_among(&rig, draw_mixed, 2, 2000);
    assert_at_most(regret, 1.02);
    assert_ok(hwpick_profile_save(rig.context, NULL));
    rig_close(&rig);
    rig_open(&rig, params);
    assert_true(regret_among(&rig, draw_mixed, 2, 2000) == regret);
    rig_close(&rig);
}

static void draw_many(uint64_t *seed, uint64_t *call)
{
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++)
        call[dim] = draw_size(seed, 8);
}

/* Only three of the dimensions matter, and c runs on only some calls. */
static double sparse_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    double area = (double)dims[7] * (double)dims[31];
    return variant == 0    ? 50 + area
           : variant == 1  ? 250 + area / 4
           : dims[20] < 16 ? 20 + area / 8
                           : 0;
}

static void the_dimensions_that_matter_are_found_among_32(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = sparse_cost};
    rig_open(&rig, OP_WITH("a b c d e f g h i j k l m n o p q r s t u v w x y z A B C D E F"));
    assert_ok(import_drawn(&rig, draw_many, 250, 1));
    assert_at_most(regret_among(&rig, draw_many, 2, 2000), 1.06);
    /* A call that was timed gets its own winner, and no variant that it lacks. */
    uint64_t seed = 1, call[HWPICK_MAX_DIMS];
    for (size_t i = 0; i < 250; i++) {
        draw_many(&seed, call);
        assert_true(sparse_cost(&rig, hwpick_pick_n(rig.op, call, HWPICK_MAX_DIMS), call) > 0);
    }
    assert_at_most(regret_among(&rig, draw_many, 1, 250), 1.001);
    rig_close(&rig);
}

/* The winner is a matter of chance, so no neighbour tells anything. */
static double lottery_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    (void)rig;
    uint64_t seed = dims[0] * 8191 + dims[1];
    return hwpick__random(&seed) % 3 == variant ? 1e5 : 1.2e5;
}

static void a_shape_with_solid_timings_gets_its_own_winner(void **state)
{
    (void)state;
    for (unsigned repeats = 1; repeats <= 5; repeats += 4) {
        struct rig rig = {.cost_ns = lottery_cost, .noise = repeats > 1 ? 0.03 : 0};
        rig_open(&rig, OP_WITH("x, y"));
        assert_ok(import_drawn(&rig, draw_plane, 300, repeats));
        assert_at_most(regret_among(&rig, draw_plane, 1, 300), 1);
        rig_close(&rig);
    }
}

static double level_cost(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    return area_cost(rig, 0, dims) * (variant == 2 ? 2 : 1);
}

static void noise_between_equal_variants_makes_few_routes(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = level_cost, .noise = 0.1};
    rig_open(&rig, OP_WITH("x, y"));
    assert_ok(import_drawn(&rig, draw_plane, 400, 2));
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(rig.op, &routes));
    assert_at_most(routes->route_count, 3);
    hwpick_routes_destroy(routes);
    rig_close(&rig);
}

static void the_next_best_serves_where_the_best_is_not_allowed(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = area_cost};
    rig_open(&rig, OP_WITH("x, y"));
    assert_ok(import_drawn(&rig, draw_plane, 200, 1));
    for (unsigned barred = 1; barred < 3; barred++) {
        assert_ok(hwpick_op_disable(rig.op, barred));
        assert_at_most(rig_regret(&rig, (uint64_t[HWPICK_MAX_DIMS]){8192, 8192}), 1.01);
        assert_ok(hwpick_op_enable(rig.op, barred));
    }
    rig_close(&rig);
}

static void a_nan_or_an_unknown_category_is_refused_and_changes_nothing(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, OP_WITH("type:{f16,f32}, density:real"));
    const struct hwpick_timing bad[] = {
        {{2, hwpick_real(1)}, 1, 0, 0}, {{1, hwpick_real(NAN)}, 1, 0, 0}, {{1, 3}, 1, 0, 0}};
    static const char *const causes[] = {"timing 1: type is category 2", "timing 1: density is NaN",
                                         "hwpick_real()"};
    for (size_t i = 0; i < 3; i++) {
        const struct hwpick_timing pair[] = {{{0, hwpick_real(1)}, 1, 0, 0}, bad[i]};
        assert_fails(hwpick_op_import(rig.op, pair, 2, sizeof *pair), HWPICK_ERR_INVALID,
                     causes[i]);
    }
    assert_int_equal(rig_explain(&rig, 0)->source, HWPICK_SOURCE_RULE);
    rig_close(&rig);
}

static void draw_seven(uint64_t *seed, uint64_t *call)
{
    for (size_t dim = 0; dim < 7; dim++)
        call[dim] = draw_size(seed, 13);
}

static hwpick_status import_in_seven_dimensions(void *user)
{
    (void)user;
    struct rig rig = {.cost_ns = area_cost};
    hwpick_status status = rig_try_open(&rig, (struct hwpick_params){0}, OP_WITH("a b c d e f g"));
    if (status == HWPICK_OK)
        status = import_drawn(&rig, draw_seven, 3, 1);
    rig_close(&rig);
    return status;
}

static void each_allocation_of_a_fit_may_fail(void **state)
{
    (void)state;
    heap_fail_thinly(import_in_seven_dimensions, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(few_scattered_shapes_route_the_rest),
        scratch_test(categories_and_reals_decide_and_survive_a_save),
        scratch_test(the_dimensions_that_matter_are_found_among_32),
        scratch_test(a_shape_with_solid_timings_gets_its_own_winner),
        scratch_test(noise_between_equal_variants_makes_few_routes),
        scratch_test(the_next_best_serves_where_the_best_is_not_allowed),
        scratch_test(a_nan_or_an_unknown_category_is_refused_and_changes_nothing),
        scratch_test(each_allocation_of_a_fit_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
