/* --json output: one object a line. Build it with json_pack(), passing these values as "o". Like
 * jansson's own constructors, they give NULL when memory runs out, and so then does json_pack(). */
#ifndef HWPICK_CLI_COMMON_JSONL_H
#define HWPICK_CLI_COMMON_JSONL_H

#include "base/buffer.h"

#include <jansson.h>

/* From now on the program exits if jansson runs out of memory. Its parser would drop characters
 * and go on, or blame the file. */
void jsonl_set_allocator(void);

/* Any bytes: those that are not UTF-8 become U+FFFD. NULL gives null. */
json_t *jsonl_text(const char *text);
json_t *jsonl_texts(const char *const *texts, size_t count);
/* Exact even above the range of jansson's integers, but then only fit for jsonl_print(). */
json_t *jsonl_u64(uint64_t value);
/* Likewise: with all the digits that it takes to read it back. null unless it is finite. */
json_t *jsonl_exact(double value);
/* null unless it is `known` and finite. */
json_t *jsonl_number(double value, bool known);

/* Takes both references. If either is NULL or memory runs out, *array becomes NULL. */
void jsonl_append(json_t **array, json_t *value);

/* Prints on stdout and takes the reference. NULL is HWPICK_ERR_NO_MEMORY. */
hwpick_status jsonl_print(json_t *object);

/* For the bulk of long output, where jansson is slow: a value appended as JSON. */
void jsonl_write_text(struct hwpick__buffer *out, const char *text);
void jsonl_write_number(struct hwpick__buffer *out, double value, bool known);
/* jsonl_print() for an object that is not empty, with `members` after its own. */
hwpick_status jsonl_print_with(json_t *object, const struct hwpick__buffer *members);

#endif
