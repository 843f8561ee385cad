/* Which calls a calibration makes: valid and allowed ones, every code, round sizes, fresh inputs.
 */
#include "support/rig.h"

#include <math.h>

static const struct hwpick_variant two[] = {{.name = "a"}, {.name = "b"}};

#define OP_OF(variants, names) HWPICK_OP(.name = "work", .dims = (names), HWPICK_VARIANTS(variants))
#define CALIBRATE(rig, ...)                                                                        \
    hwpick_calibrate((rig).op, HWPICK_WORKLOAD(.user = &(rig), __VA_ARGS__), NULL)

static const struct hwpick_variant guarded[] = {
    {.name = "direct"},
    {.name = "winograd", .valid = "k == 3 && stride == 1"},
    {.name = "packed", .valid = "c % 16 == 0 && h % 8 == 0 && type != 'f64'"},
};

static bool is_valid(unsigned variant, const uint64_t *call)
{
    if (variant == 1)
        return call[2] == 3 && call[3] == 1;
    return !variant || (call[0] % 16 == 0 && call[1] % 8 == 0 && call[4] != 2);
}

static double guarded_cost(struct rig *rig, unsigned variant, const uint64_t *call)
{
    (void)rig;
    assert_true(is_valid(variant, call));
    return (2000 + (double)(call[0] * call[1])) / (1 + variant);
}

static void a_variant_is_timed_where_it_is_valid_however_rare_that_is(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = guarded_cost};
    rig_open(&rig, OP_OF(guarded, "c, h, k, stride, type:{f16,f32,f64}"));
    assert_ok(CALIBRATE(rig, .min = {1, 1, 1, 1}, .max = {512, 256, 99, 4}, .run = rig_run));
    assert_int_equal(rig.log.warnings, 0);
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t call[] = {4 + i * 4 % 509 / 4 * 4, 4 + i * 4 % 251 / 4 * 4, 1 + i % 7, 1 + i % 2,
                           i % 3};
        unsigned best = is_valid(2, call) ? 2 : is_valid(1, call);
        assert_int_equal(hwpick_pick_n(rig.op, call, 5), best);
    }
    rig_close(&rig);
}

static bool wrong_when_packed(unsigned variant, const uint64_t *call)
{
    return variant == 2 && call[0] == 16;
}

static void a_variant_with_a_valid_is_checked_on_its_smallest_calls(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = guarded_cost, .is_wrong = wrong_when_packed};
    rig_open(&rig, OP_OF(guarded, "c, h, k, stride, type:{f16,f32,f64}"));
    assert_ok(CALIBRATE(rig, .min = {1, 1, 1, 1}, .max = {512, 256, 2, 4}, .run = rig_run));
    assert_contains(rig.log.text, "packed is rejected: gave a wrong answer at c=16 h=");
    assert_contains(rig.log.text, " type=f");
    assert_contains(rig.log.text, "winograd was not timed: no call was found");
    rig_close(&rig);
}

static double select_cost(struct rig *rig, unsigned variant, const uint64_t *call)
{
    (void)rig;
    assert_true(call[1] <= call[0] && call[0] * call[1] <= 1 << 26);
    return 500 + (variant ? (double)call[0] + 30 * (double)call[1] : 4 * (double)call[0]);
}

static void only_calls_that_the_workload_allows_are_made(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = select_cost};
    rig_open(&rig, OP_OF(two, "n, k"));
    assert_ok(CALIBRATE(rig, .min = {1, 1}, .max = {1 << 20, 1 << 20},
                        .where = "k <= n && n * k <= 64Mi", .run = rig_run));
    assert_int_equal(hwpick_pick2(rig.op, 8000, 4000), 0);
    assert_int_equal(hwpick_pick2(rig.op, 8000, 200), 1);
    assert_int_equal(hwpick_pick2(rig.op, 1000000, 50), 1);
    rig_close(&rig);
}

enum { LISTED = 40 };
static uint64_t listed[LISTED][2];

