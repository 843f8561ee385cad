#include "route/evidence.h"

#include "profile/declaration.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* In more dimensions the timed calls are a sample, and nearly every other call lies outside them in
 * one or another. Then only those that a `when` names can hold a variant back. */
enum { MOST_DIMS_ALL_PROVEN = 6 };
/* A rule was tested on a side if it chose its variant at a size within this factor of that side. */
enum { NEAR_A_SIDE = 4 };

/* What is left of a `when`, or with none the guard of a bulk. A pick on another thread may still be
 * reading any. */
struct hwpick__remnant {
    const struct hwpick__guard *when, *guard;
    uint64_t dropped;
    const struct hwpick__remnant *next;
};

struct weigher {
    struct hwpick__lane *lane;
    const struct hwpick__dims *dims;
    size_t count;
    unsigned hint;
    uint64_t rules;
    struct hwpick__box fence, all_timed;
    bool failed;
};

/* As the ladder has it, but among the variants that were timed. */
static bool is_ruled_to(const struct weigher *weigher, size_t variant, const uint64_t *call)
{
    const struct hwpick__entrant *entrants = weigher->lane->entrants;
    unsigned hint = weigher->hint;
    if (hint != HWPICK_NO_VARIANT && entrants[hint].timed && entrants[hint].eligible &&
        hwpick__guard_holds(entrants[hint].valid, call))
        return variant == hint;
    if (variant && !hwpick__guard_holds(entrants[variant].when, call))
        return false;
    for (size_t i = variant + 1; i < weigher->count; i++)
        if (entrants[i].timed && entrants[i].eligible &&
            hwpick__guard_holds(entrants[i].when, call) &&
            hwpick__guard_holds(entrants[i].valid, call) &&
            !hwpick__zone_holds(weigher->lane, entrants[i].aside, call))
            return false;
    return true;
}

static bool has_died(const struct hwpick__lane *lane, size_t variant)
{
    return lane->verdicts[variant] && lane->verdicts[variant]->fault.barred;
}

/* Its failures take many boxes, so they follow some border that boxes cannot draw. */
static bool fails_unpredictably(const struct hwpick__lane *lane, size_t variant)
{
    struct hwpick__zone aside = lane->entrants[variant].aside;
    size_t boxes = 0;
    for (size_t i = 0; i < aside.count; i++)
        boxes += lane->bounds[aside.first + i].ends;
    return boxes > HWPICK__MAX_BOXES / 2;
}

/* One that has died is not known to be safe wherever it is valid. */
static bool is_guarded(const struct hwpick__lane *lane, size_t variant)
{
    return variant && lane->entrants[variant].when &&
           (!lane->basis.op->variants[variant].valid || has_died(lane, variant) ||
            fails_unpredictably(lane, variant));
}

static enum hwpick__liberty liberty_of(const struct hwpick__lane *lane, size_t variant)
{
    if (variant && has_died(lane, variant))
        return HWPICK__TRIED_NOWHERE;
    if (!is_guarded(lane, variant))
        return HWPICK__TRIED_ANYWHERE;
    const struct hwpick__series *timings = lane->timings[variant];
    return lane->entrants[variant].timed && !(timings->marks & HWPICK__MARK_UNCHECKED)
               ? HWPICK__TRIED_WHERE_PROVEN
               : HWPICK__TRIED_WHERE_RULED;
}

/* Bit 2 * dim is a dimension's low side, and the next its high one. */
static uint64_t sides_reached(const struct hwpick__dims *dims, const struct hwpick__box *timed,
                              const struct hwpick__box *ruled)
{
    uint64_t sides = 0;
    for (size_t dim = 0; ruled->filled && dim < dims->count; dim++) {
        uint64_t low = ruled->low[dim] / NEAR_A_SIDE <= timed->low[dim];
        uint64_t high = ruled->high[dim] >= timed->high[dim] / NEAR_A_SIDE;
        if (dims->dims[dim].kind == HWPICK_DIM_REAL) {
            double from = hwpick_real_value(timed->low[dim]);
            double middle = from / 2 + hwpick_real_value(timed->high[dim]) / 2;
            low = hwpick_real_value(ruled->low[dim]) <= middle;
            high = hwpick_real_value(ruled->high[dim]) >= middle;
        }
        /* Nothing lies next to a category. */
        if (dims->dims[dim].kind != HWPICK_DIM_CATEGORY)
            sides |= (low | high << 1) << 2 * dim;
    }
    return sides;
}

