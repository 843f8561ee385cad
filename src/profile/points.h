/* A series' timings. A context may hold millions and reads them only to fit a model, so they are
 * kept packed, in a few bytes for each dimension that they have. */
#ifndef HWPICK_PROFILE_POINTS_H
#define HWPICK_PROFILE_POINTS_H

#include "model/model.h"

/* By the last dimension first. */
int hwpick__compare_calls(const uint64_t *a, const uint64_t *b, size_t rank);
int hwpick__compare_dims(const uint64_t *a, const uint64_t *b); /* At the highest rank. */
void hwpick__points_sort(struct hwpick__point *points, size_t count);

/* Rounded, and kept within what a profile can hold. */
uint64_t hwpick__picoseconds(double ns);

/* One step of a digest. Unlike FNV's, it spreads a number's high bits too. Profiles hold its
 * values, so it must never change. */
static inline uint64_t hwpick__mix(uint64_t digest, uint64_t number)
{
    digest = (digest ^ number) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    return digest ^ digest >> 32;
}

/* NULL is as "". */
uint64_t hwpick__mix_string(uint64_t digest, const char *string);

/* In the order of hwpick__compare_calls(). Zeroed, it is empty. */
struct hwpick__packed {
    unsigned char *bytes; /* NULL with a count: a start passed over them. See basis.h. */
    size_t byte_count, capacity;
    size_t count;
    size_t rank;     /* Later dimensions are 0. */
    uint64_t digest; /* Of the points, whatever the rank. */
};

/* Appends a point that sorts after the last. Reads `rank` of its dimensions, which is the same each
 * time. False: out of memory, and nothing is changed. */
bool hwpick__packed_add(struct hwpick__packed *packed, size_t rank,
                        const struct hwpick__point *point);
/* Gives back the spare room. False: out of memory. */
bool hwpick__packed_trim(struct hwpick__packed *packed);

/* These take the first point off `rest`, a copy. False if there is none. The first sets only
 * `rest->rank` dimensions, and the second zeroes the others. */
bool hwpick__packed_take(struct hwpick__packed *rest, struct hwpick__point *out);
bool hwpick__packed_next(struct hwpick__packed *rest, struct hwpick__point *out);

#endif
