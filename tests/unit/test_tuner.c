/* The tuner's interface, on costs that are arithmetic. */
#include "stats/random.h"
#include "support/heap.h"
#include "support/test.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef double cost_fn(const struct hwpick_config *config, void *user);

static const struct hwpick_tunable grid[] = {{"x", "1:20"}, {"y", "1:20"}};
static const struct hwpick_tunable line[] = {{"x", "1:6"}};
static const struct hwpick_tunable digits[] = {{"a", "0:9"}, {"b", "0:9"}, {"c", "0:9"},
                                               {"d", "0:9"}, {"e", "0:9"}, {"f", "0:9"},
                                               {"g", "0:9"}, {"h", "0:9"}, {"i", "0:9"}};

static hwpick_tuner *create(const struct hwpick_tuner_params *params)
{
    hwpick_tuner *tuner;
    assert_ok(hwpick_tuner_create(NULL, &tuner, params));
    return tuner;
}

static const struct hwpick_config *ask(hwpick_tuner *tuner)
{
    const struct hwpick_config *config;
    assert_ok(hwpick_tuner_ask(tuner, &config));
    return config;
}

static const struct hwpick_tuning *finish(hwpick_tuner *tuner, cost_fn *cost, void *user)
{
    for (const struct hwpick_config *config; (config = ask(tuner));)
        assert_ok(hwpick_tuner_tell(tuner, config, cost(config, user)));
    const struct hwpick_tuning *result;
    assert_ok(hwpick_tuner_result(tuner, &result));
    return result;
}

/* Least, at 10, where every number is 7. `user` may point to an offset. */
static double bowl(const struct hwpick_config *config, void *user)
{
    double cost = 10 + (user ? *(double *)user : 0);
    for (size_t i = 0; i < config->count; i++)
        cost += pow((double)config->numbers[i] - 7, 2);
    return cost;
}

static void lists_and_ranges_give_their_values_once(void **state)
{
    (void)state;
    static const struct {
        const char *values;
        uint64_t count;
    } cases[] = {{"1:8", 8},           {"32:100:32", 3},
                 {"1:1Ki:*2", 11},     {" 4, 1:4 ,4", 4},
                 {"-2:2", 5},          {"a:b,0.5,1e-3,-O2", 4},
                 {"1,01,1.0", 3},      {"9223372036854775806:9223372036854775807:5", 1},
                 {"1:9000000T:*2", 63}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct hwpick_tunable tunable[] = {{"v", cases[i].values}};
        hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(tunable)));
        assert_int_equal(finish(tuner, bowl, NULL)->evaluations, cases[i].count);
        hwpick_tuner_destroy(tuner);
    }
}

static double same_for_all(const struct hwpick_config *config, void *user)
{
    (void)config, (void)user;
    return 1;
}

static void a_tie_goes_to_the_lower_number_however_it_is_written(void **state)
{
    (void)state;
    static const struct hwpick_tunable rates[] = {{"rate", "2e6,1e+06,3000000"}};
    hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(rates)));
    assert_string_equal(finish(tuner, same_for_all, NULL)->best->values[0], "1e+06");
    hwpick_tuner_destroy(tuner);
}

static void costs_may_be_zero_negative_or_huge(void **state)
{
    (void)state;
    double offsets[] = {0, -10, -500, 1e9};
    for (size_t i = 0; i < sizeof offsets / sizeof *offsets; i++) {
        hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(grid), .budget = 35));
        assert_true(finish(tuner, bowl, &offsets[i])->cost == 10 + offsets[i]);
        hwpick_tuner_destroy(tuner);
    }
}

static double bowl_under_constraint(const struct hwpick_config *config, void *user)
{
    assert_true(config->numbers[0] + config->numbers[8] <= 14);
    return bowl(config, user);
}

static void a_billion_combinations_are_searched_without_listing_them(void **state)
{
    (void)state;
    hwpick_tuner *tuner =
        create(HWPICK_TUNER(HWPICK_TUNABLES(digits), .where = "a + i <= 14", .budget = 80));
    const struct hwpick_tuning *result = finish(tuner, bowl_under_constraint, NULL);
    assert_int_equal(result->space_size, 0);
    /* Fewer than one in 100,000 is this good. */
    assert_at_most(result->cost, 14);
    hwpick_tuner_destroy(tuner);
}

static double wide_bowl(const struct hwpick_config *config, void *user)
{
    (void)user;
    return 1 +
           (pow((double)config->numbers[0] - 300, 2) + pow((double)config->numbers[1] - 537, 2) +
            pow((double)config->numbers[2] - 774, 2)) /
               1000;
}