/* Neighbours say nothing of each other. */
static double listed_cost(struct rig *rig, unsigned variant, const uint64_t *call)
{
    (void)rig;
    size_t i = 0;
    while (i < LISTED && (listed[i][0] != call[0] || listed[i][1] != call[1]))
        i++;
    assert_true(i < LISTED);
    return (1000 + (double)call[0]) * (i * i % 7 % 2 == variant ? 1 : 1.5);
}

static void listed_calls_are_each_timed_and_get_their_own_winner(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < LISTED; i++) {
        listed[i][0] = (i * 7919) % 5003 * (i % 3 ? 1 : 100);
        listed[i][1] = i % 2;
    }
    struct rig rig = {.cost_ns = listed_cost, .noise = 0.05};
    rig_open(&rig, OP_OF(two, "n, type:{f32,f64}"));
    assert_ok(CALIBRATE(rig, .calls = *listed, .call_count = LISTED, .run = rig_run));
    for (size_t i = 0; i < LISTED; i++)
        assert_int_equal(hwpick_pick_n(rig.op, listed[i], 2), i * i % 7 % 2);
    rig_close(&rig);
}

static uint64_t special;

static double coded_cost(struct rig *rig, unsigned variant, const uint64_t *call)
{
    (void)rig;
    return (200 + (double)call[0]) * (!variant ? 1 : call[1] == special ? 0.3 : 2.5);
}

static void every_value_of_a_code_or_category_is_timed(void **state)
{
    (void)state;
    for (special = 0; special < 12; special += THINNING) {
        bool named = special % 2;
        struct rig rig = {.cost_ns = coded_cost, .noise = 0.03};
        rig_open(&rig, OP_OF(two, named ? "n, mode:{a,b,c,d,e,f,g,h,i,j,k,l}" : "n, mode"));
        assert_ok(CALIBRATE(rig, .max = {50000, named ? 0 : 11}, .run = rig_run));
        for (uint64_t mode = 0; mode < 12; mode++)
            for (uint64_t n = 1; n < 50000; n *= 3)
                assert_int_equal(hwpick_pick2(rig.op, n, mode), mode == special);
        rig_close(&rig);
    }
}

static double aligned_cost(struct rig *rig, unsigned variant, const uint64_t *call)
{
    (void)rig;
    return (500 + (double)call[0]) * (!variant ? 1 : call[0] % special ? 1.8 : 0.4);
}

static void a_fast_path_for_round_sizes_is_found(void **state)
{
    (void)state;
    for (special = 4; special <= 64; special *= 4) {
        struct rig rig = {.cost_ns = aligned_cost, .noise = 0.03};
        rig_open(&rig, OP_OF(two, "n"));
        assert_ok(CALIBRATE(rig, .min = {1}, .max = {1000000}, .run = rig_run));
        for (uint64_t n = 4 * special; n < 1000000; n = n / special * 2 * special + special) {
            assert_int_equal(hwpick_pick(rig.op, n), 1);
            assert_int_equal(hwpick_pick(rig.op, n + special / 2), 0);
            assert_int_equal(hwpick_pick(rig.op, n + 1), 0);
        }
        rig_close(&rig);
    }
}

static double density_cost(struct rig *rig, unsigned variant, const uint64_t *call)
{
    (void)rig;
    double density = hwpick_real_value(call[0]);
    assert_true(density >= 0 && density <= 1);
    return variant ? 1e3 + 2e5 * density : 1e4;
}

static void a_real_is_searched_between_its_ends(void **state)
{
    (void)state;
    struct rig rig = {.cost_ns = density_cost};
    rig_open(&rig, OP_OF(two, "density:real"));
    assert_ok(CALIBRATE(rig, .max = {hwpick_real(1)}, .run = rig_run));
    assert_int_equal(hwpick_pick(rig.op, hwpick_real(0)), 1);
    assert_int_equal(hwpick_pick(rig.op, hwpick_real(0.042)), 1);
    assert_int_equal(hwpick_pick(rig.op, hwpick_real(0.048)), 0);
    rig_close(&rig);
}

