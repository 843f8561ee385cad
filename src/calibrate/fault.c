/* Where each variant has answered and failed in a session. */
#include "calibrate/fault.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Once its failures have taken this share of the budget, as time-outs do, a variant is spared the
 * calls that are no smaller than one of them. */
#define FAILING_SHARE 0.1

struct hwpick__place_text hwpick__place_text(const struct hwpick__dims *dims, const uint64_t *call)
{
    struct hwpick__place_text place = {""};
    for (size_t i = 0; i < dims->count; i++) {
        const struct hwpick_dim *dim = &dims->dims[i];
        struct hwpick__number_text number;
        snprintf(number.text, sizeof number.text, "%" PRIu64, call[i]);
        if (dim->kind == HWPICK_DIM_REAL)
            number = hwpick__real_text(hwpick_real_value(call[i]));
        size_t len = strlen(place.text);
        snprintf(place.text + len, sizeof place.text - len, "%s %s=%s", i ? "" : " at", dim->name,
                 dim->kind == HWPICK_DIM_CATEGORY ? dim->categories[call[i]] : number.text);
    }
    return place;
}

static bool same_call(const struct hwpick__session *session, const uint64_t *a, const uint64_t *b)
{
    return memcmp(a, b, session->space.dim_count * sizeof *a) == 0;
}

/* NULL: out of memory, which ends the session. */
static struct hwpick__attendance *outcome_at(struct hwpick__session *session, const uint64_t *call)
{
    size_t count = session->outcome_count;
    if (count && same_call(session, session->outcomes[count - 1].call, call))
        return &session->outcomes[count - 1];
    if (!hwpick__reserve(&session->outcomes, &session->outcome_capacity, count + 1,
                         sizeof *session->outcomes)) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return NULL;
    }
    struct hwpick__attendance *outcome = &session->outcomes[session->outcome_count++];
    *outcome = (struct hwpick__attendance){.call = {0}};
    memcpy(outcome->call, call, sizeof outcome->call);
    return outcome;
}

static void note_pass(struct hwpick__session *session, unsigned variant, const uint64_t *call,
                      bool checked)
{
    struct hwpick__attendance *outcome = outcome_at(session, call);
    if (outcome)
        hwpick__set_variant(checked ? outcome->checked : outcome->passed, variant, true);
    hwpick__box_add(&session->contestants[variant].survived, call, session->space.dim_count);
}

void hwpick__fault_pass(struct hwpick__session *session, unsigned variant, bool checked)
{
    note_pass(session, variant, session->prepared.sizes, checked);
}

void hwpick__fault_pass_site(struct hwpick__session *session, const struct hwpick__site *site)
{
    for (unsigned variant = 0; variant < session->variant_count; variant++)
        for (int checked = 0; site->cells[variant].count && checked < 2; checked++)
            note_pass(session, variant, site->call, checked);
}

bool hwpick__was_checked_at(const struct hwpick__session *session, unsigned variant,
                            const uint64_t *call)
{
    for (size_t i = session->outcome_count; i-- > 0;)
        if (same_call(session, session->outcomes[i].call, call) &&
            hwpick__is_variant_set(session->outcomes[i].checked, variant))
            return true;
    return false;
}

/* NULL ends the session: it is out of memory, or the variant is the reference. */
static const char *describe_fault(struct hwpick__session *session, unsigned variant,
                                  const char *fault, const char *detail)
{
    const struct hwpick_op_params *declaration = &session->op->declaration;
    const char *text =
        hwpick__arena_printf(&session->arena, "%s%s%s%.500s", fault,
                             hwpick__place_text(&session->op->dims, session->prepared.sizes).text,
                             detail ? ": " : "", detail ? detail : "");
    if (!text)
        session->status = HWPICK_ERR_NO_MEMORY;
    else if (variant == 0)
        session->status = HWPICK__FAIL(HWPICK_ERR_WORKLOAD,
                                       "%s: the reference variant, %s, cannot be used: it %s",
                                       declaration->name, declaration->variants[0].name, text);
    return variant ? text : NULL;
}

void hwpick__fault_reject(struct hwpick__session *session, unsigned variant, const char *fault,
                          const char *detail)
{
    const struct hwpick_op_params *declaration = &session->op->declaration;
    struct hwpick__contestant *contestant = &session->contestants[variant];
    contestant->running = false;
    contestant->rejection = describe_fault(session, variant, fault, detail);
    session->is_discredited |= !variant;
    if (!contestant->rejection)
        return;
    contestant->wrong_input = session->prepared.input;
    memcpy(contestant->wrong_call, session->prepared.sizes, sizeof contestant->wrong_call);
    hwpick__log(session->log, HWPICK_LOG_WARNING, "%s: variant %s is rejected: %s",
                declaration->name, declaration->variants[variant].name, contestant->rejection);
}

