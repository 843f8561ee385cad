/* An operation's live calls: the learner for each kind of core, and the calls that are being timed.
 *
 * They have a lock of their own, which hwpick_begin() and hwpick_end() only ever try. Who needs the
 * context's mutex too takes that first, or else only tries it. */
#ifndef HWPICK_ROUTE_LIVE_H
#define HWPICK_ROUTE_LIVE_H

#include "base/atomic.h"
#include "learn/learn.h"

#include <hwpick/live.h>

enum { HWPICK__DESK_SLOTS = 64 };

enum hwpick__slot_phase {
    HWPICK__SLOT_FREE,
    HWPICK__SLOT_OPEN,
    HWPICK__SLOT_ENDING, /* An end is writing its time. */
    HWPICK__SLOT_ENDED,
    HWPICK__SLOT_PHASES
};

/* A timed call. Its end takes no lock, and writes only `state` and the two fields after it. */
struct hwpick__live_slot {
    HWPICK__ATOMIC(uint32_t) state; /* The phase, and above it a count of its uses. */
    double time_ns;
    uint64_t ended_ns; /* 0: its caller gave the time. */
    struct hwpick__errand errand;
    uint8_t kind;
};

/* How far a learner has been given its lane's stored points. */
struct hwpick__briefing {
    uint64_t digest; /* Of the series. */
    size_t variant;
    size_t points_taken, bytes_taken;
    bool is_done;
};

struct hwpick__pupil {
    struct hwpick__learner *learner;
    struct hwpick__briefing summary, advice;
    struct hwpick__tree tree; /* Grown, and waiting for the context's mutex. */
    uint64_t epoch_us;        /* Its lane's, */
    uint32_t revision;        /* and the operation's, when it was last briefed. */
    bool has_tree;
    bool has_looked, has_saved;
    bool has_grown;   /* A tree, in this process. */
    bool has_unsaved; /* Timings. */
};

struct hwpick__desk {
    hwpick_op *op;
    HWPICK__ATOMIC(uint32_t) is_locked;
    HWPICK__ATOMIC(uint32_t) process;  /* In which the lock was lately taken. */
    HWPICK__ATOMIC(uint32_t) failures; /* Of tries to take it, since then. */
    uint32_t lockings;
    /* The bits of a struct hwpick__odds's floats, which are read with no lock. */
    HWPICK__ATOMIC(uint32_t) least_odds;
    HWPICK__ATOMIC(uint32_t) odds_origin;
    HWPICK__ATOMIC(uint32_t) odds_slopes[HWPICK_MAX_DIMS];
    uint32_t looks;

    struct hwpick__pupil pupils[2];
    struct hwpick__live_slot slots[HWPICK__DESK_SLOTS];
    /* The slots' indexes: those in use, oldest first, and then the free ones. */
    uint8_t order[HWPICK__DESK_SLOTS];
    size_t busy_count;
    uint32_t refusals, clocked;
    double clock_ns;
    /* For telling nested calls, whose times overlap, from those of several threads. */
    uint64_t first_ns, threads;
    double nesting;
    uint64_t route_changes;
    uint64_t calls[]; /* The slots'. */
};

/* An operation's own part. */
struct hwpick__live {
    HWPICK__ATOMIC(struct hwpick__desk *) desk; /* NULL until it is needed. */
    HWPICK__ATOMIC(uint32_t) maker;             /* The id of a process that is making one, or 0. */
    HWPICK__ATOMIC(uint32_t) dice;              /* For threads that have none yet. */
    HWPICK__ATOMIC(uint32_t) trial_millionths;
    HWPICK__ATOMIC(uint32_t) revision; /* Counts changes to what the lanes hold. */
};

/* desk.c */

void hwpick__live_init(hwpick_op *op);
void hwpick__live_release(hwpick_op *op);
/* Must follow any change to what may be learnt or tried. The caller holds the context's mutex. */
void hwpick__live_wake(hwpick_op *op);

/* These give the operation's desk, locked. NULL: it has none, and none was asked for or memory ran
 * out. The first gives NULL rather than wait. */
struct hwpick__desk *hwpick__desk_try(hwpick_op *op, bool may_make);
struct hwpick__desk *hwpick__desk_lock(hwpick_op *op, bool may_make);
/* Takes NULL. */
void hwpick__desk_unlock(struct hwpick__desk *desk);

/* glance.c: the chance with which a call that the dice have chosen is looked at. */
float hwpick__desk_odds(const struct hwpick__desk *desk, const uint64_t *sizes, size_t size_count);

/* All that follows needs the lock. */

void hwpick__desk_set_odds(struct hwpick__desk *desk, const struct hwpick__odds *odds);

/* Frees the slot at a place in the order. */
void hwpick__desk_retire(struct hwpick__desk *desk, size_t place);
/* Makes its learner if need be. NULL: out of memory. */
struct hwpick__pupil *hwpick__pupil_of(struct hwpick__desk *desk, size_t kind);
void hwpick__pupils_set_terms(struct hwpick__desk *desk);

/* briefing.c */

bool hwpick__pupil_is_briefed(const struct hwpick__desk *desk, size_t kind);
/* Gives a pupil its lane's stored points: all that are left, or a small batch. It needs the
 * context's mutex too. */
void hwpick__pupil_brief(struct hwpick__desk *desk, size_t kind, bool wholly);

/* lesson.c */

/* Gives the learners up to `most` of the calls that have ended. */
void hwpick__desk_collect(struct hwpick__desk *desk, size_t most);
/* One bounded step of learning, if the calls have paid for it. It never waits. */
void hwpick__pupil_step(struct hwpick__desk *desk, size_t kind);
/* These two need the context's mutex too. The first does all that is due, and the second gives
 * picks the pupil's new tree, if it has one. */
void hwpick__desk_catch_up(struct hwpick__desk *desk);
void hwpick__pupil_publish(struct hwpick__desk *desk, size_t kind);

#endif
