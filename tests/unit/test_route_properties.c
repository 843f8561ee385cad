/* Random operations against a plain reading of docs/routing.md, which shares no code with
 * src/route/. It takes only the tree from the operation. */
#include "support/random_op.h"

#include "route/op.h"
#include "route/probe.h"

#include <inttypes.h>
#include <stdio.h>

enum { OPERATIONS = 112 / THINNING, CHANGES = 4, POINTS = 300, EXPLAINED = 6 };
enum { SOURCES = HWPICK_SOURCE_DEFAULT + 1 };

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

struct query {
    const struct subject *subject;
    const uint64_t *dims;
    const bool *allowed;
};

struct answer {
    unsigned variant;
    hwpick_source source;
};

static bool is_eligible(const struct subject *subject, unsigned variant)
{
    return variant < subject->model.params.variant_count && subject->model.needs_hold[variant] &&
           !subject->disabled[variant] && !subject->rejected[variant];
}

static bool serves(struct query query, unsigned variant)
{
    return is_eligible(query.subject, variant) && (!query.allowed || query.allowed[variant]) &&
           random_op_is_valid(&query.subject->model, variant, query.dims);
}

static unsigned first_serving(struct query query)
{
    for (unsigned i = 0; i < RANDOM_VARIANTS; i++)
        if (serves(query, i))
            return i;
    return 0;
}

static struct answer guess(struct query query)
{
    const struct random_op *model = &query.subject->model;
    if (serves(query, model->hint))
        return (struct answer){model->hint, HWPICK_SOURCE_HINT};
    struct answer answer = {first_serving(query), HWPICK_SOURCE_DEFAULT};
    for (unsigned i = 0; i < model->params.variant_count; i++)
        if (serves(query, i) &&
            (model->rules[i] ? random_rule_holds(model, model->rules[i], query.dims) : i > 0))
            answer = (struct answer){i, HWPICK_SOURCE_RULE};
    return answer;
}

/* Trust */

struct box {
    bool filled;
    uint64_t low[RANDOM_DIMS], high[RANDOM_DIMS];
};

static void box_add(struct box *box, const uint64_t *dims)
{
    for (size_t dim = 0; dim < RANDOM_DIMS; dim++) {
        box->low[dim] = box->filled && box->low[dim] < dims[dim] ? box->low[dim] : dims[dim];
        box->high[dim] = box->filled && box->high[dim] > dims[dim] ? box->high[dim] : dims[dim];
    }
    box->filled = true;
}

static bool box_holds(const struct box *box, struct query query)
{
    for (size_t dim = 0; dim < query.subject->model.dim_count; dim++)
        if (query.dims[dim] < box->low[dim] || query.dims[dim] > box->high[dim])
            return false;
    return true;
}

static bool is_measured(const struct subject *subject, unsigned variant)
{
    return is_eligible(subject, variant) && subject->model.timed[variant];
}

/* Otherwise no timing could have missed one. */
static bool has_measured_rule(const struct subject *subject)
{
    for (unsigned i = 0; i < RANDOM_VARIANTS; i++)
        if (is_measured(subject, i) && subject->model.rules[i])
            return true;
    return false;
}

/* What the hint and the rules choose among the variants that were timed. */
static unsigned measured_guess(const struct subject *subject, const uint64_t *dims)
{
    struct answer answer = guess((struct query){subject, dims, subject->model.timed});
    return answer.source == HWPICK_SOURCE_DEFAULT ? 0 : answer.variant;
}

/* Lets a box run on past each side that `ruled` comes near: within a factor of 4 for a size, and
 * past the middle for a real. */
