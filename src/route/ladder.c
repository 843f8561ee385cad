/* Climbing a ladder. */
#include "route/ladder.h"

#include "base/alloc.h"
#include "base/hot.h"
#include "route/rungs.h"

#include <hwpick/pick.h>

#define SPECIALISED HWPICK_PRIVATE_INLINE

enum { LEFT_TO_RULES = HWPICK_MAX_VARIANTS };

/* Either `call` or `asker` is NULL, and each has its own copy of the code. */
struct climb {
    const struct hwpick__ladder *ladder;
    const uint64_t *call;
    struct hwpick__asker *asker;
    const bool *allowed;
    const struct shared_fork *from; /* The root, or a fork that the call is known to reach. */
    const struct shared_fork *learnt_from; /* The same in the live tree. */
};

/* `from` is in either tree. */
static SPECIALISED struct climb climb_from(const struct hwpick__ladder *ladder,
                                           const struct shared_fork *from, const uint64_t *call,
                                           struct hwpick__asker *asker, const bool *allowed)
{
    const struct shared_fork *learnt = ladder->forks + ladder->fork_capacity;
    return from < learnt ? (struct climb){ladder, call, asker, allowed, from, learnt}
                         : (struct climb){ladder, call, asker, allowed, ladder->forks, from};
}

static bool ask_guard(struct hwpick__asker *asker, const struct hwpick__guard *guard)
{
    if (asker->guard)
        return asker->guard(asker, guard);
    const struct hwpick__branch *branch = guard->first;
    while (branch && branch != guard->end)
        branch = asker->test(asker, &branch->test) ? branch->yes : branch->no;
    return branch != NULL;
}

static bool ask_fork(struct hwpick__asker *asker, const struct hwpick__fork *fork)
{
    struct hwpick__test test = {.kind = HWPICK__TEST_RANGE, .dim = fork->dim};
    if (fork->kind == HWPICK__FORK_AT_MOST) {
        test.high = fork->limit;
    } else if (fork->kind == HWPICK__FORK_ALIGNED) {
        test.kind = HWPICK__TEST_LOW_BITS;
        test.divisor = fork->limit + 1;
    } else if (fork->kind == HWPICK__FORK_AMONG) {
        test.kind = HWPICK__TEST_AMONG;
        test.set[fork->other] = fork->limit;
    } else {
        bool is_product = fork->kind == HWPICK__FORK_PRODUCT;
        test.kind = is_product ? HWPICK__TEST_PRODUCT : HWPICK__TEST_RATIO;
        test.other = fork->other;
        test.limit = is_product ? (double)fork->limit : hwpick_real_value(fork->limit);
    }
    return asker->test(asker, &test);
}

static bool ask_bound(struct hwpick__asker *asker, uint64_t tag, uint64_t low, uint64_t span)
{
    struct hwpick__test test = {.kind = HWPICK__TEST_RANGE, .dim = (uint8_t)tag};
    if (tag & BOUND_CATEGORY) {
        test.kind = HWPICK__TEST_AMONG;
        for (uint64_t i = low; i < HWPICK_MAX_CATEGORIES && i - low <= span; i++)
            test.set[i / 64] |= UINT64_C(1) << i % 64;
    } else {
        test.low = low;
        test.high = low + span;
    }
    return asker->test(asker, &test);
}

static SPECIALISED bool in_zone(struct climb climb, uint64_t zone)
{
    const struct shared_bound *bound = climb.ladder->bounds + (zone >> 32);
    bool within = true;
    for (uint32_t count = (uint32_t)zone; count; count--, bound++) {
        uint64_t tag = PEEK(bound->tag), low = PEEK(bound->low), span = PEEK(bound->span);
        /* An operation may have no dimension to read. */
        if (within && span != UINT64_MAX)
            within = climb.asker ? ask_bound(climb.asker, tag, low, span)
                                 : climb.call[(uint8_t)tag] - low <= span;
        if (tag & BOUND_ENDS && within)
            return true;
        within |= (tag & BOUND_ENDS) != 0;
    }
    return false;
}

static SPECIALISED bool passes_guard(struct climb climb, const struct hwpick__guard *guard)
{
    return !guard ||
           (climb.asker ? ask_guard(climb.asker, guard) : hwpick__guard_holds(guard, climb.call));
}

