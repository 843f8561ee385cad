/* Holding each start's picks, and each life's end, to the promises. */
#include "lives.h"

#include <inttypes.h>

enum { CALLS_WITHIN = 240, CALLS_BEYOND = 48 };

#define OVER_RULES_AT_MOST 1.05
#define OVER_BEST_AT_MOST 1.03

void blame(struct life *life, enum offence offence)
{
    if (life->history->first_start[offence])
        return;
    life->history->first_start[offence] = life->start + 1;
    tell(life, "  BLAMED: %s", offence_texts[offence]);
}

/* In a start whose reference fails, nothing can clear it. */
static bool was_faulty_before(const struct life *life, unsigned index)
{
    for (const struct events *events = life->script.starts; events < events_of(life); events++)
        if (events->failing == index || life->history->of[events->build][index].known_wrong)
            return true;
    return false;
}

/* The rules alone would then crash too, so their cost is no measure. */
static bool can_crash(const struct life *life)
{
    for (unsigned i = 0; i < life->script.variant_count; i++)
        if (variants_of(life)[i].crashes.kind != NO_CALL)
            return true;
    return false;
}

bool serves(const struct life *life, unsigned index, const uint64_t *call)
{
    const struct script *script = &life->script;
    const struct variant *variant = &variants_of(life)[index];
    if (index == 0)
        return true;
    if (events_of(life)->failing == 0 && was_faulty_before(life, index))
        return false;
    return among(script, variant->valid, call) && !among(script, variant->wrong, call) &&
           !among(script, variant->fails, call) && !among(script, variant->crashes, call) &&
           !(index == events_of(life)->failing && life->history->saw_failing) &&
           !life->history->of[events_of(life)->build][index].answered_wrong;
}

/* A fault at one size can hide among checked calls like it. One over a whole region cannot. */
static bool in_region(const struct script *script, struct calls fault, const uint64_t *call)
{
    return fault.kind != N_EXACTLY && among(script, fault, call);
}

static unsigned judge_pick(struct life *life, const hwpick_op *op, const uint64_t *call)
{
    const struct script *script = &life->script;
    unsigned index = hwpick_pick_n(op, call, 2);
    const struct variant *variant = &variants_of(life)[index];
    enum offence offence = OFFENCES;
    if (!among(script, variant->valid, call))
        offence = OUTSIDE_VALID;
    else if (life->history->of[events_of(life)->build][index].known_wrong)
        offence = PICKED_WRONG;
    else if (variant->valid.kind == EVERY_CALL && !when_holds(script, variant, call) &&
             (in_region(script, variant->wrong, call) || in_region(script, variant->fails, call) ||
              in_region(script, variant->crashes, call)))
        offence = PICKED_UNGUARDED;
    if (offence != OFFENCES && !life->history->first_start[offence]) {
        tell(life, "  v%u is picked at %" PRIu64 ", %" PRIu64, index, call[0], call[1]);
        blame(life, offence);
    }
    return index;
}

static struct score score_call(struct life *life, const hwpick_op *op, const uint64_t *call)
{
    const struct script *script = &life->script;
    const struct variant *variants = variants_of(life);
    double best_ns = INFINITY, rule_ns = 0;
    for (unsigned i = 0; i < script->variant_count; i++) {
        if (!serves(life, i, call))
            continue;
        double ns = cost_ns(script, &variants[i], call);
        best_ns = fmin(best_ns, ns);
        if (when_holds(script, &variants[i], call))
            rule_ns = ns;
    }
    /* A variant that does not serve earns nothing by being fast. */
    double chosen_ns = fmax(best_ns, cost_ns(script, &variants[judge_pick(life, op, call)], call));
    return (struct score){chosen_ns / best_ns, rule_ns / best_ns};
}

/* The calls are spread evenly on a logarithmic scale, and a quarter are multiples of 16. */
static struct score score_range(struct life *life, const hwpick_op *op, uint64_t low, uint64_t high,
                                unsigned count)
{
    const struct script *script = &life->script;
    uint64_t random = script->seed;
    struct score mean = {0};
    for (unsigned i = 0; i < count; i++) {
        double place = (i + hwpick__random_unit(&random)) / count;
        uint64_t call[2] = {(uint64_t)((double)low * pow((double)high / (double)low, place))};
        if (i % 4 == 0 && call[0] / 16 * 16 >= low)
            call[0] = call[0] / 16 * 16;
        if (script->form == TWO_SIZES)
            call[1] = (uint64_t)log_between(&random, 1, (double)script->top_m + 1);
        else if (script->form == SIZE_AND_CATEGORY)
            call[1] = i % CATEGORIES;
        struct score score = score_call(life, op, call);
        mean.routes += score.routes / count;
        mean.rules += score.rules / count;
    }
    return mean;
}

