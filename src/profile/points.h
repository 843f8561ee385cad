/* A series' timings. A context holds thousands of them and reads them only to build routes, so they
 * are kept packed, in about a fifth of the space. */
#ifndef HWPICK_PROFILE_POINTS_H
#define HWPICK_PROFILE_POINTS_H

#include "model/model.h"

/* By the last dimension first, so that the points of one row are adjacent. */
int hwpick__compare_dims(const uint64_t *a, const uint64_t *b);
void hwpick__points_sort(struct hwpick__point *points, size_t count);

/* Rounded, and kept within what a profile can hold. */
uint64_t hwpick__picoseconds(double ns);

/* In the order of hwpick__compare_dims(). Zeroed, it is empty. */
struct hwpick__packed {
    const unsigned char *bytes;
    size_t byte_count;
    size_t count;
};

/* Failure shows in the arena, and leaves `out` empty. */
void hwpick__points_pack(struct hwpick__packed *out, const struct hwpick__point *points,
                         size_t count, struct hwpick__arena *arena);

/* Takes the first point off `rest`, a copy. False if there is none. */
bool hwpick__packed_next(struct hwpick__packed *rest, struct hwpick__point *out);

/* Some total order, which depends on the points alone. */
int hwpick__packed_compare(const struct hwpick__packed *a, const struct hwpick__packed *b);

#endif