static SPECIALISED bool is_on_offer(struct climb climb, unsigned variant)
{
    return PEEK(climb.ladder->entrants[variant].eligible) &&
           (!climb.allowed || climb.allowed[variant]);
}

static SPECIALISED bool can_serve(struct climb climb, unsigned variant)
{
    return is_on_offer(climb, variant) &&
           passes_guard(climb, PEEK(climb.ladder->entrants[variant].valid));
}

static SPECIALISED bool is_aside(struct climb climb, unsigned variant)
{
    return in_zone(climb, PEEK(climb.ladder->entrants[variant].aside));
}

static SPECIALISED bool may_serve(struct climb climb, unsigned variant)
{
    return can_serve(climb, variant) && !is_aside(climb, variant);
}

/* A `when` may have been meant as a guard. */
static SPECIALISED bool is_trusted(struct climb climb, unsigned variant)
{
    const struct shared_entrant *entrant = &climb.ladder->entrants[variant];
    uint64_t proven = PEEK(entrant->proven);
    return !proven ||
           (in_zone(climb, proven) && passes_guard(climb, PEEK(entrant->binding)) &&
            passes_guard(climb, PEEK(entrant->bulk))) ||
           passes_guard(climb, PEEK(entrant->when));
}

static SPECIALISED bool is_answer(struct climb climb, uint64_t shape)
{
    return shape & FORK_SETTLED && (!climb.allowed || climb.allowed[shape_variant(shape)]) &&
           is_trusted(climb, shape_variant(shape));
}

static SPECIALISED const struct shared_fork *next_fork(const struct shared_fork *at, uint64_t shape,
                                                       bool holds)
{
    at++;
    if (holds)
        return at;
    HWPICK__KEEP_BRANCH();
    return (const void *)((const char *)at + (shape >> 32));
}

/* False, and no step, unless the fork rotates. */
static SPECIALISED bool skim_fork(struct climb *climb, uint64_t *shape)
{
    *shape = PEEK(climb->from->shape);
    if (HWPICK_PRIVATE_RARELY(!(*shape & FORK_ROTATES)))
        return false;
    uint64_t value = climb->call[(uint8_t)(*shape >> 8)];
    unsigned bits = *shape & 63;
    bool holds = (value >> bits | value << (64 - bits) % 64) <= PEEK(climb->from->limit);
    climb->from = next_fork(climb->from, *shape, holds);
    return true;
}

/* Past the forks that rotate. Gives the next one's shape, since a second look might differ. It is
 * unrolled to spare jumps. Without branches, one repeated call takes twice as long. */
static SPECIALISED uint64_t skim_forks(struct climb *climb)
{
    uint64_t shape;
    for (bool goes_on = true; goes_on;) {
        goes_on = skim_fork(climb, &shape);
        goes_on = goes_on && skim_fork(climb, &shape);
        goes_on = goes_on && skim_fork(climb, &shape);
        goes_on = goes_on && skim_fork(climb, &shape);
    }
    return shape;
}

static SPECIALISED void pass_fork(struct climb *climb, uint64_t shape)
{
    struct hwpick__fork fork = {.limit = PEEK(climb->from->limit),
                                .kind = (uint8_t)shape_kind(shape),
                                .dim = (uint8_t)(shape >> 8),
                                .other = (uint8_t)shape};
    if (fork.kind == HWPICK__FORK_ALIGNED)
        fork.limit = (UINT64_C(1) << fork.other % 64) - 1;
    bool holds =
        climb->asker ? ask_fork(climb->asker, &fork) : hwpick__fork_holds(&fork, climb->call);
    climb->from = next_fork(climb->from, shape, holds);
}

/* To a leaf, or to a fork that has the answer. */
static SPECIALISED uint64_t descend(struct climb *climb)
{
    for (;;) {
        uint64_t shape = climb->asker ? PEEK(climb->from->shape) : skim_forks(climb);
        if (is_answer(*climb, shape) || shape_kind(shape) == HWPICK__FORK_LEAF)
            return shape;
        pass_fork(climb, shape);
    }
}

