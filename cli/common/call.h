/* A call's values and its variants' names, as arguments, messages and JSON have them. */
#ifndef HWPICK_CLI_COMMON_CALL_H
#define HWPICK_CLI_COMMON_CALL_H

#include "base/dims.h"
#include "common/jsonl.h"

#include <hwpick/route.h>

struct value_text {
    char text[HWPICK_MAX_NAME_BYTES + 1];
};

/* As another program would read it: "65536", "0.02", "f32". */
struct value_text value_text(const struct hwpick_dim *dim, uint64_t value);
/* A number, or a category's name. */
json_t *value_json(const struct hwpick_dim *dim, uint64_t value);

/* How many values a call has here: an operation with no dimension takes one size. */
static inline size_t call_width(const struct hwpick__dims *dims)
{
    return dims->count ? dims->count : 1;
}

struct call_text {
    char text[400];
};

/* "4096x8" or "4096,f32", as call_parse() takes it. A very long one is cut short. */
struct call_text call_text(const struct hwpick__dims *dims, const uint64_t *call);
/* Values between 'x' or ','. */
hwpick_status call_parse(const struct hwpick__dims *dims, const char *op_name, const char *text,
                         uint64_t *call);
json_t *call_json(const struct hwpick__dims *dims, const uint64_t *call);

/* The names of the dimensions whose bits are set. */
json_t *dim_names_json(const hwpick_op *op, uint64_t bits);

/* Finds a variant among many long names, in any letter case. A zeroed one is empty. */
struct variant_names {
    const char *names[HWPICK_MAX_VARIANTS];
    uint64_t hashes[HWPICK_MAX_VARIANTS];
    unsigned count;
};

/* `name` is not copied, and there must be room. */
void variant_names_add(struct variant_names *names, const char *name);
void variant_names_add_all(struct variant_names *names, const struct hwpick_op_params *params);
/* HWPICK_NO_VARIANT if there is none. */
unsigned variant_names_find(const struct variant_names *names, struct hwpick__span name);
/* Finds it, or checks it and adds a copy. */
hwpick_status variant_names_take(struct variant_names *names, struct hwpick__arena *arena,
                                 struct hwpick__span name, unsigned *out);

#endif
