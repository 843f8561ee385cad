/* Random operations against a plain reading of docs/routing.md, which shares no code with
 * src/route/. */
#include "support/random_op.h"

#include <inttypes.h>
#include <stdio.h>

enum { OPERATIONS = 160, CHANGES = 4, EXPLAINED = 6, SOURCES = HWPICK_SOURCE_DEFAULT + 1 };

/* The fit may give a near tie to either. */
#define NEAR_TIE 1.15

struct subject {
    struct random_op model;
    uint64_t seed;
    bool disabled[RANDOM_VARIANTS];
    bool rejected[RANDOM_VARIANTS];
    unsigned forced;
    hwpick_context *context;
    hwpick_op *op;
};

struct answer {
    unsigned variant; /* Where measurements decide, see is_fastest(). */
    hwpick_source source;
};

enum truth { IS_FALSE, IS_UNKNOWN, IS_TRUE };

static enum truth evaluate(const struct rule *rule, const uint64_t *dims)
{
    if (!rule->symbol)
        return IS_UNKNOWN;
    if (rule->left && !rule->right)
        return IS_TRUE - evaluate(rule->left, dims);
    if (rule->left) {
        enum truth a = evaluate(rule->left, dims), b = evaluate(rule->right, dims);
        return (rule->symbol[0] == '&') == (a < b) ? a : b;
    }
    int64_t size = dims[rule->dim] > INT64_MAX ? INT64_MAX : (int64_t)dims[rule->dim];
    bool holds = size == rule->bound
                     ? rule->symbol[1] == '=' && rule->symbol[0] != '!'
                     : strpbrk(rule->symbol, size < rule->bound ? "<!" : ">!") != NULL;
    return holds ? IS_TRUE : IS_FALSE;
}

static bool is_eligible(const struct subject *subject, unsigned variant)
{
    return variant < subject->model.params.variant_count && subject->model.needs_hold[variant] &&
           !subject->disabled[variant] && !subject->rejected[variant];
}

static bool is_timed(const struct subject *subject, unsigned variant)
{
    return is_eligible(subject, variant) && subject->model.timed[variant];
}

static struct answer guess(const struct subject *subject, const uint64_t *dims)
{
    const struct random_op *model = &subject->model;
    if (is_eligible(subject, model->hint))
        return (struct answer){model->hint, HWPICK_SOURCE_HINT};
    struct answer answer = {0, HWPICK_SOURCE_DEFAULT};
    for (unsigned i = 0; i < model->params.variant_count; i++)
        if (is_eligible(subject, i) &&
            (model->rules[i] ? evaluate(model->rules[i], dims) == IS_TRUE : i > 0))
            answer = (struct answer){i, HWPICK_SOURCE_RULE};
    return answer;
}

static struct answer climb_down(const struct subject *subject, const uint64_t *dims)
{
    const struct random_op *model = &subject->model;
    if (is_eligible(subject, subject->forced))
        return (struct answer){subject->forced, HWPICK_SOURCE_FORCED};
    for (size_t variable = 0; variable < 2; variable++)
        for (enum reach reach = REACH_NAME; reach < REACH_OTHER; reach++)
            for (size_t i = 0; i < model->override_counts[variable]; i++) {
                const struct override_entry *entry = &model->overrides[variable][i];
                if (entry->reach == reach && is_eligible(subject, entry->variant))
                    return (struct answer){entry->variant, HWPICK_SOURCE_OVERRIDE};
            }
    for (size_t i = 0; i < RANDOM_SWITCHES; i++)
        if (is_eligible(subject, model->switched_to[i]))
            return (struct answer){model->switched_to[i], HWPICK_SOURCE_SWITCH};

    struct answer answer = guess(subject, dims);
    bool stands = answer.source != HWPICK_SOURCE_DEFAULT && !is_timed(subject, answer.variant);
    for (unsigned i = 0; !stands && i < model->params.variant_count; i++)
        if (is_timed(subject, i))
            answer.source = HWPICK_SOURCE_MEASURED;
    return answer;
}

static bool is_fastest(const struct subject *subject, unsigned variant, const uint64_t *dims)
{
    if (!is_timed(subject, variant))
        return false;
    double time_ns = random_op_time_ns(&subject->model, variant, dims);
    for (unsigned i = 0; i < subject->model.params.variant_count; i++)
        if (is_timed(subject, i) &&
            time_ns > NEAR_TIE * random_op_time_ns(&subject->model, i, dims))
            return false;
    return true;
}

