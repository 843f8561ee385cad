/* Getting entries from, and into, files and memory. */
#ifndef HWPICK_PROFILE_LOAD_H
#define HWPICK_PROFILE_LOAD_H

#include "base/file.h"
#include "profile/format.h"

/* These read the section of `machine` alone, or all if that is NULL. */
hwpick_status hwpick__profile_load_file(struct hwpick__profile *out,
                                        const struct hwpick__file *file, const char *machine);
hwpick_status hwpick__profile_load_text(struct hwpick__profile *out, struct hwpick__span text,
                                        const char *machine);
hwpick_status hwpick__profile_load_path(struct hwpick__profile *out, const char *path,
                                        const char *machine);

/* The operations of other machines that `machine` may borrow, from `file`, or from `text` if that
 * is NULL. After a failure, *out still holds those that could be read. */
hwpick_status hwpick__profile_load_lenders(struct hwpick__entry **out,
                                           const struct hwpick__file *file,
                                           struct hwpick__span text, const char *machine);

/* Merges `entries` into the file, which need not exist. Takes them over, whatever the result. */
hwpick_status hwpick__profile_save(struct hwpick__entry *entries, const char *path);

#endif
