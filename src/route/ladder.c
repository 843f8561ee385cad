/* A pick may still be reading a ladder when its memory is reused. So each word is atomic, any index
 * ever written stays in bounds and leads forwards, and the pick starts again if the version has
 * moved. It never waits for the writer, which may be the code that a signal interrupted. */
#include "route/ladder.h"

#include "base/alloc.h"
#include "base/hot.h"

#include <hwpick/pick.h>

#define PEEK(object) HWPICK__LOAD_ACQUIRE(&(object))
#define POKE(object, value) HWPICK__STORE_RELEASE(&(object), value)

#define SPECIALISED HWPICK_PRIVATE_INLINE

/* `shape` holds, from its lowest byte: the other dimension and the dimension (in a leaf these two
 * count its ranks), a variant, the kind, and `otherwise`, which a fork gives as the bytes that it
 * skips. */
struct shared_fork {
    HWPICK__ATOMIC(uint64_t) shape;
    HWPICK__ATOMIC(uint64_t) limit;
};

/* Beside the kind: that variant is the measurements' answer to every call that gets here. */
#define FORK_SETTLED UINT64_C(0x80000000)
/* Or: it holds where the value, rotated right by `other` bits, is at most `limit`. That says both a
 * bound and an alignment, so a pick need not branch on the kind. */
#define FORK_ROTATES UINT64_C(0x40000000)

static inline unsigned shape_kind(uint64_t shape)
{
    return shape >> 24 & 0x3f;
}

static inline unsigned shape_variant(uint64_t shape)
{
    return (uint8_t)(shape >> 16);
}

/* `tag` holds the dimension, and these. */
struct shared_bound {
    HWPICK__ATOMIC(uint64_t) low;
    HWPICK__ATOMIC(uint64_t) span;
    HWPICK__ATOMIC(uint64_t) tag;
};

enum { BOUND_CATEGORY = 1 << 8, BOUND_ENDS = 1 << 9 };

/* A zone is one word, so that it never reaches past the bounds. */
static uint64_t zone_word(struct hwpick__zone zone)
{
    return zone.count ? (uint64_t)zone.first << 32 | zone.count : 0;
}

struct shared_entrant {
    HWPICK__ATOMIC(uint64_t) aside;
    HWPICK__ATOMIC(uint64_t) contested;
    HWPICK__ATOMIC(uint64_t) proven;
    HWPICK__ATOMIC(const struct hwpick__guard *) binding;
    HWPICK__ATOMIC(const struct hwpick__guard *) bulk;
    HWPICK__ATOMIC(const struct hwpick__guard *) valid;
    HWPICK__ATOMIC(const struct hwpick__guard *) when;
    HWPICK__ATOMIC(bool) eligible;
    HWPICK__ATOMIC(bool) timed;
    HWPICK__ATOMIC(bool) has_gaps;
    HWPICK__ATOMIC(uint8_t) liberty;
    /* The command at this index, which has nothing to do with this variant. */
    HWPICK__ATOMIC(uint8_t) command_variant;
    HWPICK__ATOMIC(uint8_t) command_source;
};

/* One block: this, the forks, the bounds, the entrants and the ranks. The live tree's forks and
 * ranks follow the room for the other's. */
struct hwpick__ladder {
    HWPICK__ATOMIC(size_t) version;    /* Odd while it is being written. */
    HWPICK__ATOMIC(bool) tree_decides; /* Within the fence, nothing can come before it. */
    HWPICK__ATOMIC(bool) has_learnt;
    HWPICK__ATOMIC(uint64_t) fence;
    HWPICK__ATOMIC(unsigned) command_count;
    HWPICK__ATOMIC(unsigned) hint;
    /* The first eligible variant whose rule may stand against the timings, or `variant_count`. */
    HWPICK__ATOMIC(unsigned) first_untested;
    HWPICK__ATOMIC(unsigned) order_count;

    unsigned variant_count;
    struct shared_bound *bounds;
    struct shared_entrant *entrants;
    HWPICK__ATOMIC(uint8_t) * ranks;
    size_t fork_capacity, bound_capacity, rank_capacity;
    size_t learnt_fork_capacity, learnt_rank_capacity;
    struct hwpick__ladder *next;
    struct shared_fork forks[];
};

/* Climbing */

enum { LEFT_TO_RULES = HWPICK_MAX_VARIANTS };

/* Either `call` or `asker` is NULL, and each has its own copy of the code. */
struct climb {
    const struct hwpick__ladder *ladder;
    const uint64_t *call;
    struct hwpick__asker *asker;
    const bool *allowed;
    const struct shared_fork *from; /* The root, or a fork that the call is known to reach. */
};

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

