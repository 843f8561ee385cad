/* Policy tables and tuned rows as a profile holds them: entries of a section that belongs to no
 * machine, so that they serve every host and a program with no policy never parses them. */
#ifndef HWPICK_PROFILE_KERNEL_H
#define HWPICK_PROFILE_KERNEL_H

#include "profile/entry.h"
#include "profile/record.h"

#include <hwpick/policy.h>

#define HWPICK__ANY_MACHINE "any"

/* Lives in its entry's arena. */
struct hwpick__kernel {
    struct hwpick_policy_params table; /* Of a tuned row: only the name, version and flags. */
    struct hwpick_policy_row tuned;    /* Its product is NULL in a table. */
    const char *app;
    uint64_t updated_us;
};

/* Checks the name, flags and sizes, and leaves the rest to the policy layer. In the copy, rows have
 * this version's size and blank strings are NULL. */
hwpick_status hwpick__kernel_copy_table(struct hwpick__arena *arena,
                                        struct hwpick_policy_params *out,
                                        const struct hwpick_policy_params *given);

/* An entry that holds a copy of `kernel`. */
hwpick_status hwpick__kernel_entry_create(struct hwpick__entry **out,
                                          const struct hwpick__kernel *kernel);

/* What completes an entry's key, and an arbitrary but total order within a key. NULL comes first.
 */
int hwpick__kernel_compare_keys(const struct hwpick__kernel *a, const struct hwpick__kernel *b);
int hwpick__kernel_compare(const struct hwpick__kernel *a, const struct hwpick__kernel *b);

/* Each reads what follows its keyword, and takes `unknown` as hwpick__record_read() does. The
 * first two put an entry at the head of `*list`. A row joins the table in `entry`, which may be
 * anything or NULL. `place` is the line's. */
hwpick_status hwpick__kernel_read_table(struct hwpick__entry **list, struct hwpick__span rest,
                                        struct hwpick__extra **unknown);
hwpick_status hwpick__kernel_read_tuned(struct hwpick__entry **list, struct hwpick__span rest,
                                        struct hwpick__extra **unknown);
hwpick_status hwpick__kernel_read_row(struct hwpick__entry *entry, struct hwpick__span rest,
                                      struct hwpick__extra **unknown, uint64_t *place);

/* Of its first line. */
uint64_t hwpick__kernel_place(const struct hwpick__kernel *kernel);
void hwpick__kernel_write(const struct hwpick__kernel *kernel, struct hwpick__pen *pen);

#endif
