/* The begins and ends that reach the library. Neither ever waits. */
#include "base/host_state.h"
#include "base/process.h"
#include "base/thread_local.h"
#include "route/op.h"

#include <math.h>
#include <string.h>

#define DAY_NS 86400e9
/* While nothing may be learnt, about one call in 65,536 asks whether that is still so. */
#define DOZING_LOOK_AT 0xffff

enum {
    /* With every slot in use, the oldest call is given up for lost at each so many looks. */
    PATIENCE_LOOKS = 16,
    LOOKS_A_REVIEW = 8,
    COLLECTED_BY_AN_END = 3
};

/* So that memory which is no call is not taken for one. Never 0. */
static uint64_t seal_of(const struct hwpick_call *call)
{
    uint64_t seal = hwpick__mix(UINT64_C(0x68777069636b), call->private_owner);
    return hwpick__mix(hwpick__mix(seal, call->private_ticket), call->private_start_ns) | 1;
}

/* Calls may be dropped without an end, but may also take very long to reach theirs. */
static bool has_free_slot(struct hwpick__desk *desk)
{
    if (desk->busy_count < HWPICK__DESK_SLOTS)
        return true;
    if (++desk->refusals % PATIENCE_LOOKS)
        return false;
    for (size_t i = 0; i < desk->busy_count; i++) {
        struct hwpick__live_slot *slot = &desk->slots[desk->order[i]];
        uint32_t state = HWPICK__LOAD_RELAXED(&slot->state);
        if (state % HWPICK__SLOT_PHASES == HWPICK__SLOT_OPEN &&
            hwpick__replace_word(&slot->state, state, state - HWPICK__SLOT_OPEN)) {
            hwpick__desk_retire(desk, i);
            return true;
        }
    }
    return false;
}

/* Gives the call's ticket. */
static uint64_t open_slot(struct hwpick__desk *desk, size_t kind, const uint64_t *values,
                          const struct hwpick__errand *errand)
{
    size_t index = desk->order[desk->busy_count++];
    struct hwpick__live_slot *slot = &desk->slots[index];
    slot->errand = *errand;
    slot->kind = (uint8_t)kind;
    size_t rank = desk->op->dims.count;
    memcpy(desk->calls + index * rank, values, rank * sizeof *values);
    uint32_t uses = HWPICK__LOAD_RELAXED(&slot->state) / HWPICK__SLOT_PHASES + 1;
    uint32_t state = uses * HWPICK__SLOT_PHASES + HWPICK__SLOT_OPEN;
    HWPICK__STORE_RELEASE(&slot->state, state);
    desk->threads |= UINT64_C(1) << hwpick__mix(0, hwpick__thread_id()) % 64;
    return (uint64_t)index << 32 | state;
}

static void review_odds(struct hwpick__desk *desk, const struct hwpick__learner *learner)
{
    struct hwpick__odds odds;
    hwpick__learner_odds(learner, &odds);
    hwpick__desk_set_odds(desk, &odds);
    size_t look_at = (size_t)(UINT32_MAX / odds.period);
    /* Every begin reads it, so each write costs all threads a cache miss. */
    if (look_at != HWPICK__LOAD_RELAXED(&desk->op->front.look_at))
        HWPICK__STORE_RELAXED(&desk->op->front.look_at, look_at);
}

/* Under the lock. Gives a ticket if the call is to be timed, or else 0. */
static uint64_t look_at_call(struct hwpick__desk *desk, size_t kind, const uint64_t *values,
                             bool may_think, struct hwpick__errand *errand)
{
    hwpick_op *op = desk->op;
    struct hwpick__pupil *pupil = hwpick__pupil_of(desk, kind);
    if (!pupil) {
        HWPICK__STORE_RELAXED(&op->front.look_at, UINT32_MAX / 256);
        return 0;
    }
    if (may_think && desk->busy_count == HWPICK__DESK_SLOTS)
        hwpick__desk_collect(desk, 1);
    /* So that a program which makes a single call can learn from one run to the next. */
    if (may_think && !pupil->has_looked)
        hwpick__pupil_step(desk, kind);
    pupil->has_looked = true;
    if (!pupil->learner)
        return 0;
    bool may_time = has_free_slot(desk);
    hwpick__learner_look(pupil->learner, values,
                         (may_think ? HWPICK__MAY_THINK : 0u) | (may_time ? HWPICK__MAY_TIME : 0u) |
                             (pupil->summary.is_done ? HWPICK__MAY_DEPART : 0u),
                         errand);
    if (desk->looks++ % LOOKS_A_REVIEW == 0 ||
        HWPICK__LOAD_RELAXED(&op->front.look_at) <= DOZING_LOOK_AT)
        review_odds(desk, pupil->learner);
    return errand->is_timed ? open_slot(desk, kind, values, errand) : 0;
}

/* A thread's first throw is always 0, which would time every call of threads that make only one. */
static bool is_thrown(hwpick_op *op, uint32_t *dice, size_t look_at)
{
    uint32_t thrown = *dice - HWPICK_PRIVATE_ROLL;
    if (!thrown) {
        thrown = HWPICK__LOAD_RELAXED(&op->live.dice) + HWPICK_PRIVATE_ROLL;
        HWPICK__STORE_RELAXED(&op->live.dice, thrown);
        *dice = (uint32_t)hwpick__mix(0, thrown);
    }
    return thrown <= look_at;
}

static float odds_of_call(const hwpick_op *op, const uint64_t *sizes, size_t size_count)
{
    const struct hwpick__desk *desk = HWPICK__LOAD_ACQUIRE(&op->live.desk);
    size_t count = !sizes ? 0 : size_count < op->dims.count ? size_count : op->dims.count;
    return desk ? hwpick__desk_odds(desk, sizes, count) : 1;
}