static void long_ranges_are_refined_to_their_optimum(void **state)
{
    (void)state;
    static const struct hwpick_tunable wide[] = {{"a", "1:1000"}, {"b", "1:1000"}, {"c", "1:1000"}};
    hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(wide), .budget = 60));
    assert_at_most(finish(tuner, wide_bowl, NULL)->cost, 1.1);
    hwpick_tuner_destroy(tuner);
}

static void needles_in_a_huge_space_are_found_and_emptiness_is_proved(void **state)
{
    (void)state;
    hwpick_tuner *tuner = create(
        HWPICK_TUNER(HWPICK_TUNABLES(digits),
                     .where = "a==b && b==c && c==d && d==e && e==f && f==g && g==h && h==i"));
    assert_int_equal(finish(tuner, bowl, NULL)->evaluations, 10);
    hwpick_tuner_destroy(tuner);
    assert_fails(hwpick_tuner_create(NULL, &tuner,
                                     HWPICK_TUNER(HWPICK_TUNABLES(digits), .where = "i * h > 81")),
                 HWPICK_ERR_INVALID, "the space is empty");
}

/* 0 if the space is empty. */
static uint64_t listed_size(const struct hwpick_tuner_params *params)
{
    hwpick_tuner *tuner;
    if (hwpick_tuner_create(NULL, &tuner, params) != HWPICK_OK) {
        assert_non_null(strstr(hwpick_last_error(), "the space is empty"));
        return 0;
    }
    const struct hwpick_tuning *result;
    assert_ok(hwpick_tuner_result(tuner, &result));
    uint64_t size = result->space_size;
    hwpick_tuner_destroy(tuner);
    return size;
}

static void a_tight_bound_on_every_parameter_leaves_a_listed_space(void **state)
{
    (void)state;
    static const struct {
        const char *where;
        uint64_t size;
    } cases[] = {{"a+b+c+d+e+f+g+h+i >= 79", 55},
                 {"a+b+c+d+e+f+g+h+i <= 3", 220},
                 {"a*b*c*d*e*f*g*h*i == 387420489", 1},
                 {"a+b+c+d+e+f+g+h+i > 81", 0}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_int_equal(
            listed_size(HWPICK_TUNER(HWPICK_TUNABLES(digits), .where = cases[i].where)),
            cases[i].size);
}

/* Candidates are judged one by one, so they show what a listing must find. */
static void a_listing_loses_no_member_to_its_short_cuts(void **state)
{
    (void)state;
    static const char *const values[] = {"-3", "0", "1", "2", "9223372036854775807"};
    static const char *const signs[] = {
        "+", "-", "*", "/", "%", "==", "!=", "<", "<=", ">", ">=", "&&", "||"};
    static const char *const prefixes[] = {"", "", "!", "-"};
    static const struct hwpick_tunable names[] = {{"a", NULL}, {"b", NULL}, {"c", NULL}};
    static const struct hwpick_tunable lists[] = {
        {"a", "-3,0,1,2,9223372036854775807"}, {"b", "-3,0,1,2"}, {"c", "1,2"}};
    const char *rows[40 * 3];
    for (size_t i = 0; i < 40; i++) {
        rows[3 * i] = values[i % 5];
        rows[3 * i + 1] = values[i / 5 % 4];
        rows[3 * i + 2] = values[2 + i / 20];
    }
    uint64_t random = 1;
    for (int i = 0; i < 3000; i++) {
        uint64_t bits = hwpick__random(&random);
        char where[64];
        snprintf(where, sizeof where, "(%s(a %s b)) %s (%s(c %s %c))", prefixes[bits & 3],
                 signs[(bits >> 8 & 255) % 13], signs[(bits >> 16 & 255) % 13],
                 prefixes[bits >> 2 & 3], signs[(bits >> 24 & 255) % 13], "ab02"[bits >> 4 & 3]);
        assert_int_equal(listed_size(HWPICK_TUNER(HWPICK_TUNABLES(lists), .where = where)),
                         listed_size(HWPICK_TUNER(HWPICK_TUNABLES(names), .where = where,
                                                  .candidates = rows, .candidate_count = 40)));
    }
}

static void a_constraint_sees_words_and_the_machines_facts(void **state)
{
    (void)state;
    static const struct hwpick_tunable tunables[] = {{"threads", "1:4096"}, {"how", "rows,tiles"}};
    hwpick_context *context;
    hwpick_tuner *tuner;
    int64_t threads;
    assert_ok(hwpick_open(&context, NULL));
    assert_ok(hwpick_fact_get(context, "cpu.threads", &threads, NULL));
    assert_ok(
        hwpick_tuner_create(context, &tuner,
                            HWPICK_TUNER(HWPICK_TUNABLES(tunables), .budget = 1,
                                         .where = "threads <= cpu.threads && how == 'rows'")));
    hwpick_close(context);
    assert_int_equal(finish(tuner, bowl, NULL)->space_size, threads);
    hwpick_tuner_destroy(tuner);
}

static void outstanding_asks_differ_and_the_finals_wait_for_them(void **state)
{
    (void)state;
    hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(grid), .budget = 48));
    bool seen[21][21] = {{false}};
    for (int batch = 0; batch < 6; batch++) {
        const struct hwpick_config *configs[8];
        for (size_t i = 0; i < 8; i++) {
            configs[i] = ask(tuner);
            assert_non_null(configs[i]);
            assert_false(seen[configs[i]->numbers[0]][configs[i]->numbers[1]]);
            seen[configs[i]->numbers[0]][configs[i]->numbers[1]] = true;
        }
        assert_true(batch < 5 || !ask(tuner));
        for (size_t i = 8; i-- > 0;)
            assert_ok(hwpick_tuner_tell(tuner, configs[i], bowl(configs[i], NULL)));
        assert_fails(hwpick_tuner_tell(tuner, configs[0], 1), HWPICK_ERR_INVALID, "already told");
    }
    assert_true(finish(tuner, bowl, NULL)->cost == 10);
    hwpick_tuner_destroy(tuner);
}