static void check(bool holds, const char *what, const struct subject *subject, const uint64_t *dims)
{
    if (!holds)
        fail_msg("%s is wrong for seed %" PRIu64 " at %" PRIu64 ", %" PRIu64 ", %" PRIu64, what,
                 subject->seed, dims[0], dims[1], dims[2]);
}

static struct answer check_picks(const struct subject *subject, const uint64_t *dims)
{
    size_t dim_count = subject->model.dim_count;
    struct answer answer = climb_down(subject, dims);
    unsigned picked = hwpick_pick_n(subject->op, dims, dim_count);
    check(answer.source == HWPICK_SOURCE_MEASURED ? is_fastest(subject, picked, dims)
                                                  : picked == answer.variant,
          "hwpick_pick_n()", subject, dims);
    check(dims[2] || hwpick_pick2(subject->op, dims[0], dims[1]) == picked, "hwpick_pick2()",
          subject, dims);
    check(dims[1] || dims[2] || hwpick_pick(subject->op, dims[0]) == picked, "hwpick_pick()",
          subject, dims);
    return (struct answer){picked, answer.source};
}

static bool covers(const struct hwpick_route *route, const uint64_t *dims, size_t dim_count)
{
    for (size_t dim = 0; dim < dim_count; dim++)
        if (dims[dim] < route->min[dim] || dims[dim] > route->max[dim])
            return false;
    return true;
}

static hwpick_source check_point(struct subject *subject, const struct hwpick_routes *routes,
                                 const uint64_t *dims, bool explain)
{
    struct answer answer = check_picks(subject, dims);
    size_t covering = 0;
    for (size_t i = 0; i < routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i];
        if (covers(route, dims, routes->dim_count) && ++covering)
            check(route->variant == answer.variant && route->source == answer.source, "the route",
                  subject, dims);
    }
    check(covering == 1, "the number of routes", subject, dims);
    if (explain) {
        const struct hwpick_explanation *why;
        assert_ok(hwpick_explain(subject->op, &why, dims, routes->dim_count));
        check(why->variant == answer.variant && why->source == answer.source, "the explanation",
              subject, dims);
        hwpick_explanation_destroy(why);
    }
    return answer.source;
}

/* At the boundaries that the rules have, and at those that the table claims. */
static void check_table(struct subject *subject, size_t *seen)
{
    struct random_op *model = &subject->model;
    const struct hwpick_routes *routes;
    assert_ok(hwpick_routes_create(subject->op, &routes));
    size_t points = model->size_counts[0] * model->size_counts[1] * model->size_counts[2];
    uint64_t dims[HWPICK_MAX_DIMS];
    for (size_t i = 0; random_op_point(model, i, dims); i++)
        seen[check_point(subject, routes, dims, random_below(model, points) < EXPLAINED)]++;
    for (size_t i = 0; i < 2 * routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i / 2];
        for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++)
            dims[dim] = dim >= model->dim_count ? 0 : i % 2 ? route->max[dim] : route->min[dim];
        check_point(subject, routes, dims,
                    random_below(model, 2 * routes->route_count) < EXPLAINED);
    }
    hwpick_routes_destroy(routes);
}

static void change_something(struct subject *subject)
{
    unsigned variant = random_below(&subject->model, subject->model.params.variant_count);
    unsigned change = random_below(&subject->model, 8);
    if (change == 0) {
        bool can = is_eligible(subject, variant);
        assert_status(hwpick_op_force(subject->op, variant),
                      can ? HWPICK_OK : HWPICK_ERR_UNAVAILABLE);
        subject->forced = can ? variant : subject->forced;
    } else if (change == 1) {
        assert_ok(hwpick_op_force(subject->op, subject->forced = HWPICK_NO_VARIANT));
    } else if (change == 2 && variant) {
        assert_ok(hwpick_op_reject(subject->op, variant, "wrong"));
        subject->rejected[variant] = true;
    } else if (change <= 5 && variant) {
        subject->disabled[variant] = !subject->disabled[variant];
        assert_ok((subject->disabled[variant] ? hwpick_op_disable : hwpick_op_enable)(subject->op,
                                                                                      variant));
    } else {
        random_op_import(&subject->model, subject->op);
    }
}

