/* The index of a fleet's profile. Each `alike` line lists, newest first, the machines that ran the
 * same variants of the same operations. Whatever one of them can lend, so can the rest, and a
 * borrower need read only the nearest of each line. */
#ifndef HWPICK_PROFILE_ALIKE_H
#define HWPICK_PROFILE_ALIKE_H

#include "base/buffer.h"
#include "base/text.h"
#include "profile/entry.h"

#define HWPICK__ALIKE_KEYWORD "alike"

/* Bounds the time that borrowing takes. A profile with no more machines needs no index. */
enum { HWPICK__MAX_LENDERS = 12 };

/* Appends the index, if `entries` need one. */
void hwpick__alike_write(const struct hwpick__entry *entries, struct hwpick__pen *pen);

struct hwpick__lender_ids {
    char ids[HWPICK__MAX_LENDERS][HWPICK_MAX_NAME_BYTES + 1]; /* Nearest first. */
    unsigned shared_parts[HWPICK__MAX_LENDERS];
    size_t count;
};

/* Chooses from the text before a profile's first section. False if that holds no index. */
bool hwpick__alike_choose(struct hwpick__span header, const char *machine,
                          struct hwpick__lender_ids *out);

#endif
