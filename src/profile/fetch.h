/* Reading what a start passed over. The file is opened again, and may have changed or gone: what is
 * wanted is known by its digest, wherever it now stands. */
#ifndef HWPICK_PROFILE_FETCH_H
#define HWPICK_PROFILE_FETCH_H

#include "profile/store.h"

/* Copies from `text`, which is about to go, what the store's entries have yet to read of it. */
hwpick_status hwpick__store_copy_text(struct hwpick__store *store, struct hwpick__span text);

/* Reads a series' points, unless they are at hand. If their file has lost them, the status is
 * HWPICK_ERR_NOT_FOUND, and from then on the series is stale. */
hwpick_status hwpick__store_read_points(struct hwpick__store *store,
                                        const struct hwpick__series *series);

/* The same for a tree of `entry`. One that is lost is still without forks, and the status is
 * HWPICK_OK. */
hwpick_status hwpick__store_read_forks(const struct hwpick__store *store,
                                       const struct hwpick__entry *entry,
                                       struct hwpick__stored_tree *stored);

#endif
