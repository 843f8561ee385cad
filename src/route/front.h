/* The slots at the front of an operation, from which the inline picks answer. */
#ifndef HWPICK_ROUTE_FRONT_H
#define HWPICK_ROUTE_FRONT_H

#include "route/ladder.h"

#include <hwpick/pick.h>

enum { HWPICK__ROW_SLOTS = 8, HWPICK__ROWS = 8, HWPICK__INDEXED_YS = 64 };

/* These are pick.h's private structs, as the library writes them. */
struct hwpick__slot {
    HWPICK__ATOMIC(size_t) below;
    HWPICK__ATOMIC(size_t) tag;
};

struct hwpick__front {
    HWPICK__ATOMIC(size_t) stamp;
    struct hwpick__slot line[HWPICK__ROW_SLOTS];
    HWPICK__ATOMIC(uint16_t) row_offset[HWPICK__INDEXED_YS];
    struct {
        struct hwpick__slot slots[HWPICK__ROW_SLOTS];
        HWPICK__ATOMIC(size_t) last_y;
    } rows[HWPICK__ROWS];
    HWPICK__ATOMIC(size_t) look_at;
};

/* Says what it can of a shelf's answers. With a second shelf, only if the two agree. `blank` is
 * the call whose first one or two values an inline pick replaces. */
void hwpick__front_write(struct hwpick__front *front, const struct hwpick__shelf *shelf,
                         const struct hwpick__shelf *second, const uint64_t *blank);

#endif
