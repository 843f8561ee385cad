/* Random rules on products of sizes, beside timings: the listed routes against picks. */
#include "support/rig.h"

#include "route/op.h"
#include "stats/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { OPERATIONS = 24 / THINNING, VARIANTS = 5, MOST_ROUTES = 1024, MOST_TIMED = 32 };

struct product_op {
    struct rig rig; /* First, so that the two share an address. */
    uint64_t seed, random;
    size_t rank;
    bool is_uniform; /* Every rule is on the whole volume. */
    struct hwpick_variant variants[VARIANTS];
    char rules[VARIANTS][2][96];
    double fixed_ns[VARIANTS], each_ns[VARIANTS], skew[VARIANTS];
};

static unsigned below(struct product_op *op, size_t count)
{
    return (unsigned)(hwpick__random(&op->random) % count);
}

static double cost_ns(struct rig *rig, unsigned variant, const uint64_t *dims)
{
    const struct product_op *op = (const struct product_op *)rig;
    double volume = (double)dims[0] * (double)dims[1] * (op->rank > 2 ? (double)dims[2] : 1);
    return (op->fixed_ns[variant] + op->each_ns[variant] * volume) *
           pow(1 + (double)dims[1], op->skew[variant]);
}

static const char *make_rule(struct product_op *op, char text[96])
{
    static const char *const others[] = {"m * n",       "1.0 * n * m", "n * m / 4 + n",
                                         "0.5 * n * m", "n * n",       "n - m"};
    static const char *const forms[] = {"%s >= %u",
                                        "%s < %u",
                                        "%s >= %u && %s < %u",
                                        "%s >= %u && %s < %u",
                                        "%s <= %u || %s > %u",
                                        "!(%s > %u) && %s != %u",
                                        "%s == %u || %s >= %u",
                                        "%s > %u && n %% 2 == 0 && %s <= %u"};
    const char *quantity = !op->is_uniform && below(op, 2)
                               ? others[below(op, HWPICK__COUNT(others))]
                           : op->rank > 2 ? "m * n * k"
                                          : "n * m";
    unsigned low = 4u << 2 * below(op, 5);
    const char *form = forms[below(op, HWPICK__COUNT(forms))];
    size_t len = 0;
    for (; *form; form++) {
        if (*form != '%' || *++form == '%')
            text[len++] = *form;
        else if (*form == 's')
            len += (size_t)snprintf(text + len, 96 - len, "%s", quantity);
        else
            len += (size_t)snprintf(text + len, 96 - len, "%u", (low *= 4) / 4);
    }
    return text;
}

static void import_grid(struct product_op *op)
{
    struct hwpick_timing timings[VARIANTS * 6 * 6 * 6];
    size_t count = 0;
    for (unsigned i = 0; i < VARIANTS * 6 * 6 * (op->rank > 2 ? 6 : 1); i++) {
        unsigned at = i / VARIANTS;
        struct hwpick_timing *timing = &timings[count];
        *timing = (struct hwpick_timing){
            .variant = i % VARIANTS,
            .sizes = {1u << at % 6, 1u << at / 6 % 6, op->rank > 2 ? 1u << at / 36 : 0}};
        timing->time_ns = cost_ns(&op->rig, i % VARIANTS, timing->sizes);
        count += hwpick_op_valid(op->rig.op, i % VARIANTS, timing->sizes, op->rank);
    }
    assert_ok(hwpick_op_import(op->rig.op, timings, count, sizeof *timings));
}

static void open_product_op(struct product_op *op, uint64_t seed)
{
    static const char *const names[VARIANTS] = {"a", "b", "c", "d", "e"};
    *op = (struct product_op){
        .rig = {.cost_ns = cost_ns}, .seed = seed, .random = seed, .rank = seed % 3 ? 2 : 3};
    op->is_uniform = seed % 4 < 2;
    for (size_t i = 0; i < VARIANTS; i++) {
        op->variants[i] = (struct hwpick_variant){.name = names[i]};
        op->variants[i].when = i ? make_rule(op, op->rules[i][0]) : NULL;
        op->variants[i].valid = i && !below(op, 5) ? make_rule(op, op->rules[i][1]) : NULL;
        op->fixed_ns[i] = 100 << below(op, 5);
        op->each_ns[i] = 2000.0 / op->fixed_ns[i] * (1 + below(op, 3));
        op->skew[i] = below(op, 3) / 10.0;
    }
    rig_open(&op->rig, HWPICK_OP(.name = "op", .dims = op->rank > 2 ? "n, m, k" : "n, m",
                                 HWPICK_VARIANTS(op->variants)));
    if (seed % 2)
        import_grid(op);
    else
        assert_ok(hwpick_calibrate(
            op->rig.op,
            HWPICK_WORKLOAD(.user = &op->rig, .run = rig_run, .min = {1, 1, op->rank > 2},
                            .max = {2 * MOST_TIMED, MOST_TIMED, op->rank > 2 ? MOST_TIMED : 0}),
            HWPICK_CALIBRATE(.budget_ns = 10000000)));
}

