/* What goes wrong with a variant, and for how long that counts. A wrong answer rejects it. A
 * failure or a death only sets it aside for calls like that one. */
#ifndef HWPICK_CALIBRATE_FAULT_H
#define HWPICK_CALIBRATE_FAULT_H

#include "calibrate/session.h"

/* fault.c */
struct hwpick__place_text {
    char text[HWPICK__MESSAGE_BYTES / 2];
};
/* " at bytes=17 patterns=3", or nothing for an operation with no dimensions. */
struct hwpick__place_text hwpick__place_text(const struct hwpick__dims *dims, const uint64_t *call);

/* These are about the prepared call. The reference's fault ends the session. */
void hwpick__fault_reject(struct hwpick__session *session, unsigned variant, const char *fault,
                          const char *detail);
void hwpick__fault_fail(struct hwpick__session *session, unsigned variant, const char *detail);
/* Notes that it gave an answer, or after that, that the answer was `checked`. */
void hwpick__fault_pass(struct hwpick__session *session, unsigned variant, bool checked);
/* The same for a call that an earlier calibration timed. */
void hwpick__fault_pass_site(struct hwpick__session *session, const struct hwpick__site *site);
bool hwpick__was_checked_at(const struct hwpick__session *session, unsigned variant,
                            const uint64_t *call);

/* Whether the variant is running, is valid there, and no fault keeps it from the call. */
bool hwpick__may_call(const struct hwpick__session *session, unsigned variant,
                      const uint64_t *call);

/* Fills in `calls` and `aside` from this calibration's failures, after those that they hold.
 * Returns whether it failed on all calls. */
bool hwpick__fault_map(const struct hwpick__session *session, unsigned variant,
                       struct hwpick__arena *arena, struct hwpick__fault *fault);

/* verdict.c */
/* Whether it is worth calibrating just to try the variant again. The caller holds the mutex for
 * these four. */
bool hwpick__retry_is_due(const hwpick_op *op, size_t variant);
/* Disables those that would not start when they were last tried. Returns whether there is one. */
bool hwpick__disable_unstartable(hwpick_op *op);
/* Takes in the variant's stored verdict, and settles whether it enters. */
void hwpick__verdict_recall(struct hwpick__session *session, unsigned variant);
/* The verdict to store, if it has changed. False: out of memory. */
bool hwpick__verdict_write(const struct hwpick__session *session, unsigned variant,
                           struct hwpick__series **out);

/* retry.c */
/* Makes again the calls on which variants once went wrong, */
void hwpick__retry_stored(struct hwpick__session *session);
/* or have failed in this calibration. */
void hwpick__retry_failures(struct hwpick__session *session);

/* death.c */
enum hwpick__doing { HWPICK__DOING_SETUP, HWPICK__DOING_NEW_CALL, HWPICK__DOING_OLD_CALL };
/* Enters the turn, with a note of what is about to run at the prepared call. */
void hwpick__death_foresee(const struct hwpick__session *session, unsigned variant,
                           enum hwpick__doing doing);
/* Records that a start-up of this build died with the note in `text`. Takes the mutex itself. */
hwpick_status hwpick__calibration_mourn(hwpick_op *op, struct hwpick__span text);

#endif
