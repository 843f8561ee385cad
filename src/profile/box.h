/* A range of values in each dimension. Profiles hold boxes as text: "0-4096,16-16", with ';'
 * between several, and "*" for that of no dimensions. */
#ifndef HWPICK_PROFILE_BOX_H
#define HWPICK_PROFILE_BOX_H

#include "base/text.h"
#include "profile/points.h"

/* Zeroed, it is empty. */
struct hwpick__box {
    bool filled;
    uint64_t low[HWPICK_MAX_DIMS], high[HWPICK_MAX_DIMS];
};

/* The most that one text lists. */
enum { HWPICK__MAX_BOXES = 8 };

bool hwpick__box_holds(const struct hwpick__box *box, const uint64_t *call, size_t rank);
/* These grow it as little as they can. */
void hwpick__box_add(struct hwpick__box *box, const uint64_t *call, size_t rank);
void hwpick__box_join(struct hwpick__box *box, const struct hwpick__box *other, size_t rank);
/* The points must be at hand. */
void hwpick__box_add_points(struct hwpick__box *box, struct hwpick__packed points, size_t rank);

/* The product of a call's sizes, up to UINT64_MAX. */
uint64_t hwpick__call_bulk(const struct hwpick__dims *dims, const uint64_t *call);

/* Takes the first box off a list. False, and an empty box, if there is none that can be read. */
bool hwpick__box_take(struct hwpick__span *rest, size_t rank, struct hwpick__box *out);
/* The first in `text`, which may be NULL. */
bool hwpick__box_read(const char *text, size_t rank, struct hwpick__box *out);
/* NULL is an empty list. */
bool hwpick__boxes_are_sound(const char *text, size_t rank);
bool hwpick__boxes_hold(const char *text, const uint64_t *call, size_t rank);

/* The list `text`, which may be NULL, with one more box unless that is empty. Failure shows in the
 * arena. */
const char *hwpick__boxes_add(struct hwpick__arena *arena, const char *text,
                              const struct hwpick__box *box, size_t rank);

#endif