static void open_tested_sides(const struct random_op *model, const struct box *timed,
                              const struct box *ruled, struct box *box)
{
    for (size_t dim = 0; ruled->filled && dim < model->dim_count; dim++) {
        bool is_size = !strchr("tr", model->dim_names[dim]), is_real = model->dim_names[dim] == 'r';
        double middle =
            is_real ? (hwpick_real_value(timed->low[dim]) + hwpick_real_value(timed->high[dim])) / 2
                    : 0;
        if (is_size ? ruled->low[dim] / 4 <= timed->low[dim]
                    : is_real && hwpick_real_value(ruled->low[dim]) <= middle)
            box->low[dim] = 0;
        if (is_size ? ruled->high[dim] >= timed->high[dim] / 4
                    : is_real && hwpick_real_value(ruled->high[dim]) >= middle)
            box->high[dim] = UINT64_MAX;
    }
}

/* Whether the timings speak for this call against the rule that gives it to `variant`. */
static bool is_rule_tested(struct query query, unsigned variant)
{
    const struct random_op *model = &query.subject->model;
    struct box timed = {0}, ruled = {0};
    uint64_t dims[HWPICK_MAX_DIMS] = {0};
    for (size_t i = 0; random_op_timed_call(model, i, dims); i++) {
        if (!random_op_is_valid(model, variant, dims))
            continue;
        box_add(&timed, dims);
        if (measured_guess(query.subject, dims) == variant)
            box_add(&ruled, dims);
    }
    struct box tested = timed;
    open_tested_sides(model, &timed, &ruled, &tested);
    return !has_measured_rule(query.subject) || box_holds(&tested, query);
}

/* Whether each of a rule's outermost terms holds for this call, or failed on one that was timed. */
static bool are_terms_tried(struct query query, const struct rule *rule)
{
    const struct random_op *model = &query.subject->model;
    if (rule->symbol && rule->symbol[0] == '&')
        return are_terms_tried(query, rule->left) && are_terms_tried(query, rule->right);
    uint64_t dims[HWPICK_MAX_DIMS] = {0};
    for (size_t i = 0; random_op_timed_call(model, i, dims); i++)
        if (!random_rule_holds(model, rule, dims))
            return true;
    return random_rule_holds(model, rule, query.dims);
}

/* Without a `valid`, its `when` may be a guard. It was then timed on every call of the grid. */
static bool is_trusted(struct query query, unsigned variant)
{
    const struct random_op *model = &query.subject->model;
    const struct rule *rule = model->rules[variant];
    if (!variant || !rule || model->valid[variant] || random_rule_holds(model, rule, query.dims))
        return true;
    struct box timed = {0};
    uint64_t dims[HWPICK_MAX_DIMS] = {0};
    for (size_t i = 0; random_op_timed_call(model, i, dims); i++)
        box_add(&timed, dims);
    return box_holds(&timed, query) && are_terms_tried(query, rule);
}

/* The ladder */

/* How often each limit on trust decided, so that neither goes untested. */
static size_t rules_kept, variants_held_back;

static unsigned best_ranked(struct query query)
{
    const struct hwpick__tree *tree = &query.subject->op->lanes[0].tree;
    const struct hwpick__fork *leaf = tree->fork_count ? hwpick__tree_leaf(tree, query.dims) : NULL;
    for (size_t i = 0; leaf && i < leaf->rank_count + tree->order_count; i++) {
        unsigned variant =
            tree->ranks[i < leaf->rank_count ? leaf->otherwise + i : i - leaf->rank_count];
        if (!query.subject->model.timed[variant] || !serves(query, variant))
            continue;
        if (is_trusted(query, variant))
            return variant;
        variants_held_back++;
    }
    return HWPICK_NO_VARIANT;
}

static struct answer weigh_evidence(struct query query)
{
    const struct random_op *model = &query.subject->model;
    struct answer answer = guess(query);
    bool is_default = answer.source == HWPICK_SOURCE_DEFAULT;
    if (!is_default && !model->timed[answer.variant])
        return answer;
    if ((!is_default || (serves(query, 0) && model->timed[0])) &&
        !is_rule_tested(query, answer.variant)) {
        rules_kept++;
        return answer;
    }
    unsigned best = best_ranked(query);
    if (best != HWPICK_NO_VARIANT)
        return (struct answer){best, HWPICK_SOURCE_MEASURED};
    return (struct answer){first_serving(query), HWPICK_SOURCE_DEFAULT};
}

