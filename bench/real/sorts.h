/* Four ways to sort unsigned keys in place. */
#ifndef HWPICK_BENCH_REAL_SORTS_H
#define HWPICK_BENCH_REAL_SORTS_H

#include <stddef.h>
#include <stdint.h>

#define MAX_KEYS (1 << 17)

#ifdef __cplusplus
extern "C" {
#endif

enum sort { STD_SORT, PDQSORT, VQSORT, RADIX };

void sort_u32(enum sort way, uint32_t *keys, size_t count);
void sort_u64(enum sort way, uint64_t *keys, size_t count);

#ifdef __cplusplus
}
#endif

#endif