void hwpick__series_checked(const struct hwpick__series *series, size_t rank,
                            struct hwpick__box *out)
{
    out->filled = false;
    if (!series->budget_ns || series->marks & HWPICK__MARK_UNCHECKED)
        return;
    if (!hwpick__box_read(series->coverage.checked, rank, out) && series->points.bytes)
        hwpick__box_add_points(out, series->points, rank);
}

/* The series keeps it, for the next save to write. */
static hwpick_status summarise(const struct weigher *weigher, size_t variant,
                               struct hwpick__series *series)
{
    if (!series->points.bytes && series->summary.rules == weigher->rules && series->summary.timed)
        return HWPICK_OK;
    hwpick_status status = hwpick__store_read_points(weigher->lane->store, series);
    if (status != HWPICK_OK)
        return status;
    size_t rank = weigher->dims->count;
    struct hwpick__box timed, ruled, checked;
    timed.filled = ruled.filled = false;
    hwpick__box_read(series->coverage.checked, rank, &checked);
    const struct hwpick__guard *when = weigher->lane->entrants[variant].when;
    uint64_t tried = 0;
    struct hwpick__packed rest = series->points;
    for (struct hwpick__point point = {0}; hwpick__packed_take(&rest, &point);) {
        hwpick__box_add(&timed, point.dims, rank);
        if (is_ruled_to(weigher, variant, point.dims))
            hwpick__box_add(&ruled, point.dims, rank);
        if (!hwpick__guard_holds(when, point.dims) &&
            (!checked.filled || hwpick__box_holds(&checked, point.dims, rank)))
            tried |= hwpick__guard_missed_terms(when, point.dims);
    }
    struct hwpick__summary *summary = &series->summary;
    if (!summary->timed) {
        series->arena.failed = false;
        summary->timed = hwpick__boxes_add(&series->arena, NULL, &timed, rank);
    }
    *summary = (struct hwpick__summary){weigher->rules, summary->timed, tried,
                                        sides_reached(weigher->dims, &timed, &ruled)};
    return summary->timed ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

/* A calibration checks at 0, and times from 1. */
static void read_timed(const struct hwpick__series *series, size_t rank, struct hwpick__box *out)
{
    struct hwpick__box checked;
    hwpick__box_read(series->summary.timed, rank, out);
    hwpick__box_read(series->coverage.checked, rank, &checked);
    for (size_t dim = 0; out->filled && checked.filled && dim < rank; dim++)
        out->low[dim] = checked.low[dim] ? out->low[dim] : 0;
}

static void open_side(struct hwpick__box *box, size_t dim, bool high)
{
    if (high)
        box->high[dim] = UINT64_MAX;
    else
        box->low[dim] = 0;
}

static void add_bound(struct weigher *weigher, struct hwpick__bound bound)
{
    struct hwpick__lane *lane = weigher->lane;
    if (hwpick__reserve(&lane->bounds, &lane->bound_capacity, lane->bound_count + 1, sizeof bound))
        lane->bounds[lane->bound_count++] = bound;
    else
        weigher->failed = true;
}

/* Appends a box to the zone that was begun last. One that bounds nothing is left out, unless the
 * zone is `needed` all the same. */
static void add_to_zone(struct weigher *weigher, struct hwpick__zone *zone,
                        const struct hwpick__box *box, bool needed)
{
    struct hwpick__lane *lane = weigher->lane;
    size_t start = lane->bound_count;
    for (size_t dim = 0; dim < weigher->dims->count; dim++) {
        const struct hwpick_dim *about = &weigher->dims->dims[dim];
        bool is_category = about->kind == HWPICK_DIM_CATEGORY;
        uint64_t low = box->low[dim], high = box->high[dim];
        if (!low && high >= (is_category ? about->category_count - 1 : UINT64_MAX))
            continue;
        /* No call meets both of these. */
        if (low > high)
            add_bound(weigher, (struct hwpick__bound){low, low, (uint8_t)dim, is_category, false});
        add_bound(weigher, (struct hwpick__bound){low > high ? high : low, high, (uint8_t)dim,
                                                  is_category, false});
    }
    if (needed && lane->bound_count == start)
        add_bound(weigher, (struct hwpick__bound){.high = UINT64_MAX});
    if (lane->bound_count == start)
        return;
    lane->bounds[lane->bound_count - 1].ends = true;
    zone->first = zone->count ? zone->first : (uint32_t)start;
    zone->count += (uint32_t)(lane->bound_count - start);
}

static void narrow_box(struct hwpick__box *box, const struct hwpick__box *other, size_t rank)
{
    for (size_t dim = 0; dim < rank; dim++) {
        box->low[dim] = other->low[dim] > box->low[dim] ? other->low[dim] : box->low[dim];
        box->high[dim] = other->high[dim] < box->high[dim] ? other->high[dim] : box->high[dim];
    }
}

static const struct hwpick__guard *keep_remnant(struct weigher *weigher,
                                                struct hwpick__remnant remnant)
{
    struct hwpick__lane *lane = weigher->lane;
    struct hwpick__remnant *fresh =
        weigher->failed ? NULL : hwpick__arena_alloc(lane->arena, 1, sizeof *fresh);
    weigher->failed |= !fresh;
    if (!fresh)
        return NULL;
    remnant.next = lane->remnants;
    *fresh = remnant;
    lane->remnants = fresh;
    return remnant.guard;
}

static const struct hwpick__guard *remnant_of(struct weigher *weigher,
                                              const struct hwpick__guard *when, uint64_t dropped)
{
    struct hwpick__lane *lane = weigher->lane;
    for (const struct hwpick__remnant *old = lane->remnants; old; old = old->next)
        if (old->when == when && old->dropped == dropped)
            return old->guard;
    lane->arena->failed = false;
    const struct hwpick__guard *guard = NULL;
    weigher->failed |= hwpick__guard_drop_terms(lane->arena, when, dropped, &guard) != HWPICK_OK;
    return keep_remnant(weigher, (struct hwpick__remnant){when, guard, dropped, NULL});
}

/* Several sizes may each have been checked far, and never together. NULL: they have. */
static const struct hwpick__guard *bulk_guard(struct weigher *weigher, uint64_t bulk,
                                              const struct hwpick__box *box)
{
    const struct hwpick__dims *dims = weigher->dims;
    struct hwpick__lane *lane = weigher->lane;
    if (!bulk || hwpick__call_bulk(dims, box->high) <= bulk)
        return NULL;
    for (const struct hwpick__remnant *old = lane->remnants; old; old = old->next)
        if (!old->when && old->dropped == bulk)
            return old->guard;
    struct hwpick__buffer text = {0};
    for (size_t dim = 0; dim < dims->count; dim++)
        if (dims->dims[dim].kind == HWPICK_DIM_SIZE)
            hwpick__buffer_printf(&text, "%s%s", text.len ? " * " : "", dims->dims[dim].name);
    hwpick__buffer_printf(&text, " <= %" PRIu64, bulk);
    lane->arena->failed = false;
    const struct hwpick__guard *guard = NULL;
    weigher->failed |= text.failed || hwpick__guard_create(lane->arena, text.text, dims, NULL,
                                                           &guard) != HWPICK_OK;
    hwpick__buffer_release(&text);
    return keep_remnant(weigher, (struct hwpick__remnant){NULL, guard, bulk, NULL});
}

/* Halves its largest sides until no call in it is bulkier. */
static void shrink_to_bulk(const struct hwpick__dims *dims, uint64_t bulk, struct hwpick__box *box)
{
    while (hwpick__call_bulk(dims, box->high) > bulk) {
        size_t largest = dims->count;
        for (size_t dim = 0; dim < dims->count; dim++)
            if (dims->dims[dim].kind == HWPICK_DIM_SIZE &&
                (largest == dims->count || box->high[dim] > box->high[largest]))
                largest = dim;
        box->high[largest] /= 2;
    }
}

static void find_proven(struct weigher *weigher, size_t variant)
{
    const struct hwpick__series *series = weigher->lane->timings[variant];
    struct hwpick__entrant *entrant = &weigher->lane->entrants[variant];
    size_t rank = weigher->dims->count;
    struct hwpick__box box, checked;
    read_timed(series, rank, &box);
    if (hwpick__box_read(series->coverage.checked, rank, &checked))
        narrow_box(&box, &checked, rank);
    for (size_t dim = 0; rank > MOST_DIMS_ALL_PROVEN && dim < rank; dim++)
        for (int side = 0; side < 2 && !(hwpick__guard_dims(entrant->when) >> dim & 1); side++)
            open_side(&box, dim, side);
    entrant->binding =
        fails_unpredictably(weigher->lane, variant) || has_died(weigher->lane, variant)
            ? entrant->when
            : remnant_of(weigher, entrant->when, series->summary.tried_terms);
    entrant->has_gaps = series->coverage.seen != NULL;
    entrant->bulk = bulk_guard(weigher, series->coverage.bulk, &box);
    add_to_zone(weigher, &entrant->proven, &box, entrant->binding || entrant->bulk);
    if (entrant->bulk)
        shrink_to_bulk(weigher->dims, series->coverage.bulk, &box);
    narrow_box(&weigher->fence, &box, rank);
}

static void find_contested(struct weigher *weigher, size_t variant)
{
    const struct hwpick__series *series = weigher->lane->timings[variant];
    size_t rank = weigher->dims->count;
    /* The reference is often too slow to be timed to the end, and that is its answer there. */
    struct hwpick__box box = weigher->all_timed;
    bool was_outrun = series->marks & HWPICK__MARK_OUTRUN;
    if (variant && !was_outrun)
        read_timed(series, rank, &box);
    if (was_outrun && rank == 1 && weigher->dims->dims[0].kind == HWPICK_DIM_SIZE)
        open_side(&box, 0, true);
    for (size_t side = 0; side < 2 * rank && !has_died(weigher->lane, variant); side++) {
        /* A stall can keep even the winner out of a calibration's larger calls. */
        bool stops_short = series->budget_ns && side % 2 &&
                           weigher->dims->dims[side / 2].kind == HWPICK_DIM_SIZE &&
                           box.high[side / 2] < weigher->all_timed.high[side / 2] / NEAR_A_SIDE;
        if (series->summary.tested_sides >> side & 1 && !stops_short)
            open_side(&box, side / 2, side % 2);
    }
    add_to_zone(weigher, &weigher->lane->entrants[variant].contested, &box, false);
    narrow_box(&weigher->fence, &box, rank);
}

static void find_aside(struct weigher *weigher, size_t variant)
{
    const struct hwpick__series *verdict = weigher->lane->verdicts[variant];
    struct hwpick__span rest = hwpick__span_of(variant && verdict ? verdict->fault.aside : NULL);
    for (struct hwpick__box box; hwpick__box_take(&rest, weigher->dims->count, &box);)
        add_to_zone(weigher, &weigher->lane->entrants[variant].aside, &box, true);
}

/* 0 if the rules choose alike on all calls, so that any timing tests them. An import leaves a
 * variant out where it is not valid, which says nothing of a rule. */
static uint64_t digest_rules(const struct weigher *weigher)
{
    const struct hwpick__lane *lane = weigher->lane;
    const struct hwpick_variant *variants = lane->basis.op->variants;
    uint64_t digest = hwpick__mix(0, weigher->hint);
    bool varies = false;
    for (size_t i = 0; i < weigher->count; i++) {
        if (!lane->entrants[i].timed || !lane->entrants[i].eligible)
            continue;
        varies |= variants[i].when || (variants[i].valid && lane->timings[i]->budget_ns);
        digest = hwpick__mix_string(hwpick__mix_string(digest, variants[i].name), variants[i].when);
        digest = hwpick__mix_string(digest, variants[i].valid);
        if (lane->entrants[i].aside.count)
            digest = hwpick__mix_string(digest, lane->verdicts[i]->fault.aside);
    }
    return varies ? digest | 1 : 0;
}

static hwpick_status weigh_timings(struct weigher *weigher)
{
    struct hwpick__lane *lane = weigher->lane;
    size_t rank = weigher->dims->count;
    for (size_t i = 0; i < weigher->count; i++) {
        if (!lane->entrants[i].timed || !lane->entrants[i].eligible)
            continue;
        hwpick_status status = summarise(weigher, i, (struct hwpick__series *)lane->timings[i]);
        if (status != HWPICK_OK)
            return status;
        struct hwpick__box timed;
        read_timed(lane->timings[i], rank, &timed);
        hwpick__box_join(&weigher->all_timed, &timed, rank);
    }
    memset(weigher->fence.high, 0xff, sizeof weigher->fence.high);
    for (size_t i = 0; i < weigher->count; i++) {
        if (!lane->entrants[i].timed || !lane->entrants[i].eligible)
            continue;
        find_contested(weigher, i);
        if (is_guarded(lane, i))
            find_proven(weigher, i);
    }
    add_to_zone(weigher, &lane->fence, &weigher->fence, false);
    return HWPICK_OK;
}

hwpick_status hwpick__evidence_weigh(struct hwpick__lane *lane)
{
    const struct hwpick_op_params *op = lane->basis.op;
    struct weigher weigher = {.lane = lane,
                              .dims = lane->basis.model.dims,
                              .count = op->variant_count,
                              .hint = hwpick__declaration_find(op, hwpick__span_of(op->hint))};
    lane->bound_count = 0;
    lane->fence = (struct hwpick__zone){0};
    for (size_t i = 0; i < weigher.count; i++) {
        struct hwpick__entrant *entrant = &lane->entrants[i];
        entrant->aside = entrant->contested = entrant->proven = lane->fence;
        entrant->binding = entrant->bulk = NULL;
        find_aside(&weigher, i);
        entrant->liberty = liberty_of(lane, i);
    }
    weigher.rules = digest_rules(&weigher);
    hwpick_status status = weigher.rules ? weigh_timings(&weigher) : HWPICK_OK;
    return weigher.failed ? HWPICK_ERR_NO_MEMORY : status;
}

bool hwpick__zone_holds(const struct hwpick__lane *lane, struct hwpick__zone zone,
                        const uint64_t *call)
{
    bool within = true;
    for (uint32_t i = 0; i < zone.count; i++) {
        const struct hwpick__bound *bound = &lane->bounds[zone.first + i];
        within = within && call[bound->dim] >= bound->low && call[bound->dim] <= bound->high;
        if (bound->ends && within)
            return true;
        within |= bound->ends;
    }
    return false;
}

bool hwpick__is_held_back(const struct hwpick__lane *lane, size_t variant, const uint64_t *call)
{
    const struct hwpick__entrant *entrant = &lane->entrants[variant];
    return entrant->proven.count && !hwpick__guard_holds(entrant->when, call) &&
           !(hwpick__zone_holds(lane, entrant->proven, call) &&
             hwpick__guard_holds(entrant->binding, call) &&
             hwpick__guard_holds(entrant->bulk, call));
}
