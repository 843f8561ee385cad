/* A desk's life and its lock.
 *
 * A forked child may find the lock held by a thread that is gone, and the desk half changed. It
 * then makes another, and leaves that one alone for good. So no harm is done if the holder was
 * alive. */
#include "base/process.h"
#include "route/op.h"

#include <math.h>
#include <string.h>

/* With the learner's other parts and the ladders, an operation stays under 2 MB. */
#define CELL_BYTES ((size_t)1100 * 1024)
/* Beyond this it is not the clock that is slow, but another thread that has moved it. */
#define MOST_CLOCK_NS 5000.0

enum {
    DEFAULT_TRIAL_MILLIONTHS = 20000,
    /* Asking for the process's id is a system call. */
    LOCKINGS_AN_ASK = 64,
    FAILURES_AN_ASK = 512,
    LOCK_SLEEP_NS = 20000
};

void hwpick__live_init(hwpick_op *op)
{
    HWPICK__STORE_RELAXED(&op->live.trial_millionths, DEFAULT_TRIAL_MILLIONTHS);
}

void hwpick__live_release(hwpick_op *op)
{
    struct hwpick__desk *desk = HWPICK__LOAD_ACQUIRE(&op->live.desk);
    if (!desk || HWPICK__LOAD_ACQUIRE(&desk->is_locked))
        return;
    for (size_t kind = 0; kind < HWPICK__COUNT(desk->pupils); kind++) {
        hwpick__learner_destroy(desk->pupils[kind].learner);
        hwpick__tree_release(&desk->pupils[kind].tree);
    }
    free(desk);
}

void hwpick__live_wake(hwpick_op *op)
{
    HWPICK__STORE_RELEASE(&op->live.revision, HWPICK__LOAD_RELAXED(&op->live.revision) + 1);
    HWPICK__STORE_RELAXED(&op->front.look_at, UINT32_MAX);
}

static struct hwpick__desk *desk_create(hwpick_op *op)
{
    struct hwpick__desk *desk =
        hwpick__alloc(1, sizeof *desk + HWPICK__DESK_SLOTS * op->dims.count * sizeof(uint64_t));
    if (!desk)
        return NULL;
    desk->op = op;
    const struct hwpick__timer *timer = op->router->timer;
    desk->first_ns = timer->now_ns(timer->user);
    desk->clock_ns = MOST_CLOCK_NS;
    for (int i = 0; i < 4; i++) {
        uint64_t now_ns = timer->now_ns(timer->user);
        desk->clock_ns = fmin(desk->clock_ns, (double)(now_ns - desk->first_ns));
        desk->first_ns = now_ns;
    }
    desk->nesting = 1;
    for (size_t i = 0; i < HWPICK__DESK_SLOTS; i++)
        desk->order[i] = (uint8_t)i;
    return desk;
}

/* Gives the operation a desk in place of `old`, unless another thread does. False: out of memory.
 */
static bool replace_desk(hwpick_op *op, const struct hwpick__desk *old)
{
    uint32_t self = hwpick__process_id(), maker = HWPICK__LOAD_RELAXED(&op->live.maker);
    if (maker == self || !hwpick__replace_word(&op->live.maker, maker, self))
        return true;
    bool is_wanted = HWPICK__LOAD_ACQUIRE(&op->live.desk) == old;
    struct hwpick__desk *desk = is_wanted ? desk_create(op) : NULL;
    if (desk) {
        HWPICK__STORE_RELAXED(&desk->process, self);
        HWPICK__STORE_RELEASE(&op->live.desk, desk);
    }
    HWPICK__STORE_RELEASE(&op->live.maker, 0);
    return desk || !is_wanted;
}

static bool take_lock(struct hwpick__desk *desk)
{
    if (HWPICK__LOAD_RELAXED(&desk->is_locked) || !hwpick__replace_word(&desk->is_locked, 0, 1))
        return false;
    if (HWPICK__LOAD_RELAXED(&desk->failures))
        HWPICK__STORE_RELAXED(&desk->failures, 0);
    if (++desk->lockings % LOCKINGS_AN_ASK == 0)
        HWPICK__STORE_RELAXED(&desk->process, hwpick__process_id());
    return true;
}

/* After a failure to take its lock. */
static bool seems_orphaned(struct hwpick__desk *desk)
{
    uint32_t failures = HWPICK__LOAD_RELAXED(&desk->failures) + 1;
    HWPICK__STORE_RELAXED(&desk->failures, failures);
    return failures % FAILURES_AN_ASK == 0 &&
           HWPICK__LOAD_RELAXED(&desk->process) != hwpick__process_id();
}

/* `*may_retry`: it is only that another thread has it. */
static struct hwpick__desk *try_desk(hwpick_op *op, bool may_make, bool *may_retry)
{
    struct hwpick__desk *desk = HWPICK__LOAD_ACQUIRE(&op->live.desk);
    *may_retry = desk || (may_make && replace_desk(op, NULL));
    desk = HWPICK__LOAD_ACQUIRE(&op->live.desk);
    if (!desk || take_lock(desk))
        return desk;
    *may_retry = !seems_orphaned(desk) || replace_desk(op, desk);
    return NULL;
}

struct hwpick__desk *hwpick__desk_try(hwpick_op *op, bool may_make)
{
    bool may_retry;
    return try_desk(op, may_make, &may_retry);
}

struct hwpick__desk *hwpick__desk_lock(hwpick_op *op, bool may_make)
{
    for (bool may_retry = true;; hwpick__sleep_ns(LOCK_SLEEP_NS)) {
        struct hwpick__desk *desk = try_desk(op, may_make, &may_retry);
        if (desk)
            HWPICK__STORE_RELAXED(&desk->process, hwpick__process_id());
        if (desk || !may_retry)
            return desk;
    }
}

void hwpick__desk_unlock(struct hwpick__desk *desk)
{
    if (desk)
        HWPICK__STORE_RELEASE(&desk->is_locked, 0);
}

void hwpick__desk_retire(struct hwpick__desk *desk, size_t place)
{
    uint8_t index = desk->order[place];
    memmove(desk->order + place, desk->order + place + 1, --desk->busy_count - place);
    desk->order[desk->busy_count] = index;
}

void hwpick__pupils_set_terms(struct hwpick__desk *desk)
{
    /* The other parts grow with the variants. */
    size_t count = desk->op->declaration.variant_count;
    size_t bytes = CELL_BYTES - (count > 128 ? (count - 128) * 1280 : 0);
    struct hwpick__learner_terms terms = {
        .trial_share = HWPICK__LOAD_RELAXED(&desk->op->live.trial_millionths) / 1e6,
        .clock_ns = desk->clock_ns,
        .nesting = desk->nesting,
        .most_bytes = desk->op->kind_fronts ? bytes / 2 : bytes};
    for (size_t kind = 0; kind < HWPICK__COUNT(desk->pupils); kind++)
        if (desk->pupils[kind].learner)
            hwpick__learner_set_terms(desk->pupils[kind].learner, &terms);
}

struct hwpick__pupil *hwpick__pupil_of(struct hwpick__desk *desk, size_t kind)
{
    struct hwpick__pupil *pupil = &desk->pupils[kind];
    if (pupil->learner)
        return pupil;
    pupil->learner = hwpick__learner_create(&desk->op->dims, desk->op->declaration.variant_count);
    hwpick__pupils_set_terms(desk);
    return pupil->learner ? pupil : NULL;
}
