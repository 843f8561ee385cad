/* Getting entries from files and memory. */
#ifndef HWPICK_PROFILE_LOAD_H
#define HWPICK_PROFILE_LOAD_H

#include "profile/format.h"

/* Text that a program gave, less any terminators. */
struct hwpick__profile_source hwpick__profile_in_memory(struct hwpick__span text);

hwpick_status hwpick__profile_check_size(const struct hwpick__profile_source *source);

hwpick_status hwpick__profile_load(struct hwpick__profile *out,
                                   const struct hwpick__profile_source *source,
                                   struct hwpick__request request);
hwpick_status hwpick__profile_load_from(struct hwpick__profile *out, const char *path,
                                        struct hwpick__request request);
/* All of the section of `machine`, or of the file if that is NULL. */
hwpick_status hwpick__profile_load_path(struct hwpick__profile *out, const char *path,
                                        const char *machine);

/* The operations of other machines that the request's may borrow. After a failure, *out still holds
 * those that could be read. */
hwpick_status hwpick__profile_load_lenders(struct hwpick__entry **out,
                                           const struct hwpick__profile_source *source,
                                           struct hwpick__request request);

#endif