static void a_search_longer_than_the_model_visits_everything_once(void **state)
{
    (void)state;
    hwpick_tuner *tuner =
        create(HWPICK_TUNER(HWPICK_TUNABLES(grid), .where = "x < 15", .budget = 999));
    assert_int_equal(finish(tuner, bowl, NULL)->evaluations, 280);
    hwpick_tuner_destroy(tuner);
}

static double mostly_failing(const struct hwpick_config *config, void *user)
{
    return config->numbers[0] > 8 ? NAN : config->numbers[1] > 12 ? -INFINITY : bowl(config, user);
}

static void the_search_keeps_away_from_failures(void **state)
{
    (void)state;
    hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(grid), .budget = 50));
    const struct hwpick_tuning *result = finish(tuner, mostly_failing, NULL);
    assert_true(result->cost == 10);
    assert_in_range(result->failures, 1, 25); /* Chance would give 38. */
    hwpick_tuner_destroy(tuner);
}

/* x = 1 is truly the best. x = 3 looks it once, and x = 2 fails when it is run again. */
static double fickle(const struct hwpick_config *config, void *user)
{
    char *order = user;
    int64_t x = config->numbers[0];
    bool first = !strchr(order, '0' + (int)x);
    order[strlen(order)] = (char)('0' + x);
    return x == 3 && first ? 0.1 : x == 2 && !first ? NAN : (double)x;
}

static void finalists_take_turns_and_luck_does_not_win(void **state)
{
    (void)state;
    char order[64] = "";
    hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(line), .rounds = 3));
    const struct hwpick_tuning *result = finish(tuner, fickle, order);
    assert_string_equal(order + 6, "3121331");
    assert_string_equal(result->best->values[0], "1");
    assert_true(result->cost == 1 && result->failures == 1 && !result->tied);
    hwpick_tuner_destroy(tuner);
}

static double first_alone(const struct hwpick_config *config, void *user)
{
    double noise = user ? 0.02 * hwpick__random_unit(user) : 0;
    return (10 + pow((double)config->numbers[0] - 7, 2)) * (1 + noise);
}

static void ties_go_to_the_default_and_then_to_the_lowest_values(void **state)
{
    (void)state;
    static const struct hwpick_tunable tunables[] = {{"x", "6:7"}, {"y", "1:3"}};
    static const char *const defaults[] = {"7", "2"};
    for (uint64_t seed = 0; seed < 8; seed++) {
        hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(tunables), .seed = seed,
                                                  .defaults = seed % 2 ? defaults : NULL));
        const struct hwpick_tuning *result = finish(tuner, first_alone, NULL);
        assert_int_equal(result->best->numbers[1], seed % 2 ? 2 : 1);
        assert_non_null(result->tied);
        hwpick_tuner_destroy(tuner);
    }
}

static void an_idle_parameter_shows_through_noise(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        uint64_t random = seed;
        hwpick_tuner *tuner =
            create(HWPICK_TUNER(HWPICK_TUNABLES(grid), .budget = 40, .seed = seed));
        assert_int_equal(finish(tuner, first_alone, &random)->no_effect, 1 << 1);
        hwpick_tuner_destroy(tuner);
    }
}

