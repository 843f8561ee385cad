/* An operation's parameters, checked and in the library's own memory. A program's and a profile's
 * pass the same checks, so whatever can be declared can be stored and read back. */
#ifndef HWPICK_PROFILE_DECLARATION_H
#define HWPICK_PROFILE_DECLARATION_H

#include "base/alloc.h"
#include "base/text.h"

#include <hwpick/route.h>

/* Checks everything but the expressions. In the copy, arrays have this version's element sizes,
 * blank strings are NULL, and `dims` is spelt as hwpick__dims has it. */
hwpick_status hwpick__declaration_copy(struct hwpick__arena *arena, struct hwpick_op_params *out,
                                       const struct hwpick_op_params *given);

/* The rest take such a copy. */
size_t hwpick__declaration_dim_count(const struct hwpick_op_params *declaration);

/* An exact match, else one in another letter case, else HWPICK_NO_VARIANT. */
unsigned hwpick__declaration_find(const struct hwpick_op_params *declaration,
                                  struct hwpick__span variant);
const char *hwpick__declaration_nearest(const struct hwpick_op_params *declaration,
                                        struct hwpick__span variant);

/* An arbitrary but total order on two declarations of entries with one key. */
int hwpick__declaration_compare(const struct hwpick_op_params *a, const struct hwpick_op_params *b);

/* Whether it is fit to name an app or a machine, and so a file. */
bool hwpick__is_plain_name(const char *name);

/* Checks the name of `what`, "an operation", which must have none of the bytes in `forbidden`. */
hwpick_status hwpick__check_name(const char *what, const char *name, const char *forbidden);

#endif
