/* The right to calibrate, which one calibration on a machine has at a time, and the note that a
 * start-up calibration keeps of what it is doing, in case it dies. It is had in three steps: in
 * this process (queue.h), to the operation (claim.h, at start-up only), and on the machine. */
#ifndef HWPICK_CALIBRATE_TURN_H
#define HWPICK_CALIBRATE_TURN_H

#include "base/lease.h"

struct hwpick__session;
struct hwpick__turn_held;

/* The strings must outlive the turn. */
struct hwpick__turn_request {
    const char *lock_path;
    bool at_start;
    uint64_t patience_ns; /* For all the waiting that counts. */
    /* At start-up: */
    const char *profile_path; /* May be NULL. */
    const char *machine;
    const char *build;
};

/* What a start left that died or hung in a callback. Valid until it is buried. */
struct hwpick__orphan {
    const char *build; /* NULL: there is none. */
    struct hwpick__span note;
};

/* The first step, which sets plan->turn. End that after any result. */
hwpick_status hwpick__turn_begin(struct hwpick__session *plan,
                                 const struct hwpick__turn_request *request);
/* The second. It comes back unsettled, to be called again, when another has ended or left an
 * orphan. */
hwpick_status hwpick__turn_claim(struct hwpick__turn_held *turn, bool *settled,
                                 struct hwpick__orphan *orphan);
void hwpick__turn_bury(struct hwpick__turn_held *turn, bool keeps_file);
/* The third. */
hwpick_status hwpick__turn_take(struct hwpick__turn_held *turn);
/* `turn` may be NULL in all that follow. */
void hwpick__turn_end(struct hwpick__turn_held *turn);

/* The waiting that counts. */
uint64_t hwpick__turn_waited_ns(const struct hwpick__turn_held *turn);
/* Whether HWPICK_ERR_BUSY meant that this is called from within the operation's own calibration. */
bool hwpick__turn_recurses(const struct hwpick__turn_held *turn);

/* These bracket each callback, or batch of them, outside its timing. `starts` says that it is a
 * set-up or a variant's first call, which may well be long. A later start is given the `note` if
 * the process dies in between. */
void hwpick__turn_enter(struct hwpick__turn_held *turn, bool starts, struct hwpick__span note);
/* True if another calibration ran meanwhile, as when a variant itself calibrates. It then waits for
 * one of this process to finish. */
bool hwpick__turn_leave(struct hwpick__turn_held *turn);
/* Comes before lengthy work of the library's own. A quick callback's note stands until then, or
 * until the next one's, since clearing each would take a fifth of the budget. */
void hwpick__turn_rest(struct hwpick__turn_held *turn);

#endif