/* The hint, then the rules of the variants from `least` on. */
static SPECIALISED struct hwpick__decision by_guess(struct climb climb, unsigned least)
{
    unsigned hint = PEEK(climb.ladder->hint);
    if (hint != HWPICK_NO_VARIANT && may_serve(climb, hint))
        return (struct hwpick__decision){hint, HWPICK_SOURCE_HINT, false};
    for (unsigned i = climb.ladder->variant_count; i-- > least;) {
        const struct shared_entrant *entrant = &climb.ladder->entrants[i];
        const struct hwpick__guard *when = PEEK(entrant->when);
        if ((when || i) && is_on_offer(climb, i) && passes_guard(climb, when) &&
            passes_guard(climb, PEEK(entrant->valid)) && !is_aside(climb, i))
            return (struct hwpick__decision){i, HWPICK_SOURCE_RULE, false};
    }
    return (struct hwpick__decision){HWPICK_NO_VARIANT, HWPICK_SOURCE_DEFAULT, false};
}

static SPECIALISED unsigned confirmed_guess(struct climb climb)
{
    if (!PEEK(climb.ladder->order_count))
        return HWPICK_NO_VARIANT;
    unsigned variant = by_guess(climb, 1).variant;
    variant = variant == HWPICK_NO_VARIANT && may_serve(climb, 0) ? 0 : variant;
    return variant != HWPICK_NO_VARIANT && PEEK(climb.ladder->entrants[variant].timed)
               ? variant
               : HWPICK_NO_VARIANT;
}

static SPECIALISED unsigned first_ranked(struct climb climb, size_t start, size_t count)
{
    for (size_t i = start; i < start + count; i++) {
        unsigned variant = PEEK(climb.ladder->ranks[i]);
        if (!PEEK(climb.ladder->entrants[variant].timed) || !may_serve(climb, variant))
            continue;
        if (is_trusted(climb, variant))
            return variant;
        if (PEEK(climb.ladder->entrants[variant].has_gaps))
            return LEFT_TO_RULES;
    }
    return HWPICK_NO_VARIANT;
}

static SPECIALISED unsigned by_measurement(struct climb climb)
{
    uint64_t shape = descend(&climb);
    if (is_answer(climb, shape))
        return shape_variant(shape);
    unsigned variant = (uint16_t)shape ? first_ranked(climb, (size_t)(shape >> 32), (uint16_t)shape)
                                       : LEFT_TO_RULES;
    if (variant == LEFT_TO_RULES)
        variant = confirmed_guess(climb);
    if (variant == HWPICK_NO_VARIANT)
        variant = first_ranked(climb, 0, PEEK(climb.ladder->order_count));
    return variant == LEFT_TO_RULES ? confirmed_guess(climb) : variant;
}

/* Measurements say nothing against a variant that they leave out, nor against a rule that they
 * never put to the test. */
static SPECIALISED struct hwpick__decision by_untested_guess(struct climb climb, unsigned least)
{
    struct hwpick__decision guess = by_guess(climb, least);
    if (guess.variant == HWPICK_NO_VARIANT && !least && PEEK(climb.ladder->entrants[0].timed) &&
        is_on_offer(climb, 0))
        guess.variant = 0;
    if (guess.variant == HWPICK_NO_VARIANT)
        return guess;
    const struct shared_entrant *entrant = &climb.ladder->entrants[guess.variant];
    uint64_t contested = PEEK(entrant->contested);
    if (PEEK(entrant->timed) && (!contested || in_zone(climb, contested)))
        guess.variant = HWPICK_NO_VARIANT;
    return guess;
}

static SPECIALISED bool may_try(struct climb climb, unsigned variant)
{
    const struct shared_entrant *entrant = &climb.ladder->entrants[variant];
    unsigned liberty = PEEK(entrant->liberty);
    if (liberty == HWPICK__TRIED_NOWHERE || !may_serve(climb, variant))
        return false;
    return liberty == HWPICK__TRIED_WHERE_RULED ? passes_guard(climb, PEEK(entrant->when))
                                                : is_trusted(climb, variant);
}

static SPECIALISED unsigned by_learning(struct climb climb)
{
    climb.from = climb.learnt_from;
    uint64_t shape = descend(&climb);
    if (is_answer(climb, shape))
        return shape_variant(shape);
    for (size_t i = 0; i < (uint16_t)shape; i++) {
        unsigned variant = PEEK(climb.ladder->ranks[(shape >> 32) + i]);
        if (may_try(climb, variant))
            return variant;
    }
    return HWPICK_NO_VARIANT;
}

