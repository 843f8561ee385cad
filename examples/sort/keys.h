/* What the program's users give it to sort. Any value of `state` is a good seed. */
#ifndef SORT_KEYS_H
#define SORT_KEYS_H

#include <stddef.h>
#include <stdint.h>

#define MIN_KEYS 8
#define MAX_KEYS 16384
#define CALLS_OF_EACH_KIND 60000

enum key_kind { RANDOM_KEYS, NEARLY_SORTED_KEYS, FEW_VALUED_KEYS, KEY_KINDS };

extern const char *const key_kind_names[KEY_KINDS];

/* Scattered evenly on a log scale. */
size_t keys_draw_length(uint64_t *state);
void keys_fill(uint32_t *keys, size_t n, enum key_kind kind, uint64_t *state);

#endif