/* To a leaf, or to a fork that has the answer. */
static SPECIALISED uint64_t descend(struct climb *climb)
{
    for (;;) {
        uint64_t shape = climb->asker ? PEEK(climb->from->shape) : skim_forks(climb);
        struct hwpick__fork fork = {.limit = PEEK(climb->from->limit),
                                    .kind = (uint8_t)shape_kind(shape),
                                    .dim = (uint8_t)(shape >> 8),
                                    .other = (uint8_t)shape};
        if (is_answer(*climb, shape) || fork.kind == HWPICK__FORK_LEAF)
            return shape;
        if (fork.kind == HWPICK__FORK_ALIGNED)
            fork.limit = (UINT64_C(1) << fork.other % 64) - 1;
        bool holds =
            climb->asker ? ask_fork(climb->asker, &fork) : hwpick__fork_holds(&fork, climb->call);
        climb->from = next_fork(climb->from, shape, holds);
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
    climb.from = climb.ladder->forks + climb.ladder->fork_capacity;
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
        unsigned variant = climb_ladder((struct climb){ladder, call, NULL, allowed, from}).variant;
        if (PEEK(ladder->version) == version)
            return variant;
        ladder = PEEK(shelf->current);
        if (!ladder)
            return 0;
        version = PEEK(ladder->version) & ~(size_t)1;
        from = ladder->forks;
    }
}

unsigned hwpick__shelf_pick(const struct hwpick__shelf *shelf, const uint64_t *call,
                            const bool *allowed)
{
    const struct hwpick__ladder *ladder = PEEK(shelf->current);
    if (HWPICK_PRIVATE_RARELY(!ladder))
        return 0;
    size_t version = PEEK(ladder->version) & ~(size_t)1;
    struct climb climb = {ladder, call, NULL, NULL, ladder->forks};
    uint64_t fence = PEEK(ladder->fence);
    if (PEEK(ladder->tree_decides) &&
        (!fence || in_zone((struct climb){ladder, call, NULL, NULL, NULL}, fence))) {
        uint64_t shape = skim_forks(&climb);
        if (shape & FORK_SETTLED && (!allowed || allowed[shape_variant(shape)]) &&
            PEEK(ladder->version) == version)
            return shape_variant(shape);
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
        bool is_free = fill_offer((struct climb){ladder, call, NULL, allowed, ladder->forks}, out);
        if (PEEK(ladder->version) == version)
            return is_free;
    }
    return false;
}

struct hwpick__decision hwpick__shelf_ask(const struct hwpick__shelf *shelf,
                                          struct hwpick__asker *asker, const bool *allowed)
{
    const struct hwpick__ladder *ladder = PEEK(shelf->current);
    return ladder && asker
               ? climb_ladder((struct climb){ladder, NULL, asker, allowed, ladder->forks})
               : (struct hwpick__decision){0, HWPICK_SOURCE_DEFAULT, false};
}

/* Writing */

static uint64_t settled_on(unsigned variant)
{
    return FORK_SETTLED | (uint64_t)variant << 16;
}

static bool serves_all(const struct hwpick__entrant *entrant)
{
    return (!entrant->valid || entrant->valid->first == entrant->valid->end) &&
           !entrant->aside.count;
}

static size_t learnt_forks(const struct hwpick__ladder_params *params)
{
    return params->learnt ? params->learnt->fork_count : 0;
}

static size_t learnt_ranks(const struct hwpick__ladder_params *params)
{
    return params->learnt ? params->learnt->rank_count : 0;
}

/* 0 unless the first eligible variant in a leaf's ranking may serve all within the fence. */
static uint64_t settle_leaf(const struct hwpick__ladder_params *params,
                            const struct hwpick__fork *leaf)
{
    const struct hwpick__tree *tree = params->tree;
    for (size_t i = 0; leaf->rank_count && i < leaf->rank_count + tree->order_count; i++) {
        unsigned variant =
            tree->ranks[i < leaf->rank_count ? leaf->otherwise + i : i - leaf->rank_count];
        const struct hwpick__entrant *entrant = &params->entrants[variant];
        if (!entrant->eligible || !entrant->timed)
            continue;
        return serves_all(entrant) && !entrant->binding ? settled_on(variant) : 0;
    }
    return 0;
}

