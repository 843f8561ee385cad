#include "route/roster.h"

#include "base/hash.h"
#include "route/weld.h"

#include <math.h>
#include <string.h>

enum {
    /* Rows read well, but a tree's few boxes can cut each other into many. */
    MOST_MEASURED_SLICES = 64,
    MOST_RULED_SLICES = 4096,
    /* Past the first, guards are not taken apart, since each bound may double the count. */
    MOST_BOXED_LEAVES = 8 * HWPICK__MAX_LEAVES,
    MOST_LISTED_LEAVES = 32 * HWPICK__MAX_LEAVES
};

struct lister {
    struct hwpick__roster *roster;
    struct hwpick__region *region;
    struct hwpick__buffer text;
    hwpick_core_order core;
};

bool hwpick__dims_are_plain(const struct hwpick__dims *dims)
{
    for (size_t i = 0; i < dims->count; i++)
        if (dims->dims[i].kind != HWPICK_DIM_SIZE)
            return false;
    return dims->count <= 3;
}

/* Leaves */

/* NULL if it is empty. */
static const char *take_listed_text(struct lister *lister)
{
    size_t len = lister->text.len;
    lister->text.len = 0;
    return len ? hwpick__arena_strndup(&lister->roster->arena, lister->text.text, len) : NULL;
}

/* The earliest first. */
static void write_premises(struct lister *lister, const struct hwpick__premise *premise,
                           unsigned wording)
{
    if (!premise)
        return;
    write_premises(lister, premise->earlier, wording);
    if (premise->is_dropped)
        return;
    hwpick__buffer_puts(&lister->text, lister->text.len ? " && " : "");
    hwpick__test_write(premise->test, lister->region->dims,
                       wording | HWPICK__WORD_AS_TERM | (premise->holds ? 0 : HWPICK__WORD_FAILS),
                       &lister->text);
}

/* NULL if it may be any. */
static const char *category_names(struct lister *lister, size_t index)
{
    const struct hwpick_dim *dim = &lister->region->dims->dims[index];
    size_t count = 0;
    for (size_t i = 0; i < dim->category_count; i++)
        if (hwpick__has_category(lister->region->sides[index].set, i))
            hwpick__buffer_printf(&lister->text, "%s%s", count++ ? " or " : "", dim->categories[i]);
    lister->text.len = count < dim->category_count ? lister->text.len : 0;
    return take_listed_text(lister);
}

static const char *leaf_condition(struct lister *lister, const char *const *categories)
{
    const struct hwpick__region *region = lister->region;
    for (size_t i = 0; i < region->dims->count; i++) {
        struct hwpick__test test = {.kind = HWPICK__TEST_AMONG, .dim = (uint8_t)i};
        memcpy(test.set, region->sides[i].set, sizeof test.set);
        hwpick__buffer_puts(&lister->text, categories[i] && lister->text.len ? " && " : "");
        if (categories[i])
            hwpick__test_write(&test, region->dims, HWPICK__WORD_AS_TERM, &lister->text);
    }
    write_premises(lister, region->premises, 0);
    return take_listed_text(lister);
}

/* Fills in the item's box and its texts. Failure shows in the arena. */
static void describe_item(struct hwpick__roster *roster, struct hwpick__listed *item,
                          struct hwpick__region *region)
{
    struct lister lister = {.roster = roster, .region = region};
    memset(item->route.max, 0xff, sizeof item->route.max);
    for (size_t i = 0; i < region->dims->count; i++) {
        const struct hwpick__side *side = &region->sides[i];
        bool is_real = region->dims->dims[i].kind == HWPICK_DIM_REAL;
        item->route.min[i] = is_real && side->min == HWPICK__LEAST_REAL ? 0 : side->min;
        item->route.max[i] = is_real && side->max >= HWPICK__MOST_REAL ? UINT64_MAX : side->max;
        item->categories[i] = category_names(&lister, i);
    }
    if (hwpick__region_is_stray(region))
        item->stray = "a NaN, or an index that is no category";
    else if (hwpick__region_is_void(region))
        item->stray = "a call on which a condition overflows or divides by zero";
    hwpick__region_thin(region, HWPICK__FOR_EVERY_CALL);
    hwpick__region_thin(region, HWPICK__AS_WRITTEN);
    item->route.condition = leaf_condition(&lister, item->categories);
    hwpick__region_thin(region, HWPICK__IF_NONE_OVERFLOWS);
    write_premises(&lister, region->premises, HWPICK__WORD_LOOSELY);
    item->where = take_listed_text(&lister);
    hwpick__region_restore(region);
    roster->arena.failed |= lister.text.failed;
    hwpick__buffer_release(&lister.text);
}