static SPECIALISED unsigned first_to_serve(struct climb climb)
{
    for (unsigned i = 0; i < climb.ladder->variant_count; i++)
        if (may_serve(climb, i))
            return i;
    return 0;
}

/* The rungs below the live tree. */
static SPECIALISED struct hwpick__decision climb_unlearnt(struct climb climb)
{
    const struct hwpick__ladder *ladder = climb.ladder;
    unsigned first_untested = PEEK(ladder->first_untested);
    if (first_untested < ladder->variant_count) {
        struct hwpick__decision guess = by_untested_guess(climb, first_untested);
        if (guess.variant != HWPICK_NO_VARIANT)
            return guess;
    }
    unsigned measured = by_measurement(climb);
    if (measured != HWPICK_NO_VARIANT)
        return (struct hwpick__decision){measured, HWPICK_SOURCE_MEASURED, false};
    return (struct hwpick__decision){first_to_serve(climb), HWPICK_SOURCE_DEFAULT, false};
}

static SPECIALISED struct hwpick__decision climb_ladder(struct climb climb)
{
    const struct hwpick__ladder *ladder = climb.ladder;
    for (unsigned i = 0, count = PEEK(ladder->command_count); i < count; i++) {
        struct hwpick__decision command = {PEEK(ladder->entrants[i].command_variant),
                                           (hwpick_source)PEEK(ladder->entrants[i].command_source),
                                           false};
        if (can_serve(climb, command.variant))
            return command;
    }
    unsigned learnt = PEEK(ladder->has_learnt) ? by_learning(climb) : HWPICK_NO_VARIANT;
    return learnt == HWPICK_NO_VARIANT
               ? climb_unlearnt(climb)
               : (struct hwpick__decision){learnt, HWPICK_SOURCE_MEASURED, true};
}

/* Goes on from where the quick way stopped. */
static HWPICK__NOINLINE unsigned pick_by_climbing(const struct hwpick__shelf *shelf,
                                                  const uint64_t *call, const bool *allowed,
                                                  const struct hwpick__ladder *ladder,
                                                  const struct shared_fork *from, size_t version)
{
    for (;;) {
        unsigned variant = climb_ladder(climb_from(ladder, from, call, NULL, allowed)).variant;
        if (PEEK(ladder->version) == version)
            return variant;
        ladder = PEEK(shelf->current);
        if (!ladder)
            return 0;
        version = PEEK(ladder->version) & ~(size_t)1;
        from = ladder->forks;
    }
}

static HWPICK__NOINLINE unsigned pick_by_shortcut(const struct hwpick__shelf *shelf,
                                                  const uint64_t *call,
                                                  const struct hwpick__ladder *ladder,
                                                  size_t version)
{
    struct climb climb = {.ladder = ladder, .call = call, .from = ladder->shortcut};
    if (PEEK(ladder->has_grid)) {
        unsigned cell = hwpick__grid_cell(ladder->grid, call);
        if (cell >= HWPICK_MAX_VARIANTS)
            climb.from += cell - HWPICK_MAX_VARIANTS;
        else if (PEEK(ladder->version) == version)
            return cell;
    }
    uint64_t shape = skim_forks(&climb);
    for (; HWPICK_PRIVATE_RARELY(shape_kind(shape) != HWPICK__FORK_LEAF);
         shape = skim_forks(&climb))
        pass_fork(&climb, shape);
    if (shape & FORK_SETTLED && PEEK(ladder->version) == version)
        return shape_variant(shape);
    return pick_by_climbing(shelf, call, NULL, ladder,
                            ladder->forks + ladder->fork_capacity + (shape >> 32), version);
}