/* Nothing says whether a NaN or no category is like the calls that were timed. */
static bool is_left_open(struct query query)
{
    return has_measured_rule(query.subject) && random_op_strays(&query.subject->model, query.dims);
}

/* Any variant that can serve will then do, as long as every view gives the same. */
static struct answer ask_library(struct query query)
{
    struct hwpick__decision decision =
        hwpick__shelf_probe(query.subject->op->shelves, query.dims, query.allowed, 0, NULL)
            .decision;
    assert_true(serves(query, decision.variant) || decision.variant == first_serving(query));
    return (struct answer){decision.variant, decision.source};
}

static struct answer climb_down(struct query query)
{
    const struct random_op *model = &query.subject->model;
    if (serves(query, query.subject->forced))
        return (struct answer){query.subject->forced, HWPICK_SOURCE_FORCED};
    for (size_t variable = 0; variable < 2; variable++)
        for (enum reach reach = REACH_NAME; reach < REACH_OTHER; reach++)
            for (size_t i = 0; i < model->override_counts[variable]; i++) {
                const struct override_entry *entry = &model->overrides[variable][i];
                if (entry->reach == reach && serves(query, entry->variant))
                    return (struct answer){entry->variant, HWPICK_SOURCE_OVERRIDE};
            }
    for (size_t i = 0; i < RANDOM_SWITCHES; i++)
        if (serves(query, model->switched_to[i]))
            return (struct answer){model->switched_to[i], HWPICK_SOURCE_SWITCH};
    return is_left_open(query) ? ask_library(query) : weigh_evidence(query);
}

/* On a call that was timed. Where the winner is out of use, a leaf's ranking is only an average. */
static bool is_fastest(struct query query, unsigned variant)
{
    const struct random_op *model = &query.subject->model;
    unsigned best = variant;
    for (unsigned i = 0; i < model->params.variant_count; i++)
        if (model->timed[i] && !query.subject->rejected[i] &&
            random_op_is_valid(model, i, query.dims)) {
            double time_ns = random_op_time_ns(model, i, query.dims);
            if (!serves(query, i) &&
                time_ns < NEAR_TIE * random_op_time_ns(model, variant, query.dims))
                return true;
            best = time_ns < random_op_time_ns(model, best, query.dims) ? i : best;
        }
    return random_op_time_ns(model, variant, query.dims) <=
           NEAR_TIE * random_op_time_ns(model, best, query.dims);
}

static void check(bool holds, const char *what, struct query query)
{
    if (!holds)
        fail_msg(
            "%s is wrong for seed %" PRIu64 " at %" PRIu64 ", %" PRIu64 ", %" PRIu64 ", %" PRIu64,
            what, query.subject->seed, query.dims[0], query.dims[1], query.dims[2], query.dims[3]);
}

/* Whether the dimensions from `first` on are what a pick takes them for if they are left out. */
static bool ends_blank(const struct random_op *model, const uint64_t *dims, size_t first)
{
    for (size_t dim = first; dim < model->dim_count; dim++)
        if (dims[dim] != (model->dim_names[dim] == 'r' ? hwpick_real(0) : 0))
            return false;
    return true;
}

static struct answer check_picks(struct query query)
{
    const struct random_op *model = &query.subject->model;
    const hwpick_op *op = query.subject->op;
    const uint64_t *dims = query.dims;
    struct answer answer = climb_down(query);
    unsigned expected = answer.variant;
    check(hwpick_pick_among(op, dims, model->dim_count, query.allowed) == expected,
          "hwpick_pick_among()", query);
    if (query.allowed)
        return answer;
    check(answer.source != HWPICK_SOURCE_MEASURED || is_fastest(query, expected), "the tree",
          query);
    check(hwpick_pick_n(op, dims, HWPICK_MAX_DIMS) == expected, "hwpick_pick_n()", query);
    check(!ends_blank(model, dims, 2) || hwpick_pick2(op, dims[0], dims[1]) == expected,
          "hwpick_pick2()", query);
    check(!ends_blank(model, dims, 1) || hwpick_pick(op, dims[0]) == expected, "hwpick_pick()",
          query);
    for (unsigned i = 0; i < model->params.variant_count; i++)
        check(hwpick_op_valid(op, i, dims, model->dim_count) == random_op_is_valid(model, i, dims),
              "hwpick_op_valid()", query);
    return answer;
}