/* The steps and the conditions, parsed. */
struct parsed_step {
    const struct hwpick__guard *test;
    const struct parsed_step *next[2];
    const struct hwpick_route *route;
};

struct listing {
    const struct product_op *op;
    const struct hwpick_routes *routes;
    const struct hwpick__guard *conditions[MOST_ROUTES];
    const struct parsed_step *first;
    bool is_reached[MOST_ROUTES];
    struct hwpick__arena arena;
};

static const struct hwpick__guard *parse(struct listing *listing, const char *text)
{
    const struct hwpick__guard *guard = NULL;
    if (text)
        assert_ok(
            hwpick__guard_create(&listing->arena, text, &listing->op->rig.op->dims, NULL, &guard));
    return guard;
}

static const struct parsed_step *parse_steps(struct listing *listing,
                                             const struct hwpick_route_step *step)
{
    struct parsed_step *parsed = hwpick__arena_alloc(&listing->arena, 1, sizeof *parsed);
    assert_non_null(parsed);
    *parsed = (struct parsed_step){.test = parse(listing, step->test), .route = step->route};
    for (size_t holds = 0; step->test && holds < 2; holds++)
        parsed->next[holds] = parse_steps(listing, holds ? step->yes : step->no);
    return parsed;
}

static void check_call(struct listing *listing, const uint64_t *call)
{
    const struct parsed_step *step = listing->first;
    while (step->test)
        step = step->next[hwpick__guard_holds(step->test, call)];
    bool may_overflow = (call[0] | call[1] | call[2]) >> 20;
    bool is_right = step->route->variant == hwpick_pick_n(listing->op->rig.op, call, 3);
    size_t covering = 0;
    for (size_t i = 0; i < listing->routes->route_count; i++) {
        const struct hwpick_route *route = listing->routes->routes[i];
        bool covers = true;
        for (size_t dim = 0; dim < 3; dim++)
            covers &= call[dim] >= route->min[dim] && call[dim] <= route->max[dim];
        if (!covers || !hwpick__guard_holds(listing->conditions[i], call))
            continue;
        covering++;
        listing->is_reached[i] = true;
        is_right &= route->variant == step->route->variant && route->source == step->route->source;
        is_right &= may_overflow || route == step->route;
    }
    if (!is_right || (!may_overflow && covering != 1))
        fail_msg("seed %" PRIu64 ": %" PRIu64 ", %" PRIu64 ", %" PRIu64 " is in %zu routes of\n%s",
                 listing->op->seed, call[0], call[1], call[2], covering, listing->routes->text);
}

/* Every small size, then sparser ones, and some whose products overflow. Returns how many. */
static size_t list_sizes(uint64_t sparseness, uint64_t *sizes)
{
    static const uint64_t large[] = {100000, UINT64_C(1) << 32, INT64_MAX, UINT64_MAX};
    size_t count = 0;
    for (uint64_t size = 0; size < 6000; size += 1 + size / sparseness)
        sizes[count++] = size;
    memcpy(sizes + count, large, sizeof large);
    return count + HWPICK__COUNT(large);
}

/* Returns how many routes no call reached. */
static size_t check_listing(const struct product_op *op, const struct hwpick_routes *routes)
{
    struct listing listing = {.op = op, .routes = routes};
    assert_at_most(routes->route_count, MOST_ROUTES);
    for (size_t i = 0; i < routes->route_count; i++)
        listing.conditions[i] = parse(&listing, routes->routes[i]->condition);
    listing.first = parse_steps(&listing, routes->first_step[HWPICK_CORE_AUTO]);
    uint64_t sizes[256];
    size_t count = list_sizes(op->rank > 2 ? 3 : 24, sizes), unreached = 0;
    for (size_t i = 0; i < count * count * (op->rank > 2 ? count : 1); i++)
        check_call(&listing, (uint64_t[HWPICK_MAX_DIMS]){sizes[i % count], sizes[i / count % count],
                                                         sizes[i / count / count]});
    for (size_t i = 0; i < routes->route_count; i++)
        unreached += !listing.is_reached[i];
    hwpick__arena_release(&listing.arena);
    return unreached;
}

static void routes_cover_each_call_once_and_few_are_empty(void **state)
{
    (void)state;
    size_t listed = 0, unreached = 0, mixed = 0;
    for (uint64_t seed = 0; seed < OPERATIONS; seed++) {
        struct product_op op;
        open_product_op(&op, seed);
        const struct hwpick_routes *routes;
        assert_ok(hwpick_routes_create(op.rig.op, &routes));
        size_t missed = check_listing(&op, routes);
        listed += op.is_uniform ? routes->route_count : 0;
        unreached += op.is_uniform ? missed : 0;
        mixed += strstr(routes->text, " measured ") && strstr(routes->text, " rule ");
        hwpick_routes_destroy(routes);
        rig_close(&op.rig);
        remove("rig.profile");
    }
    assert_true(mixed >= OPERATIONS / 2);
    /* The calls are sparse, and a narrow band may hold no product. */
    assert_at_most(unreached, 0.1 * (double)listed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(routes_cover_each_call_once_and_few_are_empty),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