enum { KEPT_INPUTS = 1 << 16 };
static uint64_t inputs[2][KEPT_INPUTS];
static size_t input_counts[2];

static int note_input(struct hwpick_trial *trial)
{
    struct rig *rig = trial->user;
    rig->now_ns += 3000;
    trial->result = trial->input;
    if (!trial->checking && input_counts[trial->variant] < KEPT_INPUTS)
        inputs[trial->variant][input_counts[trial->variant]++] = trial->input;
    return 0;
}

static int compare_inputs(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void each_timed_call_has_a_new_input_that_rivals_share(void **state)
{
    (void)state;
    struct rig rig = {0};
    rig_open(&rig, OP_OF(two, "n"));
    assert_ok(CALIBRATE(rig, .max = {1000}, .run = note_input));
    assert_int_equal(rig.log.warnings, 0);
    assert_true(input_counts[0] > 100);
    assert_int_equal(input_counts[0], input_counts[1]);
    assert_memory_equal(inputs[0], inputs[1], input_counts[0] * sizeof **inputs);
    qsort(inputs[0], input_counts[0], sizeof **inputs, compare_inputs);
    for (size_t i = 1; i < input_counts[0]; i++)
        assert_true(inputs[0][i - 1] < inputs[0][i]);
    rig_close(&rig);
}

static void a_bad_workload_is_named_and_calls_nothing(void **state)
{
    (void)state;
    const uint64_t one = hwpick_real(1);
    const uint64_t calls[] = {5, 0, one, 5, 2, one};
    const struct {
        struct hwpick_workload workload;
        const char *cause;
    } cases[] = {
        {{.max = {99, 2, one}}, "type has categories 0 to 1"},
        {{.max = {99, 0, 1}}, "max for density is NaN or infinite, or was not passed through"},
        {{.min = {0, 0, hwpick_real(NAN)}, .max = {99, 0, one}}, "min for density is NaN"},
        {{.min = {0, 0, hwpick_real(2)}, .max = {99, 0, one}}, "is above its max"},
        {{.max = {99, 0, one, 4}}, "a range for dimension 4"},
        {{.max = {99, 0, one}, .where = "m > 1"}, "where \"m > 1\": column 1: unknown name 'm'"},
        {{.max = {99, 0, one}, .where = "type == 'f16'"}, "f16"},
        {{.max = {99, 0, one}, .where = "n > 100"}, "holds for no call"},
        {{.calls = calls, .call_count = 2}, "the workload's call 1: type is category 2"},
        {{.calls = calls}, "`call_count` is not from 1"},
        {{.max = {99}, .calls = calls, .call_count = 1}, "both ranges and `calls`"},
        {{.calls = calls, .call_count = 1, .where = "n > 5"}, "holds for none of its calls"},
    };
    struct rig rig = {0};
    rig_open(&rig, OP_OF(two, "n, type:{f32,f64}, density:real"));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct hwpick_workload workload = cases[i].workload;
        workload.struct_size = sizeof workload;
        workload.user = &rig;
        workload.run = rig_run;
        assert_fails(hwpick_calibrate(rig.op, &workload, NULL), HWPICK_ERR_INVALID, cases[i].cause);
    }
    assert_int_equal(rig.calls, 0);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_variant_is_timed_where_it_is_valid_however_rare_that_is),
        scratch_test(a_variant_with_a_valid_is_checked_on_its_smallest_calls),
        scratch_test(only_calls_that_the_workload_allows_are_made),
        scratch_test(listed_calls_are_each_timed_and_get_their_own_winner),
        scratch_test(every_value_of_a_code_or_category_is_timed),
        scratch_test(a_fast_path_for_round_sizes_is_found),
        scratch_test(a_real_is_searched_between_its_ends),
        scratch_test(each_timed_call_has_a_new_input_that_rivals_share),
        scratch_test(a_bad_workload_is_named_and_calls_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