static void a_misleading_warm_start_is_overcome(void **state)
{
    (void)state;
    hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(grid), .budget = 40));
    for (int i = 0; i < 400; i += 3) {
        char x[8];
        char y[8];
        snprintf(x, sizeof x, "%d", 1 + i / 20);
        snprintf(y, sizeof y, "%d", 1 + i % 20);
        assert_ok(hwpick_tuner_warm(tuner, 3, (const char *[]){x, y}, 500 - i));
    }
    const struct hwpick_config *first = ask(tuner);
    assert_true(first->numbers[0] == 20 && first->numbers[1] == 20);
    assert_fails(hwpick_tuner_warm(tuner, 0, first->values, 1), HWPICK_ERR_INVALID, "first ask");
    assert_ok(hwpick_tuner_tell(tuner, first, bowl(first, NULL)));
    assert_true(finish(tuner, bowl, NULL)->cost == 10);
    hwpick_tuner_destroy(tuner);
}

static void proposals_are_checked_and_counted(void **state)
{
    (void)state;
    hwpick_tuner *tuner =
        create(HWPICK_TUNER(HWPICK_TUNABLES(line), .where = "x != 2", .budget = 1));
    const struct hwpick_config *config;
    assert_fails(hwpick_tuner_propose(tuner, (const char *[]){"2"}, &config), HWPICK_ERR_NOT_FOUND,
                 "breaks the constraint");
    assert_ok(hwpick_tuner_propose(tuner, (const char *[]){"3"}, &config));
    assert_fails(hwpick_tuner_propose(tuner, (const char *[]){"3"}, &config),
                 HWPICK_ERR_UNAVAILABLE, "before");
    assert_fails(hwpick_tuner_propose(tuner, (const char *[]){"4"}, &config),
                 HWPICK_ERR_UNAVAILABLE, "over");
    hwpick_tuner_destroy(tuner);
}

static void *work(void *tuner)
{
    const struct hwpick_config *config;
    while (hwpick_tuner_ask(tuner, &config) == HWPICK_OK && config)
        hwpick_tuner_tell(tuner, config, bowl(config, NULL));
    return NULL;
}

static void threads_share_a_tuner(void **state)
{
    (void)state;
    hwpick_tuner *tuner = create(HWPICK_TUNER(HWPICK_TUNABLES(grid), .budget = 60));
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, tuner), 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(finish(tuner, bowl, NULL)->evaluations, 60);
    hwpick_tuner_destroy(tuner);
}

static hwpick_status tune_briefly(void *params)
{
    hwpick_tuner *tuner;
    hwpick_status status = hwpick_tuner_create(NULL, &tuner, params);
    if (status == HWPICK_OK)
        status = hwpick_tuner_warm(tuner, 0, (const char *[]){"3", "4"}, 1);
    const struct hwpick_config *config;
    while (status == HWPICK_OK && (status = hwpick_tuner_ask(tuner, &config)) == HWPICK_OK &&
           config)
        status = hwpick_tuner_tell(tuner, config, bowl(config, NULL));
    hwpick_tuner_destroy(tuner);
    return status;
}

static void running_out_of_memory_is_a_status(void **state)
{
    (void)state;
    static const struct hwpick_tunable names[] = {{"x", NULL}, {"y", NULL}};
    static const char *const rows[] = {"3", "4", "5", "4", "5", "6"};
    heap_fail_each(tune_briefly,
                   HWPICK_TUNER(HWPICK_TUNABLES(grid), .where = "x < 9", .budget = 12));
    heap_fail_each(tune_briefly,
                   HWPICK_TUNER(HWPICK_TUNABLES(names), .candidates = rows, .candidate_count = 3));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_ranges_give_their_values_once),
        cmocka_unit_test(a_tie_goes_to_the_lower_number_however_it_is_written),
        cmocka_unit_test(costs_may_be_zero_negative_or_huge),
        cmocka_unit_test(a_billion_combinations_are_searched_without_listing_them),
        cmocka_unit_test(long_ranges_are_refined_to_their_optimum),
        cmocka_unit_test(needles_in_a_huge_space_are_found_and_emptiness_is_proved),
        cmocka_unit_test(a_tight_bound_on_every_parameter_leaves_a_listed_space),
        cmocka_unit_test(a_listing_loses_no_member_to_its_short_cuts),
        scratch_test(a_constraint_sees_words_and_the_machines_facts),
        cmocka_unit_test(outstanding_asks_differ_and_the_finals_wait_for_them),
        cmocka_unit_test(a_search_longer_than_the_model_visits_everything_once),
        cmocka_unit_test(the_search_keeps_away_from_failures),
        cmocka_unit_test(finalists_take_turns_and_luck_does_not_win),
        cmocka_unit_test(ties_go_to_the_default_and_then_to_the_lowest_values),
        cmocka_unit_test(an_idle_parameter_shows_through_noise),
        cmocka_unit_test(a_misleading_warm_start_is_overcome),
        cmocka_unit_test(proposals_are_checked_and_counted),
        cmocka_unit_test(threads_share_a_tuner),
        cmocka_unit_test(running_out_of_memory_is_a_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
