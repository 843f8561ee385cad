#include "route/ladder.h"

#include "profile/declaration.h"

hwpick_status hwpick__ladder_init(struct hwpick__ladder *ladder, const hwpick_op *op)
{
    *ladder = (struct hwpick__ladder){.op = op, .hint = HWPICK_NO_VARIANT};
    hwpick_status status = hwpick__fit_init(&ladder->fit, op);
    if (status != HWPICK_OK)
        return status;
    size_t eligible = 0;
    for (size_t i = 0; i < op->declaration.variant_count; i++)
        eligible += hwpick__op_eligible(op, i);
    size_t measured = ladder->fit.model.entrant_count;
    ladder->partial = measured && measured < eligible;
    unsigned hint =
        hwpick__declaration_find(&op->declaration, hwpick__span_of(op->declaration.hint));
    if (hint != HWPICK_NO_VARIANT && hwpick__op_eligible(op, hint))
        ladder->hint = hint;
    return HWPICK_OK;
}

void hwpick__ladder_release(struct hwpick__ladder *ladder)
{
    hwpick__fit_release(&ladder->fit);
}

/* The three rungs above the measurements, which do not depend on the size. */
static bool decide_by_command(const hwpick_op *op, struct hwpick__decision *out)
{
    unsigned forced = (unsigned)op->controls.forced;
    if (forced != HWPICK_NO_VARIANT && hwpick__op_eligible(op, forced)) {
        *out = (struct hwpick__decision){forced, HWPICK_SOURCE_FORCED};
        return true;
    }
    size_t index = hwpick__pins_first_usable(op);
    if (index == op->pins.count)
        return false;
    const struct hwpick__pin *pin = &op->pins.pins[index];
    *out = (struct hwpick__decision){pin->variant,
                                     pin->override ? HWPICK_SOURCE_OVERRIDE : HWPICK_SOURCE_SWITCH};
    return true;
}

/* The three rungs below them. */
static struct hwpick__decision decide_by_guess(const struct hwpick__ladder *ladder,
                                               const uint64_t *dims, uint64_t *last)
{
    if (ladder->hint != HWPICK_NO_VARIANT)
        return (struct hwpick__decision){ladder->hint, HWPICK_SOURCE_HINT};
    const hwpick_op *op = ladder->op;
    struct hwpick__call call;
    hwpick__call_init(&call, op, dims);
    for (unsigned i = (unsigned)op->declaration.variant_count; i-- > 0;) {
        const struct hwpick__expr *when = op->variants[i].when;
        if (hwpick__op_eligible(op, i) &&
            (when ? hwpick__expr_holds_until(when, &call.scope, last) : i > 0))
            return (struct hwpick__decision){i, HWPICK_SOURCE_RULE};
    }
    return (struct hwpick__decision){0, HWPICK_SOURCE_DEFAULT};
}

hwpick_status hwpick__ladder_decide(struct hwpick__ladder *ladder, const uint64_t *dims,
                                    uint64_t *last, struct hwpick__decision *out)
{
    if (decide_by_command(ladder->op, out))
        return HWPICK_OK;
    bool any_measured = ladder->fit.model.entrant_count > 0;
    if (!any_measured || ladder->partial) {
        *out = decide_by_guess(ladder, dims, last);
        /* Measurements say nothing against a variant that they leave out. */
        if (!any_measured ||
            (out->source != HWPICK_SOURCE_DEFAULT && !hwpick__op_timings(ladder->op, out->variant)))
            return HWPICK_OK;
    }
    out->source = HWPICK_SOURCE_MEASURED;
    return hwpick__fit_winner(&ladder->fit, dims, last, &out->variant);
}

struct ladder_walk {
    struct hwpick__ladder ladder;
    bool by_source;
};

static hwpick_status ladder_step(void *user, const uint64_t *dims, uint64_t *last, uint32_t *value)
{
    struct ladder_walk *walk = user;
    struct hwpick__decision decision = {0};
    hwpick_status status = hwpick__ladder_decide(&walk->ladder, dims, last, &decision);
    *value = decision.variant + (walk->by_source ? decision.source * HWPICK_MAX_VARIANTS : 0);
    return status;
}

hwpick_status hwpick__ladder_map(const hwpick_op *op, bool by_source, struct hwpick__map *map)
{
    *map = (struct hwpick__map){0};
    struct ladder_walk walk = {.by_source = by_source};
    hwpick_status status = hwpick__ladder_init(&walk.ladder, op);
    if (status == HWPICK_OK)
        status = hwpick__map_build(map, ladder_step, &walk);
    hwpick__ladder_release(&walk.ladder);
    return status;
}

const char *hwpick_source_name(hwpick_source source)
{
    static const char names[][12] = {"forced", "override", "switch", "measured",
                                     "hint",   "rule",     "default"};
    return (size_t)source < HWPICK__COUNT(names) ? names[source] : "unknown";
}
