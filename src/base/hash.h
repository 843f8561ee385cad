/* FNV-1a. Profiles and journals hold its values, so it must never change. */
#ifndef HWPICK_BASE_HASH_H
#define HWPICK_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

#define HWPICK__HASH_START UINT64_C(0xcbf29ce484222325)

/* One step, which takes in a whole number as it would a byte. */
static inline uint64_t hwpick__hash_number(uint64_t hash, uint64_t number)
{
    return (hash ^ number) * UINT64_C(0x100000001b3);
}

/* Pieces may be added one after another. */
static inline uint64_t hwpick__hash_add(uint64_t hash, const char *bytes, size_t len)
{
    for (size_t i = 0; i < len; i++)
        hash = hwpick__hash_number(hash, (unsigned char)bytes[i]);
    return hash;
}

#endif