void hwpick__fault_fail(struct hwpick__session *session, unsigned variant, const char *detail)
{
    const struct hwpick_op_params *declaration = &session->op->declaration;
    struct hwpick__contestant *contestant = &session->contestants[variant];
    struct hwpick__attendance *outcome = outcome_at(session, session->prepared.sizes);
    if (!outcome)
        return;
    contestant->failures += !hwpick__is_variant_set(outcome->failed, variant);
    hwpick__set_variant(outcome->failed, variant, true);
    if (contestant->failure)
        return;
    contestant->failure = describe_fault(session, variant, "failed", detail);
    if (contestant->failure)
        hwpick__log(session->log, HWPICK_LOG_WARNING,
                    "%s: variant %s is set aside for such calls: it %s", declaration->name,
                    declaration->variants[variant].name, contestant->failure);
}

/* With `or_smaller`, at a call that differs only in having smaller sizes too. */
static bool has_failed_at(const struct hwpick__session *session, unsigned variant,
                          const uint64_t *call, bool or_smaller)
{
    for (size_t i = 0; session->contestants[variant].failures && i < session->outcome_count; i++) {
        const struct hwpick__attendance *outcome = &session->outcomes[i];
        size_t dim = 0, rank = session->space.dim_count;
        if (!hwpick__is_variant_set(outcome->failed, variant))
            continue;
        while (dim < rank && (outcome->call[dim] == call[dim] ||
                              (or_smaller && session->space.dims[dim].kind == HWPICK_DIM_SIZE &&
                               outcome->call[dim] < call[dim])))
            dim++;
        if (dim == rank)
            return true;
    }
    return false;
}

bool hwpick__may_call(const struct hwpick__session *session, unsigned variant, const uint64_t *call)
{
    const struct hwpick__contestant *contestant = &session->contestants[variant];
    const struct hwpick__fault *old = &contestant->old;
    size_t rank = session->space.dim_count;
    if (!contestant->running || !hwpick__guard_holds(contestant->valid, call) ||
        contestant->is_barred)
        return false;
    if (!variant)
        return true;
    if (contestant->too_slow_from > 0 &&
        hwpick__space_volume(&session->space, call) + 2 > contestant->too_slow_from)
        return false;
    bool is_dear = contestant->failures > 1 &&
                   contestant->failing_ns > FAILING_SHARE * session->budget->total_ns;
    return !(old->aside && hwpick__boxes_hold(old->aside, call, rank)) &&
           !has_failed_at(session, variant, call, is_dear) && hwpick__may_call(session, 0, call);
}

/* The calls on which a variant answered, and never failed. */
struct pass_list {
    const uint64_t **calls;
    size_t count, rank;
};

/* Moves one side of a box out towards `goal`, but not over a pass. False if one stopped it. */
static bool push_side(struct hwpick__box *box, size_t dim, bool high, uint64_t goal,
                      const struct pass_list *passes)
{
    uint64_t *side = high ? &box->high[dim] : &box->low[dim];
    *side = goal;
    for (size_t i = 0; i < passes->count; i++)
        if (hwpick__box_holds(box, passes->calls[i], passes->rank) &&
            passes->calls[i][dim] != (high ? box->low[dim] : box->high[dim]))
            *side = high ? passes->calls[i][dim] - 1 : passes->calls[i][dim] + 1;
    return *side == goal;
}

/* So many octaves on, or for a code so many values, or else all the way. */
static uint64_t goal_of_side(const struct hwpick__space *space, size_t dim, uint64_t from,
                             bool high, unsigned octaves)
{
    const struct hwpick__axis_extent *extent = &space->dims[dim];
    uint64_t end = high ? UINT64_MAX : 0, goal;
    if (high ? from >= extent->most : from <= extent->least)
        return end;
    if (extent->code_count)
        goal = high ? from + extent->step : from - extent->step;
    else
        goal = hwpick__space_value(
            space, dim, hwpick__space_place(space, dim, from) + (high ? 1.0 : -1.0) * octaves);
    return (high ? goal > from : goal < from) ? goal : end;
}