static void check_explanation(struct query query, struct answer answer)
{
    const struct random_op *model = &query.subject->model;
    const struct hwpick_explanation *why;
    hwpick_status status =
        hwpick_explain_among(query.subject->op, &why, query.dims, model->dim_count, query.allowed);
    assert_status(status, random_op_strays(model, query.dims) ? HWPICK_ERR_INVALID : HWPICK_OK);
    if (status != HWPICK_OK)
        return;
    check(why->variant == answer.variant && why->source == answer.source, "the explanation", query);
    check(why->runner_up == HWPICK_NO_VARIANT || serves(query, why->runner_up), "the runner-up",
          query);
    for (unsigned i = 0; i < why->candidate_count; i++)
        check((why->candidates[i]->eligible && why->candidates[i]->valid &&
               why->candidates[i]->allowed) == serves(query, i),
              "a candidate", query);
    uint64_t other[HWPICK_MAX_DIMS];
    for (size_t dim = 0; dim < model->dim_count; dim++)
        other[dim] = why->deciding_dims >> dim & 1 ? query.dims[dim] : ~query.dims[dim];
    check(hwpick_pick_among(query.subject->op, other, model->dim_count, query.allowed) ==
              answer.variant,
          "deciding_dims", query);
    hwpick_explanation_destroy(why);
}

/* The routes, with their conditions parsed. */
struct listed {
    const struct hwpick_routes *routes;
    const struct hwpick__guard **conditions;
    struct hwpick__arena arena;
};

static const struct hwpick__guard *parse(const struct subject *subject, struct hwpick__arena *arena,
                                         const char *text)
{
    const struct hwpick__guard *guard = NULL;
    if (text)
        assert_ok(hwpick__guard_create(arena, text, &subject->op->dims, NULL, &guard));
    return guard;
}

static const struct hwpick_route *follow_steps(struct query query,
                                               const struct hwpick_routes *routes)
{
    struct hwpick__arena arena = {0};
    const struct hwpick_route_step *step = routes->first_step[HWPICK_CORE_AUTO];
    while (step->test)
        step = hwpick__guard_holds(parse(query.subject, &arena, step->test), query.dims) ? step->yes
                                                                                         : step->no;
    hwpick__arena_release(&arena);
    return step->route;
}

static bool covers(const struct listed *listed, size_t index, const uint64_t *dims)
{
    const struct hwpick_route *route = listed->routes->routes[index];
    for (size_t dim = 0; dim < listed->routes->dim_count; dim++)
        if (dims[dim] < route->min[dim] || dims[dim] > route->max[dim])
            return false;
    return hwpick__guard_holds(listed->conditions[index], dims);
}

static void check_routes(struct query query, const struct listed *listed, struct answer answer)
{
    const struct random_op *model = &query.subject->model;
    const struct hwpick_route *route = follow_steps(query, listed->routes);
    check(route->variant == answer.variant && route->source == answer.source, "the steps' route",
          query);
    if (random_op_strays(model, query.dims))
        return;
    /* No condition holds where it is unknown, so such a call may be in no route. */
    bool may_overflow = model->has_product &&
                        (query.dims[0] | query.dims[1] | query.dims[2] | query.dims[3]) > INT32_MAX;
    size_t covering = 0;
    for (size_t i = 0; i < listed->routes->route_count; i++) {
        const struct hwpick_route *cover = listed->routes->routes[i];
        if (covers(listed, i, query.dims) && ++covering)
            check(may_overflow ? cover->variant == route->variant && cover->source == route->source
                               : cover == route,
                  "the route", query);
    }
    check(may_overflow || covering == 1, "the number of routes", query);
}