/* Its later forks are written. */
static void share_fork(struct shared_fork *forks, size_t index, struct hwpick__fork fork)
{
    uint64_t yes = PEEK(forks[index + 1].shape) & settled_on(UINT8_MAX);
    uint64_t no = PEEK(forks[fork.otherwise].shape) & settled_on(UINT8_MAX);
    uint64_t marks = yes == no ? yes : 0;
    if (fork.kind <= HWPICK__FORK_ALIGNED) {
        marks = marks ? marks : FORK_ROTATES;
        fork.other = 0;
    }
    if (fork.kind == HWPICK__FORK_ALIGNED) {
        while (fork.other < 63 && fork.limit >> fork.other)
            fork.other++;
        fork.limit = UINT64_MAX >> fork.other;
    }
    POKE(forks[index].limit, fork.limit);
    POKE(forks[index].shape, (uint64_t)((fork.otherwise - index - 1) * sizeof *forks) << 32 |
                                 (uint64_t)fork.kind << 24 | (uint64_t)fork.dim << 8 | fork.other |
                                 marks);
}

/* The same for the live tree, which has no fence. */
static uint64_t settle_learnt_leaf(const struct hwpick__ladder_params *params,
                                   const struct hwpick__fork *leaf)
{
    if (!leaf->rank_count)
        return 0;
    unsigned variant = params->learnt->ranks[leaf->otherwise];
    const struct hwpick__entrant *entrant = &params->entrants[variant];
    return entrant->eligible && entrant->liberty == HWPICK__TRIED_ANYWHERE && serves_all(entrant)
               ? settled_on(variant)
               : 0;
}

static void share_tree(struct hwpick__ladder *ladder, const struct hwpick__ladder_params *params,
                       bool is_learnt)
{
    const struct hwpick__tree *tree = is_learnt ? params->learnt : params->tree;
    struct shared_fork *forks = ladder->forks + (is_learnt ? ladder->fork_capacity : 0);
    size_t first_rank = is_learnt ? ladder->rank_capacity : 0;
    POKE(forks[0].shape, 0); /* An empty leaf, should there be no tree. */
    for (size_t i = tree->fork_count; i-- > 0;) {
        const struct hwpick__fork *fork = &tree->forks[i];
        if (fork->kind != HWPICK__FORK_LEAF)
            share_fork(forks, i, *fork);
        else
            POKE(forks[i].shape,
                 (uint64_t)(first_rank + fork->otherwise) << 32 | fork->rank_count |
                     (is_learnt ? settle_learnt_leaf(params, fork) : settle_leaf(params, fork)));
    }
    HWPICK__ATOMIC(uint8_t) *ranks = ladder->ranks + first_rank;
    const uint8_t *from = tree->ranks;
    for (size_t i = 0, count = tree->rank_count; i < count; i++)
        POKE(ranks[i], from[i]);
}

static void share_bounds(struct hwpick__ladder *ladder, const struct hwpick__ladder_params *params)
{
    for (size_t i = 0; i < params->bound_count; i++) {
        const struct hwpick__bound *bound = &params->bounds[i];
        POKE(ladder->bounds[i].low, bound->low);
        POKE(ladder->bounds[i].span, bound->high - bound->low);
        POKE(ladder->bounds[i].tag, bound->dim | (bound->is_category ? BOUND_CATEGORY : 0u) |
                                        (bound->ends ? BOUND_ENDS : 0u));
    }
    POKE(ladder->fence, zone_word(params->fence));
}

static void share_rungs(struct hwpick__ladder *ladder, const struct hwpick__ladder_params *params)
{
    unsigned first_untested = ladder->variant_count;
    bool all_timed = true;
    for (unsigned i = ladder->variant_count; i-- > 0;) {
        const struct hwpick__entrant *entrant = &params->entrants[i];
        struct shared_entrant *shared = &ladder->entrants[i];
        POKE(shared->valid, entrant->valid);
        POKE(shared->when, entrant->when);
        POKE(shared->binding, entrant->binding);
        POKE(shared->bulk, entrant->bulk);
        POKE(shared->eligible, entrant->eligible);
        POKE(shared->timed, entrant->timed);
        POKE(shared->has_gaps, entrant->has_gaps);
        POKE(shared->liberty, (uint8_t)entrant->liberty);
        POKE(shared->aside, zone_word(entrant->aside));
        POKE(shared->contested, zone_word(entrant->contested));
        POKE(shared->proven, zone_word(entrant->proven));
        all_timed &= !entrant->eligible || entrant->timed;
        if (entrant->eligible && (!entrant->timed || entrant->contested.count))
            first_untested = i;
    }
    for (size_t i = 0; i < params->command_count; i++) {
        POKE(ladder->entrants[i].command_variant, (uint8_t)params->commands[i].variant);
        POKE(ladder->entrants[i].command_source, (uint8_t)params->commands[i].source);
    }
    POKE(ladder->command_count, (unsigned)params->command_count);
    POKE(ladder->tree_decides, !params->command_count && all_timed && !learnt_forks(params));
    POKE(ladder->has_learnt, learnt_forks(params) != 0);
    POKE(ladder->order_count, (unsigned)params->tree->order_count);
    POKE(ladder->hint, params->hint);
    POKE(ladder->first_untested, first_untested);
}

