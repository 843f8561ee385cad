/* Weighs the library's heap, in a program of one thread that links bench_heap. */
#ifndef HWPICK_BENCH_HEAP_H
#define HWPICK_BENCH_HEAP_H

#include <stddef.h>

struct bench_heap {
    size_t held_bytes;
    size_t peak_bytes; /* Set it to `held_bytes` to start afresh. */
};

extern struct bench_heap bench_heap;

#endif
