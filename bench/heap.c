#include "heap.h"

#include <malloc.h>
#include <stdlib.h>

/* The linker sends the library's calls here. */
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);
void __wrap_free(void *block);

struct bench_heap bench_heap;

/* With the allocator's own word in front of it. */
static size_t weight_of(void *block)
{
    return block ? malloc_usable_size(block) + sizeof(size_t) : 0;
}

static void *hold(void *block)
{
    if (!block)
        abort();
    bench_heap.held_bytes += weight_of(block);
    bench_heap.peak_bytes = bench_heap.held_bytes > bench_heap.peak_bytes ? bench_heap.held_bytes
                                                                          : bench_heap.peak_bytes;
    return block;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return hold(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size)
{
    bench_heap.held_bytes -= weight_of(block);
    return hold(__real_realloc(block, size));
}

void __wrap_free(void *block)
{
    bench_heap.held_bytes -= weight_of(block);
    __real_free(block);
}