static bool list_leaf(struct lister *lister, struct hwpick__turn *leaf)
{
    struct hwpick__roster *roster = lister->roster;
    const char **categories =
        hwpick__arena_alloc(&roster->arena, lister->region->dims->count, sizeof(void *));
    if (!categories || !hwpick__reserve(&roster->items, &roster->capacity, roster->count + 1,
                                        sizeof *roster->items))
        return false;
    leaf->route = roster->count++;
    struct hwpick__listed *item = &roster->items[leaf->route];
    *item = (struct hwpick__listed){.route = {.variant = leaf->decision.variant,
                                              .source = leaf->decision.source,
                                              .runner_up = HWPICK_NO_VARIANT,
                                              .core = lister->core,
                                              .live = leaf->decision.is_live},
                                    .categories = categories,
                                    .joined = leaf->route};
    describe_item(roster, item, lister->region);
    return !roster->arena.failed;
}

static bool list_turn(struct lister *lister, struct hwpick__turn *turn)
{
    if (!turn->yes)
        return list_leaf(lister, turn);
    lister->roster->deciding_dims |= hwpick__test_dims(&turn->test);
    bool ok = true;
    for (int side = 0; ok && side < 2; side++) {
        struct hwpick__premise premise = {.test = &turn->test, .holds = !side};
        hwpick__region_assume(lister->region, &premise);
        ok = list_turn(lister, side ? turn->no : turn->yes);
        hwpick__region_retract(lister->region, &premise);
    }
    return ok;
}

/* Joining */

/* Routes that differ only along one dimension have the same `hash`. */
struct join_key {
    uint64_t hash, min;
    size_t index;
};

static int compare_join_keys(const void *left, const void *right)
{
    const struct join_key *a = left, *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    return (a->min > b->min) - (a->min < b->min);
}

static uint64_t hash_but_for(const struct hwpick_route *route, size_t rank, size_t dim)
{
    struct hwpick__span condition = hwpick__span_of(route->condition);
    uint64_t hash = hwpick__hash_add(HWPICK__HASH_START, condition.at, condition.len);
    for (size_t i = 0; i < rank; i++)
        if (i != dim)
            hash = hwpick__mix(hwpick__mix(hash, route->min[i]), route->max[i]);
    return hwpick__mix(hwpick__mix(hash, route->variant), 2u * route->source + route->live);
}

static bool is_continued_by(const struct hwpick_route *a, const struct hwpick_route *b, size_t dim)
{
    for (size_t i = 0; i < HWPICK_MAX_DIMS; i++)
        if (i == dim ? a->max[i] + 1 != b->min[i] || !b->min[i]
                     : a->min[i] != b->min[i] || a->max[i] != b->max[i])
            return false;
    return a->variant == b->variant && a->source == b->source && a->live == b->live &&
           hwpick__compare_strings(a->condition, b->condition) == 0;
}

static bool join_along(struct hwpick__roster *roster, size_t first, size_t rank, size_t dim,
                       struct join_key *keys)
{
    struct hwpick__listed *items = roster->items;
    size_t count = 0;
    for (size_t i = first; i < roster->count; i++)
        if (items[i].joined == i && !items[i].stray)
            keys[count++] = (struct join_key){hash_but_for(&items[i].route, rank, dim),
                                              items[i].route.min[dim], i};
    qsort(keys, count, sizeof *keys, compare_join_keys);
    bool any = false;
    for (size_t i = 1; i < count; i++) {
        size_t kept = items[keys[i - 1].index].joined;
        struct hwpick__listed *next = &items[keys[i].index];
        if (!is_continued_by(&items[kept].route, &next->route, dim) ||
            hwpick__compare_strings(items[kept].where, next->where) != 0)
            continue;
        items[kept].route.max[dim] = next->route.max[dim];
        next->joined = kept;
        any = true;
    }
    return any;
}

static void point_at_joined(const struct hwpick__listed *items, struct hwpick__turn *turn)
{
    for (; turn->yes; turn = turn->no)
        point_at_joined(items, turn->yes);
    while (items[turn->route].joined != turn->route)
        turn->route = items[turn->route].joined;
}

static bool join_routes(struct hwpick__roster *roster, size_t first, size_t rank,
                        struct hwpick__turn *root)
{
    struct join_key *keys = hwpick__alloc(roster->count - first, sizeof *keys);
    if (!keys)
        return false;
    for (bool any = true; any;) {
        any = false;
        for (size_t dim = 0; dim < rank; dim++)
            any |= roster->deciding_dims >> dim & 1 && join_along(roster, first, rank, dim, keys);
    }
    free(keys);
    point_at_joined(roster->items, root);
    return true;
}

/* Margins */

static size_t route_of_call(const struct hwpick__turn *turn, const uint64_t *call)
{
    while (turn->yes)
        turn = hwpick__test_holds(&turn->test, call) ? turn->yes : turn->no;
    return turn->route;
}

/* The middle of the part of a route's side that was timed, or failing that its nearer end. */
static uint64_t timed_middle(const struct hwpick_route *route, size_t axis, uint64_t least,
                             uint64_t most)
{
    uint64_t low = route->min[axis] > least ? route->min[axis] : least;
    uint64_t high = route->max[axis] < most ? route->max[axis] : most;
    if (low >= high)
        return low < route->max[axis] ? low : route->max[axis];
    uint64_t middle = hwpick__size_at((hwpick__octaves(low) + hwpick__octaves(high)) / 2);
    return middle < low ? low : middle > high ? high : middle;
}