/* Doubling bounds what outgrown ladders keep by what the largest takes. */
static size_t grown_capacity(size_t had, size_t needed)
{
    return needed <= had ? had : needed > 2 * had ? needed : 2 * had;
}

/* `latest` may be NULL. */
static struct hwpick__ladder *ladder_create(const struct hwpick__ladder *latest,
                                            const struct hwpick__ladder_params *params)
{
    size_t forks = grown_capacity(latest ? latest->fork_capacity : 1, params->tree->fork_count);
    size_t ranks = grown_capacity(latest ? latest->rank_capacity : 0, params->tree->rank_count);
    size_t bounds = grown_capacity(latest ? latest->bound_capacity : 0, params->bound_count);
    /* A live tree grows often, and each ladder that it outgrows holds the other tree too. */
    size_t room = learnt_forks(params) ? forks / 2 : 0;
    size_t more_forks = grown_capacity(latest ? latest->learnt_fork_capacity : 1,
                                       learnt_forks(params) > room ? learnt_forks(params) : room);
    size_t more_ranks = grown_capacity(latest ? latest->learnt_rank_capacity : 0,
                                       learnt_ranks(params) > 4 * more_forks ? learnt_ranks(params)
                                                                             : 4 * more_forks);
    struct hwpick__ladder *ladder = hwpick__alloc(
        1, sizeof *ladder + (forks + more_forks) * sizeof *ladder->forks +
               bounds * sizeof *ladder->bounds + params->variant_count * sizeof *ladder->entrants +
               (ranks + more_ranks) * sizeof *ladder->ranks);
    if (!ladder)
        return NULL;
    ladder->variant_count = (unsigned)params->variant_count;
    ladder->bounds = (void *)(ladder->forks + forks + more_forks);
    ladder->entrants = (void *)(ladder->bounds + bounds);
    ladder->ranks = (void *)(ladder->entrants + params->variant_count);
    ladder->fork_capacity = forks;
    ladder->bound_capacity = bounds;
    ladder->rank_capacity = ranks;
    ladder->learnt_fork_capacity = more_forks;
    ladder->learnt_rank_capacity = more_ranks;
    return ladder;
}

/* One that is not in use and has room, or NULL for lack of memory. */
static struct hwpick__ladder *spare_ladder(struct hwpick__shelf *shelf,
                                           const struct hwpick__ladder_params *params)
{
    struct hwpick__ladder *ladder = shelf->all;
    for (; ladder; ladder = ladder->next)
        if (ladder != PEEK(shelf->current) && ladder->fork_capacity >= params->tree->fork_count &&
            ladder->bound_capacity >= params->bound_count &&
            ladder->rank_capacity >= params->tree->rank_count &&
            ladder->learnt_fork_capacity >= learnt_forks(params) &&
            ladder->learnt_rank_capacity >= learnt_ranks(params))
            return ladder;
    ladder = ladder_create(shelf->all, params);
    if (ladder) {
        ladder->next = shelf->all;
        shelf->all = ladder;
    }
    return ladder;
}

hwpick_status hwpick__shelf_put(struct hwpick__shelf *shelf,
                                const struct hwpick__ladder_params *params)
{
    struct hwpick__ladder *ladder = spare_ladder(shelf, params);
    if (!ladder)
        return HWPICK_ERR_NO_MEMORY;
    /* A fork may have left it odd. */
    size_t version = PEEK(ladder->version) & ~(size_t)1;
    POKE(ladder->version, version + 1);
    share_bounds(ladder, params);
    share_rungs(ladder, params);
    share_tree(ladder, params, false);
    if (learnt_forks(params))
        share_tree(ladder, params, true);
    POKE(ladder->version, version + 2);
    POKE(shelf->current, ladder);
    return HWPICK_OK;
}

void hwpick__shelf_clear(struct hwpick__shelf *shelf)
{
    POKE(shelf->current, NULL);
}

void hwpick__shelf_release(struct hwpick__shelf *shelf)
{
    hwpick__shelf_clear(shelf);
    while (shelf->all) {
        struct hwpick__ladder *next = shelf->all->next;
        free(shelf->all);
        shelf->all = next;
    }
}

const char *hwpick_source_name(hwpick_source source)
{
    static const char names[][12] = {"forced", "override", "switch", "measured",
                                     "hint",   "rule",     "default"};
    return (size_t)source < HWPICK__COUNT(names) ? names[source] : "unknown";
}
