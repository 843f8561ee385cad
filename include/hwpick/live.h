/* Learning from the program's own calls:
 *
 *     struct hwpick_call call;
 *     unsigned variant = hwpick_begin(op, sizes, size_count, NULL, &call);
 *     kernels[variant](...);
 *     hwpick_end(&call);
 *
 * Nearly all such calls are an ordinary pick. A few are timed, and a few of those try another
 * variant. What is learnt moves the operation's routes, for every kind of pick, and
 * hwpick_profile_save() keeps it. Neither call ever waits for another thread, and both work after
 * fork(), but not in a signal handler. */
#ifndef HWPICK_LIVE_H
#define HWPICK_LIVE_H

#include "pick.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One call between its begin and its end. It owns nothing: it may be moved, ended on another thread
 * or dropped. Its fields are private, and it needs no initialising. */
struct hwpick_call {
    uint64_t private_seal; /* 0: it is not being timed. */
    uint64_t private_owner;
    uint64_t private_ticket;
    uint64_t private_start_ns;
};

/* Takes a call as hwpick_pick_among() does, and gives the variant to run, once. `sizes` and
 * `allowed` are not used after it returns. With a NULL `call` it is a plain pick. */
HWPICK_API unsigned hwpick_begin(hwpick_op *op, const uint64_t *sizes, size_t size_count,
                                 const bool *allowed, struct hwpick_call *call);

/* Says that the variant has finished. The operation must still exist. NULL, a call that has ended
 * and one that never began are ignored. */
HWPICK_API void hwpick_end(struct hwpick_call *call);

/* Whether its time is wanted. If not, the caller need not measure it, nor end it. */
HWPICK_API bool hwpick_call_is_timed(const struct hwpick_call *call);

/* Ends it with a time that the caller measured, as by a device's events. A time that is not above 0
 * and below a day is ignored. */
HWPICK_API void hwpick_end_with_time(struct hwpick_call *call, double time_ns);

/* Ends it with no timing, as after an error. */
HWPICK_API void hwpick_abandon(struct hwpick_call *call);

typedef enum hwpick_learning {
    HWPICK_LEARN_IN_END = 0,     /* In hwpick_end(), a small step at a time. */
    HWPICK_LEARN_ON_REQUEST = 1, /* hwpick_end() only notes the time, for hwpick_learn(). */
    HWPICK_LEARN_FROZEN = 2      /* Nothing is timed or tried, and the routes stay as they are. */
} hwpick_learning;

/* For all of the context's operations, now and later. HWPICK_LEARN=off freezes them, whatever is
 * set here. */
HWPICK_API hwpick_status hwpick_set_learning(hwpick_context *context, hwpick_learning learning);

/* Learns from the calls that have ended. Under HWPICK_LEARN_ON_REQUEST, call it from a thread of
 * your own every few milliseconds: an operation holds only so many, and then times no more. */
HWPICK_API hwpick_status hwpick_learn(hwpick_context *context);

/* The share of the operation's time that trials may lose, from 0 to 0.5. It starts as 0.02. */
HWPICK_API hwpick_status hwpick_op_set_trial_share(hwpick_op *op, double share);

/* Since the operation was created. Most calls are not looked at, so all but the two counts of
 * timings are estimates. */
struct hwpick_live_totals {
    size_t struct_size; /* Set by the caller. */
    uint64_t calls;
    uint64_t timed_calls;
    uint64_t trials;        /* The timed calls that left the routes. */
    double time_ns;         /* Of the calls. */
    double rules_time_ns;   /* What they would have taken by the hint and the rules alone. */
    double trial_loss_ns;   /* What the trials took beyond the routes' variants. */
    uint64_t route_changes; /* How often learning has replaced the routes. */
};

HWPICK_API hwpick_status hwpick_op_live_totals(hwpick_op *op, struct hwpick_live_totals *totals);

/* What follows is private: the quick way through hwpick_begin() and hwpick_end(). */

/* Decides whether to time the call, and picks. `dice` is the thread's, already rolled. */
HWPICK_API HWPICK_PRIVATE_COLD unsigned hwpick_private_look(hwpick_op *op, const uint64_t *sizes,
                                                            size_t size_count, const bool *allowed,
                                                            struct hwpick_call *call,
                                                            uint32_t *dice);

/* The golden ratio, whose multiples fall evenly on any pattern of calls. */
#define HWPICK_PRIVATE_ROLL 0x9e3779b9u

/* GCC's thread-local variables allocate on Windows. */
#if defined(_MSC_VER)
#define HWPICK_PRIVATE_THREAD __declspec(thread)
#elif (defined(__GNUC__) || defined(__clang__)) && !defined(_WIN32)
#define HWPICK_PRIVATE_THREAD __thread
#endif

#if defined(HWPICK_PRIVATE_THREAD) && defined(HWPICK_PRIVATE_LOAD)
static HWPICK_PRIVATE_INLINE unsigned hwpick_private_begin(hwpick_op *op, const uint64_t *sizes,
                                                           size_t size_count, const bool *allowed,
                                                           struct hwpick_call *call)
{
    static HWPICK_PRIVATE_THREAD uint32_t dice;
    const struct hwpick_private_op *front = (const struct hwpick_private_op *)(void *)op;
    uint32_t thrown = dice;
    dice = thrown + HWPICK_PRIVATE_ROLL;
    if (HWPICK_PRIVATE_RARELY(!op || !call ||
                              thrown <= HWPICK_PRIVATE_LOAD(size_t, front->look_at)))
        return hwpick_private_look(op, sizes, size_count, allowed, call, &dice);
    call->private_seal = 0;
    if (sizes && !allowed && size_count == 1)
        return hwpick_pick(op, sizes[0]);
    if (sizes && !allowed && size_count == 2)
        return hwpick_pick2(op, sizes[0], sizes[1]);
    return hwpick_pick_among(op, sizes, size_count, allowed);
}

static HWPICK_PRIVATE_INLINE void hwpick_private_end(struct hwpick_call *call)
{
    if (HWPICK_PRIVATE_RARELY(call && call->private_seal))
        hwpick_end(call);
}

/* The functions remain, for their addresses and for other languages. */
#define hwpick_begin(...) hwpick_private_begin(__VA_ARGS__)
#define hwpick_end(...) hwpick_private_end(__VA_ARGS__)
#endif

#ifdef __cplusplus
}
#endif

#endif