/* What the timed calls say of where to weigh each route. */
struct timed_spread {
    uint64_t least[HWPICK_MAX_DIMS], most[HWPICK_MAX_DIMS];
    struct route_sample {
        size_t count, seen;
        const uint64_t *call; /* The middle one of those that it serves. */
    } * samples;
};

static void survey_calls(struct timed_spread *spread, const struct hwpick__lane *lane,
                         const struct hwpick__turn *root)
{
    const uint64_t *call;
    memset(spread->least, 0xff, sizeof spread->least);
    for (size_t i = 0; (call = hwpick__model_call(lane->model, i)); i++) {
        spread->samples[route_of_call(root, call)].count++;
        for (size_t dim = 0; dim < lane->basis.model.dims->count; dim++) {
            spread->least[dim] = call[dim] < spread->least[dim] ? call[dim] : spread->least[dim];
            spread->most[dim] = call[dim] > spread->most[dim] ? call[dim] : spread->most[dim];
        }
    }
    for (size_t i = 0; (call = hwpick__model_call(lane->model, i)); i++) {
        struct route_sample *sample = &spread->samples[route_of_call(root, call)];
        if (sample->seen++ == sample->count / 2)
            sample->call = call;
    }
}

/* False if that is no call, as where a real is infinite. */
static bool find_middle(const struct timed_spread *spread, const struct hwpick__dims *dims,
                        const struct hwpick_route *route, uint64_t *middle)
{
    for (size_t dim = 0; dim < dims->count; dim++) {
        middle[dim] = timed_middle(route, dim, spread->least[dim], spread->most[dim]);
        if (dims->dims[dim].kind == HWPICK_DIM_REAL && !isfinite(hwpick_real_value(middle[dim])))
            return false;
    }
    return true;
}

static bool weigh_routes(struct hwpick__roster *roster, size_t first, struct hwpick__lane *lane,
                         const struct hwpick__turn *root)
{
    const struct hwpick__dims *dims = lane->basis.model.dims;
    struct timed_spread spread = {.samples = hwpick__alloc(roster->count, sizeof *spread.samples)};
    if (!spread.samples)
        return false;
    survey_calls(&spread, lane, root);
    for (size_t i = first; i < roster->count; i++) {
        struct hwpick_route *route = &roster->items[i].route;
        uint64_t middle[HWPICK_MAX_DIMS] = {0};
        const uint64_t *call = spread.samples[i].call;
        /* With many dimensions, a box's middle is far from any call that was timed. */
        if ((!call || hwpick__dims_are_plain(dims)) && find_middle(&spread, dims, route, middle) &&
            route_of_call(root, middle) == i)
            call = middle;
        /* The model is of the timings that live calls have overruled. */
        if (!call || route->live)
            continue;
        struct hwpick__standing standing = hwpick__lane_weigh(lane, call, NULL, route->variant);
        route->runner_up = standing.runner_up;
        route->margin = standing.margin;
        route->tie = standing.tie;
    }
    free(spread.samples);
    return true;
}

hwpick_status hwpick__roster_add(struct hwpick__roster *roster, struct hwpick__lane *lane,
                                 const struct hwpick__shelf *shelf, hwpick_core_order core)
{
    const struct hwpick__dims *dims = lane->basis.model.dims;
    struct hwpick__arena *arena = &roster->arena;
    size_t most = lane->tree.fork_count > 1 || hwpick__lane_learnt(lane)->fork_count
                      ? MOST_MEASURED_SLICES
                      : MOST_RULED_SLICES;
    struct hwpick__turn *root = hwpick__steps_slice(shelf, dims, most, arena);
    bool is_sliced = root != NULL;
    if (!root && !arena->failed)
        root = hwpick__steps_unfold(shelf, dims, false, MOST_BOXED_LEAVES, arena);
    if (!root && !arena->failed)
        root = hwpick__steps_unfold(shelf, dims, true, MOST_LISTED_LEAVES, arena);
    if (arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    if (!root)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "operation '%s' has more than %d routes, which are too many to list",
                            lane->basis.op->name, MOST_LISTED_LEAVES);
    roster->roots[core] = root;
    size_t first = roster->count;
    struct hwpick__region region;
    hwpick__region_init(&region, dims);
    bool ok = list_turn(&(struct lister){.roster = roster, .region = &region, .core = core}, root);
    if (ok && !is_sliced)
        hwpick__routes_weld(roster, first, root, dims, describe_item);
    ok = ok && !arena->failed && (is_sliced || join_routes(roster, first, dims->count, root)) &&
         (!lane->model || weigh_routes(roster, first, lane, root));
    return ok ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

void hwpick__roster_release(struct hwpick__roster *roster)
{
    free(roster->items);
    hwpick__arena_release(&roster->arena);
}
