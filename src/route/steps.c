#include "route/steps.h"

#include "route/probe.h"
#include "route/region.h"

static bool turns_equal(const struct hwpick__turn *a, const struct hwpick__turn *b)
{
    if (!a->yes || !b->yes)
        return !a->yes && !b->yes && hwpick__decisions_equal(a->decision, b->decision);
    return hwpick__tests_equal(&a->test, &b->test) && turns_equal(a->yes, b->yes) &&
           turns_equal(a->no, b->no);
}

static struct hwpick__turn *turn_create(struct hwpick__arena *arena, struct hwpick__turn contents)
{
    struct hwpick__turn *turn = hwpick__arena_alloc(arena, 1, sizeof *turn);
    if (turn)
        *turn = contents;
    return turn;
}

static struct hwpick__test at_most_test(size_t dim, uint64_t high)
{
    return (struct hwpick__test){.kind = HWPICK__TEST_RANGE, .dim = (uint8_t)dim, .high = high};
}

/* Slicing */

/* Most probes only repeat a neighbour. */
enum { PROBES_PER_SLICE = 16 };

struct slicer {
    const struct hwpick__shelf *shelf;
    struct hwpick__arena *arena;
    uint32_t sizes; /* The dimensions that are. */
    size_t probes_left, leaves_left;
    uint64_t call[HWPICK_MAX_DIMS], last[HWPICK_MAX_DIMS];
};

struct slice {
    struct hwpick__turn *turn;
    uint64_t last;
};

static struct hwpick__turn *slice_leaf(struct slicer *slicer)
{
    struct hwpick__reach reach =
        hwpick__shelf_probe(slicer->shelf, slicer->call, NULL, slicer->sizes, slicer->last);
    if (!reach.is_exact || reach.consulted & ~slicer->sizes || !slicer->probes_left--)
        return NULL;
    slicer->leaves_left--;
    return turn_create(slicer->arena, (struct hwpick__turn){.decision = reach.decision});
}

static struct hwpick__turn *search_slices(struct hwpick__arena *arena, size_t dim,
                                          const struct slice *slices, size_t count)
{
    if (count == 1)
        return slices->turn;
    size_t half = count / 2;
    struct hwpick__turn turn = {.test = at_most_test(dim, slices[half - 1].last)};
    turn.yes = search_slices(arena, dim, slices, half);
    turn.no = search_slices(arena, dim, slices + half, count - half);
    return turn.yes && turn.no ? turn_create(arena, turn) : NULL;
}

/* Covers the first `rank` dimensions. Lowers the others' `last` to what it all holds for. */
static struct hwpick__turn *slice_dims(struct slicer *slicer, size_t rank)
{
    if (!rank)
        return slice_leaf(slicer);
    size_t dim = rank - 1, count = 0, capacity = 0;
    struct slice *slices = NULL;
    struct hwpick__turn *turn;
    for (slicer->call[dim] = 0;; slicer->call[dim] = slicer->last[dim] + 1) {
        size_t leaves_left = slicer->leaves_left;
        slicer->last[dim] = UINT64_MAX;
        turn = slice_dims(slicer, dim);
        if (turn && count && turns_equal(slices[count - 1].turn, turn)) {
            slicer->leaves_left = leaves_left;
            count--;
        }
        slicer->arena->failed |= !hwpick__reserve(&slices, &capacity, count + 1, sizeof *slices);
        if (!turn || slicer->arena->failed)
            break;
        slices[count++] = (struct slice){turn, slicer->last[dim]};
        if (slicer->last[dim] == UINT64_MAX)
            break;
    }
    turn = turn && !slicer->arena->failed ? search_slices(slicer->arena, dim, slices, count) : NULL;
    free(slices);
    return turn;
}

struct hwpick__turn *hwpick__steps_slice(const struct hwpick__shelf *shelf,
                                         const struct hwpick__dims *dims, size_t most_leaves,
                                         struct hwpick__arena *arena)
{
    size_t probes = PROBES_PER_SLICE * most_leaves;
    struct slicer slicer = {
        .shelf = shelf, .arena = arena, .probes_left = probes, .leaves_left = probes};
    for (size_t i = 0; i < dims->count; i++)
        slicer.sizes |= (uint32_t)(dims->dims[i].kind == HWPICK_DIM_SIZE) << i;
    struct hwpick__turn *root = slice_dims(&slicer, dims->count);
    return probes - slicer.leaves_left <= most_leaves ? root : NULL;
}

/* Unfolding */

/* Whole guards stay within it: two for each variant, and the tree. */
enum { MOST_UNFOLDED_DEPTH = 2 * HWPICK_MAX_VARIANTS + HWPICK__MAX_TREE_DEPTH };

/* Answers for a region. At the first test that is open there, it notes it and then says no to all.
 */
struct unfolder {
    struct hwpick__asker asker; /* First, so that the two share an address. */
    const struct hwpick__shelf *shelf;
    struct hwpick__arena *arena;
    bool whole_guards;
    size_t leaves_left;
    struct hwpick__region region;
    bool is_stuck;
    struct hwpick__test open;
};