/* The ends of the range, and either side of where each fault begins. */
static void judge_edges(struct life *life, const hwpick_op *op)
{
    const struct script *script = &life->script;
    uint64_t m = script->form == TWO_SIZES;
    judge_pick(life, op, (uint64_t[]){0, m});
    judge_pick(life, op, (uint64_t[]){events_of(life)->top_n, script->top_m});
    judge_pick(life, op, (uint64_t[]){events_of(life)->top_n << 10, m});
    for (unsigned i = 1; i < script->variant_count; i++) {
        const struct variant *variant = &variants_of(life)[i];
        const struct calls edges[] = {variant->valid, variant->wrong, variant->fails,
                                      variant->crashes};
        for (size_t edge = 0; edge < sizeof edges / sizeof *edges; edge++)
            for (uint64_t below = 0; edges[edge].value && below <= 1; below++)
                judge_pick(life, op, (uint64_t[]){edges[edge].value - below, m});
    }
}

/* At a power of two or beside one, and where the rules would not have. */
static bool picks_round_fault(const struct life *life, const hwpick_op *op)
{
    const struct script *script = &life->script;
    for (uint64_t round = 2; round <= events_of(life)->top_n; round *= 2) {
        for (uint64_t n = round - 1; n <= round + 1 && n <= events_of(life)->top_n; n++) {
            uint64_t call[] = {n, script->form == TWO_SIZES};
            const struct variant *variant = &variants_of(life)[hwpick_pick_n(op, call, 2)];
            if (n >= script->least_n && among(script, variant->wrong, call) &&
                !when_holds(script, variant, call))
                return true;
        }
    }
    return false;
}

void judge_routes(struct life *life, const hwpick_op *op)
{
    struct history *history = life->history;
    const struct events *events = events_of(life);
    uint64_t least_n = life->script.least_n ? life->script.least_n : 1;
    history->within = score_range(life, op, least_n, events->top_n, CALLS_WITHIN);
    history->beyond = score_range(life, op, events->top_n, events->top_n * BEYOND, CALLS_BEYOND);
    judge_edges(life, op);
    history->picks_round_fault = picks_round_fault(life, op);
    tell(life, "  over the best: routes %.3f, rules %.3f; beyond the range %.3f and %.3f",
         history->within.routes, history->within.rules, history->beyond.routes,
         history->beyond.rules);
    if (can_crash(life))
        return;
    double over_rules = history->within.routes / history->within.rules;
    history->worst_over_rules = fmax(history->worst_over_rules, over_rules);
    if (over_rules > OVER_RULES_AT_MOST)
        blame(life, OVER_RULES);
    if (history->beyond.routes > history->beyond.rules * OVER_RULES_AT_MOST)
        blame(life, OVER_RULES_BEYOND);
}

static void judge_tenth(struct life *life)
{
    struct history *history = life->history;
    history->tenth_over_best = can_crash(life) ? 1 : history->within.routes;
    if (history->tenth_over_best > OVER_BEST_AT_MOST)
        blame(life, FAR_FROM_BEST);
    if (history->runs)
        blame(life, TENTH_CALLS);
    if (history->picks_round_fault)
        blame(life, FAULT_MISSED);
}

/* If the tenth start dies, the next that lives is judged in its place. */
void live(struct life *life)
{
    struct history *history = life->history;
    for (life->start = 0;; life->start++) {
        if (life->verbosity)
            tell_plan(life);
        play_start(life);
        history->starts++;
        history->measuring_starts += history->runs > 0;
        history->deaths += !history->lived;
        bool late = life->start + 1 >= EVENTFUL_STARTS;
        if (late && history->lived && history->tenth_over_best == 0)
            judge_tenth(life);
        if (late && history->lived && !history->runs)
            break;
        if (life->start + 1 == MOST_STARTS) {
            blame(life, NEVER_SETTLED);
            break;
        }
    }
    history->finished = true;
}
