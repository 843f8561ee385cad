/* Whether a row fits a device, and scaling it to the element size so that it does.
 * cli/policy/ generates the same steps for exported tables. */
#ifndef HWPICK_POLICY_FIT_H
#define HWPICK_POLICY_FIT_H

#include "policy/plan.h"

enum hwpick__misfit_kind {
    HWPICK__FITS,
    HWPICK__TOO_MANY_THREADS,
    HWPICK__PARTIAL_WARP,
    HWPICK__TOO_MUCH_SHARED,
    HWPICK__FITS_IS_FALSE
};

struct hwpick__misfit {
    enum hwpick__misfit_kind kind;
    struct hwpick__value need;
    int64_t limit;
};

/* Judges the values in `scope`, which it changes in place if `scales`. */
struct hwpick__misfit hwpick__policy_fit(const struct hwpick__policy_plan *plan,
                                         struct hwpick__policy_scope *scope, bool scales);

const char *hwpick__misfit_text(const struct hwpick__policy_plan *plan,
                                struct hwpick__misfit misfit, struct hwpick__arena *arena);

/* Notes each check that the values in `scope` passed only because something is unknown. */
void hwpick__policy_note_unchecked(const struct hwpick__policy_plan *plan,
                                   const struct hwpick__policy_scope *scope,
                                   struct hwpick__notes *notes, struct hwpick__arena *arena);

#endif
