/* An operation's dimensions, and their values as text. */
#ifndef HWPICK_BASE_DIMS_H
#define HWPICK_BASE_DIMS_H

#include "base/alloc.h"
#include "base/buffer.h"

#include <hwpick/dims.h>

struct hwpick__dims {
    const struct hwpick_dim *dims;
    size_t count;
    const char *text; /* Their one spelling: "n,dtype:{f16,f32},density:real". NULL: none. */
};

/* Whether an expression could use it as a name. */
bool hwpick__is_identifier(struct hwpick__span name);

/* Commas, spaces or both separate dimensions. `text` may be NULL. The result lives in `arena`. */
hwpick_status hwpick__dims_parse(struct hwpick__arena *arena, const char *text,
                                 struct hwpick__dims *out);

/* Refuses a category's index that is out of range, and a real that is not finite. */
hwpick_status hwpick__dims_check(const struct hwpick__dims *dims, const uint64_t *call);

/* The same with no message. */
bool hwpick__dims_hold(const struct hwpick__dims *dims, const uint64_t *call);

/* "64Ki", "0.02", or a category's name in any letter case. The message names the dimension. */
hwpick_status hwpick__dim_parse(const struct hwpick_dim *dim, struct hwpick__span text,
                                uint64_t *out);
void hwpick__dim_write(const struct hwpick_dim *dim, uint64_t value, struct hwpick__buffer *out);
/* Appends " n=4Ki dtype=f32". */
void hwpick__call_write(const struct hwpick__dims *dims, const uint64_t *call,
                        struct hwpick__buffer *out);

#endif