unsigned hwpick__shelf_pick(const struct hwpick__shelf *shelf, const uint64_t *call,
                            const bool *allowed)
{
    const struct hwpick__ladder *ladder = PEEK(shelf->current);
    if (HWPICK_PRIVATE_RARELY(!ladder))
        return 0;
    size_t version = PEEK(ladder->version) & ~(size_t)1;
    struct climb climb = {.ladder = ladder, .call = call, .from = ladder->forks};
    uint64_t fence = PEEK(ladder->fence);
    if (PEEK(ladder->tree_decides) && (!fence || in_zone(climb, fence))) {
        uint64_t shape = skim_forks(&climb);
        if (shape & FORK_SETTLED && (!allowed || allowed[shape_variant(shape)]) &&
            PEEK(ladder->version) == version)
            return shape_variant(shape);
    } else if (!allowed && PEEK(ladder->has_learnt)) {
        return pick_by_shortcut(shelf, call, ladder, version);
    }
    return pick_by_climbing(shelf, call, allowed, ladder, climb.from, version);
}

bool hwpick__shelf_valid(const struct hwpick__shelf *shelf, unsigned variant, const uint64_t *call)
{
    const struct hwpick__ladder *ladder = PEEK(shelf->current);
    return ladder ? hwpick__guard_holds(PEEK(ladder->entrants[variant].valid), call) : !variant;
}

static bool fill_offer(struct climb climb, struct hwpick__offer *out)
{
    const struct hwpick__ladder *ladder = climb.ladder;
    unsigned unlearnt = climb_unlearnt(climb).variant, ruled = by_guess(climb, 0).variant;
    unsigned learnt = PEEK(ladder->has_learnt) ? by_learning(climb) : HWPICK_NO_VARIANT;
    *out = (struct hwpick__offer){
        .pick = (uint8_t)(learnt == HWPICK_NO_VARIANT ? unlearnt : learnt),
        .unlearnt = (uint8_t)unlearnt,
        .ruled = (uint8_t)(ruled == HWPICK_NO_VARIANT ? first_to_serve(climb) : ruled)};
    for (unsigned i = 0; i < ladder->variant_count; i++)
        out->open[i / 64] |= (uint64_t)(i == unlearnt || may_try(climb, i)) << i % 64;
    /* What the caller allows may differ from each call to the next. */
    uint64_t guise = unlearnt;
    for (size_t word = 0; !climb.allowed && word * 64 < ladder->variant_count; word++)
        guise = (guise * 257 + out->open[word]) * UINT64_C(0x9e3779b97f4a7c15);
    out->guise = (uint16_t)((guise >> 48 ^ guise) % UINT16_MAX + 1);
    for (unsigned i = 0, count = PEEK(ladder->command_count); i < count; i++)
        if (PEEK(ladder->entrants[PEEK(ladder->entrants[i].command_variant)].eligible))
            return false;
    return true;
}

bool hwpick__shelf_offer(const struct hwpick__shelf *shelf, const uint64_t *call,
                         const bool *allowed, struct hwpick__offer *out)
{
    for (const struct hwpick__ladder *ladder; (ladder = PEEK(shelf->current));) {
        size_t version = PEEK(ladder->version) & ~(size_t)1;
        bool is_free = fill_offer(climb_from(ladder, ladder->forks, call, NULL, allowed), out);
        if (PEEK(ladder->version) == version)
            return is_free;
    }
    return false;
}

static struct hwpick__decision ask_ladder(const struct hwpick__ladder *ladder,
                                          const struct shared_fork *from,
                                          struct hwpick__asker *asker, const bool *allowed)
{
    return ladder && asker ? climb_ladder(climb_from(ladder, from, NULL, asker, allowed))
                           : (struct hwpick__decision){0, HWPICK_SOURCE_DEFAULT, false};
}

struct hwpick__decision hwpick__shelf_ask(const struct hwpick__shelf *shelf,
                                          struct hwpick__asker *asker, const bool *allowed)
{
    const struct hwpick__ladder *ladder = PEEK(shelf->current);
    return ask_ladder(ladder, ladder ? ladder->forks : NULL, asker, allowed);
}

unsigned hwpick__ladder_ask_from(const struct hwpick__ladder *ladder, struct hwpick__asker *asker,
                                 size_t learnt_fork)
{
    return ask_ladder(ladder, ladder->forks + ladder->fork_capacity + learnt_fork, asker, NULL)
        .variant;
}

const char *hwpick_source_name(hwpick_source source)
{
    static const char names[][12] = {"forced", "override", "switch", "measured",
                                     "hint",   "rule",     "default"};
    return (size_t)source < HWPICK__COUNT(names) ? names[source] : "unknown";
}
