#include "sorts.h"

#include <string.h>

#define SHORT_RUN 16

static void by_insertion(uint32_t *keys, size_t n, uint32_t *spare)
{
    (void)spare;
    for (size_t i = 1; i < n; i++) {
        uint32_t key = keys[i];
        size_t at = i;
        for (; at > 0 && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

/* Only the keys where the halves overlap are moved, so it suits those that are nearly sorted. */
static void by_merging(uint32_t *keys, size_t n, uint32_t *spare)
{
    if (n <= 2 * SHORT_RUN) {
        by_insertion(keys, n, spare);
        return;
    }
    size_t right = n / 2, to = right;
    by_merging(keys, right, spare);
    by_merging(keys + right, n - right, spare);
    while (to > 0 && keys[to - 1] > keys[right])
        to--;
    size_t moved = right - to;
    memcpy(spare, keys + to, moved * sizeof *keys);
    for (size_t left = 0; left < moved; to++)
        keys[to] = right < n && keys[right] < spare[left] ? keys[right++] : spare[left++];
}

/* Moves the keys below `bound` to the front, with no branch to mispredict, and counts them. */
static size_t partition(uint32_t *keys, size_t n, uint64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < n; i++) {
        uint32_t key = keys[i];
        keys[i] = keys[below];
        keys[below] = key;
        below += key < bound;
    }
    return below;
}

static uint32_t median(uint32_t a, uint32_t b, uint32_t c)
{
    uint32_t low = a < b ? a : b, high = a < b ? b : a;
    return c < low ? low : c > high ? high : c;
}

/* Keys that equal the least are done with at once, so it suits those with few values. */
static void quicksort(uint32_t *keys, size_t n, uint32_t *spare, unsigned depth_left)
{
    for (; n > SHORT_RUN && depth_left > 0; depth_left--) {
        uint32_t pivot = median(keys[n / 4], keys[n / 2], keys[n - n / 4]);
        size_t done = partition(keys, n, pivot);
        if (done > 0)
            quicksort(keys, done, spare, depth_left - 1);
        else
            done = partition(keys, n, (uint64_t)pivot + 1);
        keys += done;
        n -= done;
    }
    by_merging(keys, n, spare); /* A short run, or one whose pivots were all bad. */
}

static void by_pivots(uint32_t *keys, size_t n, uint32_t *spare)
{
    quicksort(keys, n, spare, 64);
}

/* A byte at a time from the lowest. After four passes the keys are back where they began. */
static void by_radix(uint32_t *keys, size_t n, uint32_t *spare)
{
    for (unsigned shift = 0; shift < 32; shift += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < n; i++)
            starts[(keys[i] >> shift & 255) + 1]++;
        for (unsigned byte = 1; byte < 256; byte++)
            starts[byte] += starts[byte - 1];
        for (size_t i = 0; i < n; i++)
            spare[starts[keys[i] >> shift & 255]++] = keys[i];
        uint32_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
}

/* The rules are the usual advice for random keys. Learning tries a variant where its `when` fails
 * only if it declares `valid`. Insertion's keeps it from calls on which it could take very long. */
static const struct hwpick_variant variants[] = {
    {.name = "merge"},
    {.name = "quick"},
    {.name = "radix", .when = "n >= 256", .valid = "true"},
    {.name = "insertion", .when = "n <= 16", .valid = "n <= 1Ki"},
};

sort_fn *const sorts[] = {by_merging, by_pivots, by_radix, by_insertion};

const struct hwpick_op_params sort_op_params = {
    .struct_size = sizeof sort_op_params,
    .name = "sort",
    .dims = "n",
    HWPICK_VARIANTS(variants),
};