static hwpick_source check_point(struct subject *subject, const struct listed *listed,
                                 const uint64_t *dims, bool explain)
{
    struct query query = {subject, dims, NULL};
    struct answer answer = check_picks(query);
    check_routes(query, listed, answer);
    if (explain)
        check_explanation(query, answer);

    bool allowed[RANDOM_VARIANTS];
    unsigned quarters = random_below(&subject->model, 5);
    for (size_t i = 0; i < RANDOM_VARIANTS; i++)
        allowed[i] = random_below(&subject->model, 4) < quarters;
    query.allowed = allowed;
    struct answer among = check_picks(query);
    if (explain)
        check_explanation(query, among);
    return answer.source;
}

/* At the boundaries that the rules have, and at those that the table claims. */
static void check_table(struct subject *subject, size_t *seen)
{
    struct random_op *model = &subject->model;
    struct listed listed = {0};
    assert_ok(hwpick_routes_create(subject->op, &listed.routes));
    size_t count = listed.routes->route_count;
    listed.conditions = hwpick__arena_alloc(&listed.arena, count, sizeof(void *));
    assert_non_null(listed.conditions);
    for (size_t i = 0; i < count; i++)
        listed.conditions[i] = parse(subject, &listed.arena, listed.routes->routes[i]->condition);

    size_t points = random_op_point_count(model);
    uint64_t dims[HWPICK_MAX_DIMS] = {0};
    for (size_t i = 0; i < points && i < POINTS; i++) {
        random_op_point(model, points > POINTS ? random_below(model, points) : i, dims);
        bool explain = random_below(model, points < POINTS ? points : POINTS) < EXPLAINED;
        seen[check_point(subject, &listed, dims, explain)]++;
    }
    for (size_t i = 0; i < 2 * count; i += 1 + 2 * (count / POINTS)) {
        const struct hwpick_route *route = listed.routes->routes[i / 2];
        for (size_t dim = 0; dim < model->dim_count; dim++) {
            dims[dim] = i % 2 ? route->max[dim] : route->min[dim];
            if (model->dim_names[dim] == 'r' && !dims[dim])
                dims[dim] = hwpick_real(-1e300);
        }
        check_point(subject, &listed, dims, random_below(model, 2 * count) < EXPLAINED);
    }
    hwpick_routes_destroy(listed.routes);
    hwpick__arena_release(&listed.arena);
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
        assert_true(seen[source] > 1000 / THINNING);
    assert_true(rules_kept > 1000 / THINNING && variants_held_back > 1000 / THINNING);
}

/* Costs that no short decimal holds, so that any rounding in the file would move a threshold. */
static void import_awkward_timings(struct subject *subject)
{
    struct random_op *model = &subject->model;
    struct hwpick_timing timings[24] = {0};
    for (size_t i = 0; i < HWPICK__COUNT(timings); i++) {
        random_op_timed_call(model, random_below(model, 1000), timings[i].sizes);
        unsigned variant =
            random_below(model, model->params.variant_count < 3 ? model->params.variant_count : 3);
        timings[i].variant = random_op_is_valid(model, variant, timings[i].sizes) ? variant : 0;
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
        assert_int_equal(after->routes[i]->variant, route->variant);
        assert_string_equal(after->routes[i]->calls_text, route->calls_text);
        for (size_t end = 0; end < 2; end++) {
            const uint64_t *dims = end ? route->max : route->min;
            assert_int_equal(hwpick_pick_n(b, dims, before->dim_count),
                             hwpick_pick_n(a, dims, before->dim_count));
        }
    }
    hwpick_routes_destroy(before);
    hwpick_routes_destroy(after);
}

static void saving_then_loading_changes_no_pick(void **state)
{
    (void)state;
    for (uint64_t seed = 1000; seed < 1000 + OPERATIONS / 3; seed++) {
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