/* `weight`: how many calls this one stands for. */
static unsigned begin_looking(hwpick_op *op, const uint64_t *sizes, size_t size_count,
                              const bool *allowed, struct hwpick_call *call, float weight)
{
    uint64_t values[HWPICK_MAX_DIMS];
    hwpick__call_fill(&op->dims, sizes, size_count, values);
    size_t kind = hwpick__op_callers_kind(op);
    hwpick_learning learning = (hwpick_learning)HWPICK__LOAD_RELAXED(&op->router->learning);
    struct hwpick__errand errand = {.weight = weight};
    if (learning == HWPICK_LEARN_FROZEN ||
        !hwpick__shelf_offer(&op->shelves[kind], values, allowed, &errand.offer)) {
        HWPICK__STORE_RELAXED(&op->front.look_at, DOZING_LOOK_AT);
        return hwpick_pick_among(op, sizes, size_count, allowed);
    }
    struct hwpick__desk *desk =
        hwpick__dims_hold(&op->dims, values) ? hwpick__desk_try(op, true) : NULL;
    if (!desk)
        return errand.offer.pick;
    errand.variant = errand.offer.pick;
    call->private_ticket =
        look_at_call(desk, kind, values, learning == HWPICK_LEARN_IN_END, &errand);
    hwpick__desk_unlock(desk);
    if (!call->private_ticket)
        return errand.variant;
    call->private_owner = (uintptr_t)desk;
    call->private_start_ns = op->router->timer->now_ns(op->router->timer->user);
    call->private_seal = seal_of(call);
    return errand.variant;
}

unsigned hwpick_private_look(hwpick_op *op, const uint64_t *sizes, size_t size_count,
                             const bool *allowed, struct hwpick_call *call, uint32_t *dice)
{
    if (call)
        call->private_seal = 0;
    size_t look_at = op ? HWPICK__LOAD_RELAXED(&op->front.look_at) : 0;
    if (!op || !call || !is_thrown(op, dice, look_at))
        return hwpick_pick_among(op, sizes, size_count, allowed);
    float odds = odds_of_call(op, sizes, size_count);
    if ((float)(uint32_t)hwpick__mix(0, *dice) * 0x1p-32f > odds)
        return hwpick_pick_among(op, sizes, size_count, allowed);
    struct hwpick__host_state host;
    hwpick__host_state_hold(&host);
    unsigned variant = begin_looking(op, sizes, size_count, allowed, call,
                                     (float)UINT32_MAX / (float)(look_at + !look_at) / odds);
    hwpick__host_state_restore(&host);
    return variant;
}

unsigned(hwpick_begin)(hwpick_op *op, const uint64_t *sizes, size_t size_count, const bool *allowed,
                       struct hwpick_call *call)
{
    static HWPICK__THREAD_LOCAL uint32_t threads_dice;
    uint32_t *dice = hwpick__thread_copy(&threads_dice);
    *dice += HWPICK_PRIVATE_ROLL;
    return hwpick_private_look(op, sizes, size_count, allowed, call, dice);
}

bool hwpick_call_is_timed(const struct hwpick_call *call)
{
    return call && call->private_seal && call->private_seal == seal_of(call);
}

static struct hwpick__desk *desk_of_call(const struct hwpick_call *call)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return (struct hwpick__desk *)(uintptr_t)call->private_owner;
}

static void end_call(struct hwpick_call *call, double time_ns, uint64_t ended_ns)
{
    struct hwpick__desk *desk = desk_of_call(call);
    hwpick_op *op = desk->op;
    struct hwpick__live_slot *slot =
        &desk->slots[(call->private_ticket >> 32) % HWPICK__DESK_SLOTS];
    uint32_t uses = (uint32_t)call->private_ticket - HWPICK__SLOT_OPEN;
    call->private_seal = 0;
    if (!hwpick__replace_word(&slot->state, uses + HWPICK__SLOT_OPEN, uses + HWPICK__SLOT_ENDING))
        return;
    hwpick_learning learning = (hwpick_learning)HWPICK__LOAD_RELAXED(&op->router->learning);
    size_t kind = slot->kind;
    slot->time_ns =
        isgreater(time_ns, 0) && time_ns < DAY_NS && learning != HWPICK_LEARN_FROZEN ? time_ns : 0;
    slot->ended_ns = ended_ns;
    HWPICK__STORE_RELEASE(&slot->state, uses + HWPICK__SLOT_ENDED);
    desk = learning == HWPICK_LEARN_IN_END ? hwpick__desk_try(op, false) : NULL;
    if (!desk)
        return;
    struct hwpick__host_state host;
    hwpick__host_state_hold(&host);
    hwpick__desk_collect(desk, COLLECTED_BY_AN_END);
    hwpick__pupil_step(desk, kind);
    hwpick__host_state_restore(&host);
    hwpick__desk_unlock(desk);
}

void(hwpick_end)(struct hwpick_call *call)
{
    if (!hwpick_call_is_timed(call))
        return;
    const struct hwpick__timer *timer = desk_of_call(call)->op->router->timer;
    uint64_t now_ns = timer->now_ns(timer->user);
    end_call(call, now_ns > call->private_start_ns ? (double)(now_ns - call->private_start_ns) : 0,
             now_ns);
}

void hwpick_end_with_time(struct hwpick_call *call, double time_ns)
{
    if (hwpick_call_is_timed(call))
        end_call(call, time_ns, 0);
}

void hwpick_abandon(struct hwpick_call *call)
{
    hwpick_end_with_time(call, 0);
}