/* All sides advance in step, so that none runs ahead as a sliver between the passes. */
static void grow_around_failure(const struct hwpick__space *space, struct hwpick__box *box,
                                const struct pass_list *passes)
{
    uint64_t settled = 0, all = passes->rank ? UINT64_MAX >> (64 - 2 * passes->rank) : 0;
    for (unsigned round = 0; settled != all; round++) {
        for (size_t side = 0; side < 2 * passes->rank; side++) {
            size_t dim = side / 2;
            bool high = side % 2;
            if (settled >> side & 1)
                continue;
            uint64_t goal = goal_of_side(space, dim, high ? box->high[dim] : box->low[dim], high,
                                         1 + round / 4);
            if (!push_side(box, dim, high, goal, passes) || goal == (high ? UINT64_MAX : 0))
                settled |= UINT64_C(1) << side;
        }
    }
}

static size_t count_boxes(const char *text)
{
    size_t count = text != NULL;
    for (; text && (text = strchr(text, ';')); text++)
        count++;
    return count;
}

static void add_failed_call(struct hwpick__arena *arena, struct hwpick__fault *fault,
                            const uint64_t *call, size_t rank)
{
    struct hwpick__box box = {0};
    hwpick__box_add(&box, call, rank);
    if (count_boxes(fault->calls) < HWPICK__MAX_BOXES &&
        !hwpick__boxes_hold(fault->calls, call, rank))
        fault->calls = hwpick__boxes_add(arena, fault->calls, &box, rank);
}

static size_t count_passes(const struct hwpick__box *box, const struct pass_list *passes)
{
    size_t count = 0;
    for (size_t i = 0; i < passes->count; i++)
        count += hwpick__box_holds(box, passes->calls[i], passes->rank);
    return count;
}

/* When the boxes have run out: grows the one that then takes in the fewest passes. */
static void join_at_least_cost(struct hwpick__box *boxes, const struct hwpick__box *box,
                               const struct pass_list *passes)
{
    size_t best = 0, least = SIZE_MAX;
    for (size_t i = 0; i < HWPICK__MAX_BOXES; i++) {
        struct hwpick__box both = boxes[i];
        hwpick__box_join(&both, box, passes->rank);
        size_t cost = count_passes(&both, passes) - count_passes(&boxes[i], passes);
        best = cost < least ? i : best;
        least = cost < least ? cost : least;
    }
    hwpick__box_join(&boxes[best], box, passes->rank);
}

static void map_failures(const struct hwpick__session *session, unsigned variant,
                         const struct pass_list *passes, struct hwpick__arena *arena,
                         struct hwpick__fault *fault)
{
    size_t rank = passes->rank;
    struct hwpick__box boxes[HWPICK__MAX_BOXES];
    struct hwpick__span rest = hwpick__span_of(fault->aside);
    size_t count = 0;
    while (count < HWPICK__MAX_BOXES && hwpick__box_take(&rest, rank, &boxes[count]))
        count++;
    for (size_t i = 0; i < session->outcome_count; i++) {
        const uint64_t *call = session->outcomes[i].call;
        if (!hwpick__is_variant_set(session->outcomes[i].failed, variant))
            continue;
        size_t holder = 0;
        while (holder < count && !hwpick__box_holds(&boxes[holder], call, rank))
            holder++;
        if (holder < count)
            continue;
        add_failed_call(arena, fault, call, rank);
        struct hwpick__box box = {0};
        hwpick__box_add(&box, call, rank);
        grow_around_failure(&session->space, &box, passes);
        if (count < HWPICK__MAX_BOXES)
            boxes[count++] = box;
        else
            join_at_least_cost(boxes, &box, passes);
    }
    fault->aside = NULL;
    for (size_t i = 0; i < count; i++)
        fault->aside = hwpick__boxes_add(arena, fault->aside, &boxes[i], rank);
}

bool hwpick__fault_map(const struct hwpick__session *session, unsigned variant,
                       struct hwpick__arena *arena, struct hwpick__fault *fault)
{
    struct pass_list passes = {hwpick__alloc(session->outcome_count, sizeof(void *)), 0,
                               session->space.dim_count};
    arena->failed |= !passes.calls;
    for (size_t i = 0; passes.calls && i < session->outcome_count; i++) {
        const struct hwpick__attendance *outcome = &session->outcomes[i];
        if (hwpick__is_variant_set(outcome->passed, variant) &&
            !has_failed_at(session, variant, outcome->call, false))
            passes.calls[passes.count++] = outcome->call;
    }
    map_failures(session, variant, &passes, arena, fault);
    /* One box may hold failures of several causes, so a spread of them is tried again too. */
    size_t stride = session->contestants[variant].failures / (HWPICK__MAX_BOXES / 2) + 1;
    for (size_t i = 0, seen = 0; i < session->outcome_count; i++)
        if (hwpick__is_variant_set(session->outcomes[i].failed, variant) && ++seen % stride == 0)
            add_failed_call(arena, fault, session->outcomes[i].call, passes.rank);
    free(passes.calls);
    return !passes.count;
}
