#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Blocks start small because most arenas hold a few names, and grow slowly to the larger size. */
enum { FIRST_BLOCK_BYTES = 64, LARGEST_BLOCK_BYTES = 16384, ARENA_ALIGN = 8 };

struct hwpick__arena_block {
    struct hwpick__arena_block *next;
    size_t used;
    size_t size;
    _Alignas(ARENA_ALIGN) unsigned char bytes[];
};

static void *no_memory(void)
{
    hwpick__set_error("out of memory");
    return NULL;
}

void *hwpick__alloc(size_t count, size_t size)
{
    void *block = calloc(count ? count : 1, size ? size : 1);
    return block ? block : no_memory();
}

char *hwpick__strndup(const char *string, size_t len)
{
    char *copy = hwpick__alloc(len + 1, 1);
    if (copy && len)
        memcpy(copy, string, len);
    return copy;
}

char *hwpick__strdup(const char *string)
{
    return string ? hwpick__strndup(string, strlen(string)) : NULL;
}

bool hwpick__reserve(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = *capacity + *capacity / 2 + 4;
    if (grown < needed)
        grown = needed;
    void *items;
    memcpy(&items, array, sizeof items);
    items = grown <= SIZE_MAX / 2 / size ? realloc(items, grown * size) : NULL;
    if (!items) {
        no_memory();
        return false;
    }
    memcpy(array, &items, sizeof items);
    *capacity = grown;
    return true;
}

static struct hwpick__arena_block *arena_add_block(struct hwpick__arena *arena, size_t bytes)
{
    struct hwpick__arena_block *head = arena->blocks;
    size_t usual = head ? head->size / 4 * 5 : FIRST_BLOCK_BYTES;
    if (usual > LARGEST_BLOCK_BYTES)
        usual = LARGEST_BLOCK_BYTES;
    size_t size = bytes > usual ? bytes : usual;
    struct hwpick__arena_block *block = hwpick__alloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    block->size = size;
    /* An outsize block is full at once, so the head keeps serving small requests. */
    struct hwpick__arena_block **link = head && bytes > usual ? &head->next : &arena->blocks;
    block->next = *link;
    *link = block;
    return block;
}

void *hwpick__arena_alloc(struct hwpick__arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 4 / size) {
        arena->failed = true;
        return no_memory();
    }
    size_t bytes = (count * size + ARENA_ALIGN - 1) / ARENA_ALIGN * ARENA_ALIGN;
    struct hwpick__arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes)
        block = arena_add_block(arena, bytes);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->used += bytes;
    return block->bytes + block->used - bytes;
}

char *hwpick__arena_strndup(struct hwpick__arena *arena, const char *string, size_t len)
{
    char *copy = hwpick__arena_alloc(arena, len + 1, 1);
    if (copy && len)
        memcpy(copy, string, len);
    return copy;
}

char *hwpick__arena_strdup(struct hwpick__arena *arena, const char *string)
{
    return string ? hwpick__arena_strndup(arena, string, strlen(string)) : NULL;
}

char *hwpick__arena_printf(struct hwpick__arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int len = vsnprintf(NULL, 0, format, args);
    va_end(args);
    size_t size = len > 0 ? (size_t)len + 1 : 1;
    char *string = hwpick__arena_alloc(arena, size, 1);
    if (string) {
        va_start(args, format);
        vsnprintf(string, size, format, args);
        va_end(args);
    }
    return string;
}

void hwpick__arena_release(struct hwpick__arena *arena)
{
    struct hwpick__arena_block *block = arena->blocks;
    *arena = (struct hwpick__arena){0};
    while (block) {
        struct hwpick__arena_block *next = block->next;
        free(block);
        block = next;
    }
}
