/* Reading one operation from the context's file: what others have saved since it was opened, and
 * the superseded versions and builds, which a start does not parse. */
#ifndef HWPICK_PROFILE_RELOAD_H
#define HWPICK_PROFILE_RELOAD_H

#include "profile/match.h"

/* As hwpick__profile_load(), but leaves what is superseded in the store's `older`. */
hwpick_status hwpick__store_load_current(struct hwpick__store *store, struct hwpick__profile *out,
                                         const struct hwpick__profile_source *source,
                                         struct hwpick__request request);

/* Whether any that could serve the operation, in some build, are still unread. */
bool hwpick__store_has_older(const struct hwpick__store *store, const struct hwpick_op_params *op);

/* These two set `*changed` if the store has, and then operations of that name must be refreshed. */

/* Takes the superseded entries that could serve the operation in this build, or with NULL in any.
 * Only a lack of memory is a failure. */
hwpick_status hwpick__store_recall(struct hwpick__store *store, const struct hwpick_op_params *op,
                                   const struct hwpick__build *build, bool *changed);
/* Takes what the file now has for the operation. */
hwpick_status hwpick__store_reload(struct hwpick__store *store, const char *machine,
                                   const struct hwpick_op_params *op, bool *changed);

#endif
