#include "route/weld.h"

/* The work grows with the square of the routes, and nobody reads a longer table. */
enum { MOST_WELDED_ROUTES = 2048, MOST_WELD_TRIES = 4096, MOST_WELDED_TERMS = 48 };

/* A route, as the answers that its calls give. */
struct patch {
    struct patch_term {
        const struct hwpick__test *test;
        bool holds;
    } terms[MOST_WELDED_TERMS];
    size_t count;
    size_t due; /* The last round in which it may join one that it could not before. */
};

struct welder {
    struct hwpick__listed *items;
    size_t first;
    struct patch *patches; /* By item, less `first`. */
    bool has_condition;
    struct patch hull;
    struct hwpick__region region;
    struct hwpick__premise premises[MOST_WELDED_TERMS];
};

/* False if a path is too long. */
static bool gather_patches(struct welder *welder, const struct hwpick__turn *turn, size_t depth)
{
    welder->hull.count = depth;
    if (!turn->yes)
        welder->patches[turn->route - welder->first] = welder->hull;
    else
        welder->has_condition |= turn->test.kind != HWPICK__TEST_RANGE;
    for (int side = 0; turn->yes && side < 2; side++) {
        if (depth == MOST_WELDED_TERMS)
            return false;
        welder->hull.terms[depth] = (struct patch_term){&turn->test, !side};
        if (!gather_patches(welder, side ? turn->no : turn->yes, depth + 1))
            return false;
    }
    return true;
}

static void enter_patch(struct welder *welder, const struct patch *patch,
                        enum hwpick__rigour rigour)
{
    size_t effort = welder->region.effort;
    hwpick__region_init(&welder->region, welder->region.dims);
    welder->region.effort = effort;
    welder->region.rigour = rigour;
    for (size_t i = 0; i < patch->count; i++) {
        welder->premises[i] =
            (struct hwpick__premise){.test = patch->terms[i].test, .holds = patch->terms[i].holds};
        hwpick__region_assume(&welder->region, &welder->premises[i]);
    }
}

/* Adds to the hull the terms of `patch` that hold throughout `other`. */
static void add_shared_terms(struct welder *welder, const struct patch *patch,
                             const struct patch *other)
{
    struct patch *hull = &welder->hull;
    enter_patch(welder, other, HWPICK__IF_NONE_OVERFLOWS);
    for (const struct patch_term *term = patch->terms; term < patch->terms + patch->count; term++) {
        size_t at = 0;
        while (at < hull->count && !(hull->terms[at].holds == term->holds &&
                                     hwpick__tests_equal(hull->terms[at].test, term->test)))
            at++;
        if (at == hull->count && at < MOST_WELDED_TERMS &&
            hwpick__region_answer(&welder->region, term->test) == (enum hwpick__reply)term->holds)
            hull->terms[hull->count++] = *term;
    }
}

static bool routes_agree(const struct hwpick_route *a, const struct hwpick_route *b)
{
    return a->variant == b->variant && a->source == b->source && a->live == b->live;
}

/* Whether the region's calls all go to items `a` and `b`. One that overflows need only fare alike.
 */
static bool stays_within(struct welder *welder, const struct hwpick__turn *turn, size_t a, size_t b)
{
    const struct hwpick__listed *items = welder->items;
    if (!turn->yes) {
        size_t at = turn->route;
        while (items[at].joined != at)
            at = items[at].joined;
        if (welder->region.rigour == HWPICK__IF_NONE_OVERFLOWS)
            return at == a || at == b || items[at].stray;
        return routes_agree(&items[at].route, &items[a].route) ||
               hwpick__region_is_stray(&welder->region);
    }
    enum hwpick__reply answer = hwpick__region_answer(&welder->region, &turn->test);
    if (answer != HWPICK__ANSWER_OPEN)
        return stays_within(welder, answer == HWPICK__ANSWER_YES ? turn->yes : turn->no, a, b);
    bool stays = true;
    for (int side = 0; stays && side < 2; side++) {
        struct hwpick__premise premise = {.test = &turn->test, .holds = !side};
        hwpick__region_assume(&welder->region, &premise);
        stays = stays_within(welder, side ? turn->no : turn->yes, a, b);
        hwpick__region_retract(&welder->region, &premise);
    }
    return stays;
}

static bool may_weld(const struct hwpick__listed *items, size_t a, size_t b, size_t rank)
{
    const struct hwpick_route *one = &items[a].route, *other = &items[b].route;
    if (items[a].joined != a || items[b].joined != b || items[a].stray || items[b].stray)
        return false;
    for (size_t dim = 0; dim < rank; dim++)
        if ((one->min[dim] && one->min[dim] - 1 > other->max[dim]) ||
            (other->min[dim] && other->min[dim] - 1 > one->max[dim]))
            return false;
    return routes_agree(one, other);
}

/* On success the region is that of the two together. */
static bool weld_pair(struct welder *welder, const struct hwpick__turn *root, size_t a, size_t b)
{
    struct patch *kept = &welder->patches[a - welder->first];
    const struct patch *taken = &welder->patches[b - welder->first];
    welder->hull.count = 0;
    add_shared_terms(welder, kept, taken);
    add_shared_terms(welder, taken, kept);
    enter_patch(welder, &welder->hull, HWPICK__IF_NONE_OVERFLOWS);
    if (!stays_within(welder, root, a, b))
        return false;
    welder->region.rigour = HWPICK__FOR_EVERY_CALL;
    if (!stays_within(welder, root, a, b))
        return false;
    *kept = welder->hull;
    welder->items[b].joined = a;
    return true;
}

void hwpick__routes_weld(struct hwpick__roster *roster, size_t first,
                         const struct hwpick__turn *root, const struct hwpick__dims *dims,
                         void (*describe)(struct hwpick__roster *roster,
                                          struct hwpick__listed *item,
                                          struct hwpick__region *region))
{
    size_t count = roster->count - first, tries = 0;
    if (count > MOST_WELDED_ROUTES)
        return;
    struct welder *welder = hwpick__arena_alloc(&roster->arena, 1, sizeof *welder);
    struct patch *patches = hwpick__arena_alloc(&roster->arena, count, sizeof *patches);
    if (!welder || !patches)
        return;
    welder->items = roster->items;
    welder->first = first;
    welder->patches = patches;
    hwpick__region_init(&welder->region, dims);
    bool any = gather_patches(welder, root, 0) && welder->has_condition;
    for (size_t round = 0; any; round++) {
        any = false;
        for (size_t b = first; b < roster->count; b++)
            for (size_t a = b; a-- > first && tries < MOST_WELD_TRIES;) {
                if ((patches[a - first].due < round && patches[b - first].due < round) ||
                    !may_weld(roster->items, a, b, dims->count))
                    continue;
                tries++;
                if (!weld_pair(welder, root, a, b))
                    continue;
                describe(roster, &roster->items[a], &welder->region);
                patches[a - first].due = round + 1;
                any = true;
            }
    }
}