static void subject_open(struct subject *subject, uint64_t seed)
{
    *subject = (struct subject){.seed = seed, .forced = HWPICK_NO_VARIANT};
    random_op_make(&subject->model, seed);
    assert_ok(hwpick_open(&subject->context, HWPICK_PARAMS(.app = "app")));
    assert_ok(hwpick_op_create(subject->context, &subject->op, &subject->model.params));
}

static void subject_close(struct subject *subject)
{
    hwpick_close(subject->context);
    hwpick__arena_release(&subject->model.arena);
}

static void every_view_of_a_table_agrees_with_a_plain_ladder(void **state)
{
    (void)state;
    size_t seen[SOURCES] = {0};
    for (uint64_t seed = 0; seed < OPERATIONS; seed++) {
        struct subject subject;
        subject_open(&subject, seed);
        check_table(&subject, seen);
        for (size_t i = 0; i < CHANGES; i++) {
            change_something(&subject);
            check_table(&subject, seen);
        }
        subject_close(&subject);
    }
    for (size_t source = 0; source < SOURCES; source++)
        assert_true(seen[source] > 1000);
}

/* Costs that no short decimal holds, so that any rounding in the file would move a threshold. */
static void import_awkward_timings(struct subject *subject)
{
    struct random_op *model = &subject->model;
    struct hwpick_timing timings[24] = {0};
    for (size_t i = 0; i < HWPICK__COUNT(timings); i++) {
        for (size_t dim = 0; dim < model->dim_count; dim++)
            timings[i].sizes[dim] = UINT64_C(1) << 12 * random_below(model, dim ? 2 : 4);
        timings[i].variant =
            random_below(model, model->params.variant_count < 3 ? model->params.variant_count : 3);
        timings[i].time_ns = (1 + random_below(model, 100000)) / 7.0;
        timings[i].setup_ns = random_below(model, 100000) / 3.0;
    }
    assert_ok(hwpick_op_import(subject->op, timings, HWPICK__COUNT(timings), sizeof *timings));
}

static void assert_same_routes(hwpick_op *a, hwpick_op *b)
{
    const struct hwpick_routes *before, *after;
    assert_ok(hwpick_routes_create(a, &before));
    assert_ok(hwpick_routes_create(b, &after));
    assert_int_equal(after->route_count, before->route_count);
    for (size_t i = 0; i < before->route_count; i++) {
        const struct hwpick_route *route = before->routes[i];
        assert_memory_equal(after->routes[i]->max, route->max, sizeof route->max);
        assert_int_equal(after->routes[i]->source, route->source);
        assert_int_equal(hwpick_pick_n(b, route->min, before->dim_count), route->variant);
        assert_int_equal(hwpick_pick_n(b, route->max, before->dim_count), route->variant);
    }
    hwpick_routes_destroy(before);
    hwpick_routes_destroy(after);
}

static void saving_then_loading_changes_no_pick(void **state)
{
    (void)state;
    for (uint64_t seed = 1000; seed < 1000 + OPERATIONS / 2; seed++) {
        struct subject subject;
        subject_open(&subject, seed);
        random_op_import(&subject.model, subject.op);
        import_awkward_timings(&subject);
        unsigned wrong = random_below(&subject.model, subject.model.params.variant_count);
        if (wrong)
            assert_ok(hwpick_op_reject(subject.op, wrong, "it gave \"1\" for \\0"));
        assert_ok(hwpick_profile_save(subject.context, "saved"));

        hwpick_context *later;
        hwpick_op *op;
        assert_ok(hwpick_open(&later, HWPICK_PARAMS(.app = "app", .profile_path = "saved")));
        assert_ok(hwpick_op_create(later, &op, &subject.model.params));
        for (uint64_t calls = 0; calls < 2; calls++) {
            assert_ok(hwpick_op_expect_calls(subject.op, calls));
            assert_ok(hwpick_op_expect_calls(op, calls));
            assert_same_routes(subject.op, op);
        }
        hwpick_close(later);
        subject_close(&subject);
        assert_int_equal(remove("saved"), 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(every_view_of_a_table_agrees_with_a_plain_ladder),
        scratch_test(saving_then_loading_changes_no_pick),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