static bool unfolder_answer(struct unfolder *unfolder, const struct hwpick__test *test)
{
    if (unfolder->is_stuck)
        return false;
    enum hwpick__reply answer = hwpick__region_answer(&unfolder->region, test);
    if (answer == HWPICK__ANSWER_OPEN) {
        unfolder->is_stuck = true;
        unfolder->open = *test;
    }
    return answer == HWPICK__ANSWER_YES;
}

static bool unfold_test(struct hwpick__asker *asker, const struct hwpick__test *test)
{
    struct unfolder *unfolder = (struct unfolder *)asker;
    if (test->kind != HWPICK__TEST_RANGE)
        return unfolder_answer(unfolder, test);
    const struct hwpick__test below = at_most_test(test->dim, test->low - 1);
    const struct hwpick__test within = at_most_test(test->dim, test->high);
    return !(test->low && unfolder_answer(unfolder, &below)) && unfolder_answer(unfolder, &within);
}

/* Up to `end`, or to the first that is open. */
static const struct hwpick__branch *follow_branches(struct unfolder *unfolder,
                                                    const struct hwpick__branch *branch,
                                                    const struct hwpick__branch *end)
{
    while (branch && branch != end && !unfolder->is_stuck)
        branch = unfold_test(&unfolder->asker, &branch->test) ? branch->yes : branch->no;
    return branch;
}

/* Whether the answer to the open test would settle the guard, whichever it is. */
static bool hangs_on_open(struct unfolder *unfolder, const struct hwpick__guard *guard,
                          const struct hwpick__branch *from)
{
    const struct hwpick__test open = unfolder->open;
    bool settles = open.kind != HWPICK__TEST_RANGE;
    for (int side = 0; settles && side < 2; side++) {
        struct hwpick__premise premise = {.test = &open, .holds = !side};
        hwpick__region_assume(&unfolder->region, &premise);
        unfolder->is_stuck = false;
        follow_branches(unfolder, from, guard->end);
        settles = !unfolder->is_stuck;
        hwpick__region_retract(&unfolder->region, &premise);
    }
    unfolder->is_stuck = true;
    unfolder->open = open;
    return settles;
}

/* Asking branch by branch would double the tree at each, so several are put as one test. Bounds on
 * one quantity only cut it into ranges, which read better apart. */
static bool unfold_together(struct unfolder *unfolder, const struct hwpick__guard *guard,
                            const struct hwpick__branch *from, const struct hwpick__expr *expr)
{
    bool holds = follow_branches(unfolder, from, guard->end) != NULL;
    if (!unfolder->is_stuck)
        return holds;
    if ((!unfolder->whole_guards && hwpick__expr_has_one_gauge(expr)) ||
        hangs_on_open(unfolder, guard, from))
        return false;
    unfolder->is_stuck = false;
    const struct hwpick__test whole = {
        .kind = HWPICK__TEST_EXPR, .truth = true, .expr = expr, .from = from, .end = guard->end};
    return unfolder_answer(unfolder, &whole);
}

static bool unfold_guard(struct hwpick__asker *asker, const struct hwpick__guard *guard)
{
    struct unfolder *unfolder = (struct unfolder *)asker;
    if (unfolder->is_stuck)
        return false;
    if (unfolder->whole_guards)
        return unfold_together(unfolder, guard, guard->first, guard->whole);
    return follow_branches(unfolder, guard->first, guard->rest) && !unfolder->is_stuck &&
           unfold_together(unfolder, guard, guard->rest, guard->whole_rest);
}

static struct hwpick__turn *unfold_region(struct unfolder *unfolder, size_t depth)
{
    unfolder->is_stuck = false;
    struct hwpick__decision decision = hwpick__shelf_ask(unfolder->shelf, &unfolder->asker, NULL);
    if (depth > MOST_UNFOLDED_DEPTH || (!unfolder->is_stuck && !unfolder->leaves_left--))
        return NULL;
    struct hwpick__turn *turn = turn_create(
        unfolder->arena, (struct hwpick__turn){.test = unfolder->open, .decision = decision});
    if (!turn || !unfolder->is_stuck)
        return turn;
    for (int side = 0; side < 2; side++) {
        struct hwpick__premise premise = {.test = &turn->test, .holds = !side};
        hwpick__region_assume(&unfolder->region, &premise);
        struct hwpick__turn *next = unfold_region(unfolder, depth + 1);
        hwpick__region_retract(&unfolder->region, &premise);
        if (!next)
            return NULL;
        *(side ? &turn->no : &turn->yes) = next;
    }
    return turns_equal(turn->yes, turn->no) ? turn->yes : turn;
}

struct hwpick__turn *hwpick__steps_unfold(const struct hwpick__shelf *shelf,
                                          const struct hwpick__dims *dims, bool whole_guards,
                                          size_t most_leaves, struct hwpick__arena *arena)
{
    struct unfolder unfolder = {.asker = {unfold_test, unfold_guard},
                                .shelf = shelf,
                                .arena = arena,
                                .whole_guards = whole_guards,
                                .leaves_left = most_leaves};
    hwpick__region_init(&unfolder.region, dims);
    return unfold_region(&unfolder, 0);
}
