/* A profile's operations, brought back to life from their stored declarations. */
#ifndef HWPICK_CLI_COMMON_STORED_H
#define HWPICK_CLI_COMMON_STORED_H

#include "base/dims.h"
#include "common/folder.h"

#include <hwpick.h>

/* `given` if it is not NULL, else the file that a program called `app` would use. */
hwpick_status stored_path(struct hwpick__arena *arena, const char *given, const char *app,
                          const char **out);

/* The names of every program's default profile. `folder` is set if there are any. */
hwpick_status stored_defaults(struct hwpick__arena *arena, const char **folder, struct names *out);

/* Measuring may take hours, so a file that could not take the result is refused first. */
hwpick_status stored_check_target(const char *path);

/* "measured", "learnt live" or both. */
const char *entry_origin_text(const struct hwpick_profile_entry *entry);

struct stored {
    const char *path;
    const struct hwpick_profile_index *index;
    const char *machine; /* This one. */
    struct hwpick__arena arena;

    const char *configuration; /* If set, stored_select() takes no other. */
    bool nearest;              /* If set, it opens with HWPICK_OPEN_NEAREST_MACHINE. */

    /* Set by stored_select(). */
    const struct hwpick_profile_entry *entry;
    const char *app;
    hwpick_context *context;
    hwpick_op *op;
    struct hwpick__dims dims;

    bool silent; /* Drops the library's warnings. */
};

/* Takes the path as stored_path() does. Its index has no points. Call stored_close() after any
 * result. */
hwpick_status stored_open(struct stored *stored, const char *given_path, const char *app);
hwpick_status stored_open_with_points(struct stored *stored, const char *path);
void stored_close(struct stored *stored);

/* Opens `context` for `app`, as a dry run that learns nothing. Unlike a program, it fails if the
 * profile cannot be read. */
hwpick_status stored_open_context(struct stored *stored, uint64_t flags);

/* A context like that of stored_select(), but silent and with no profile. */
hwpick_status stored_open_empty_context(const struct stored *stored, hwpick_context **out);

/* Creates the operation called `name` or "app.name", in a context of its own. `app` may be NULL.
 * This machine's entries come first, then the app's own, then the newest. */
hwpick_status stored_select(struct stored *stored, const char *app, const char *name);
/* The same for one of the index's entries. */
hwpick_status stored_select_entry(struct stored *stored, const struct hwpick_profile_entry *entry);

#endif
