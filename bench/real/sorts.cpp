#include "sorts.h"

#include <algorithm>
#include <hwy/contrib/sort/vqsort.h>
#include <pdqsort.h>
#include <utility>

namespace
{

// A byte at a time from the lowest. The number of passes is even, so the keys end where they began.
template <typename Key> void radix_sort(Key *keys, size_t count)
{
    static Key spare[MAX_KEYS];
    uint32_t starts[sizeof(Key)][256] = {};
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (size_t pass = 0; pass < sizeof(Key); pass++)
            starts[pass][keys[i] >> 8 * pass & 255]++;
    }
    Key *from = keys, *to = spare;
    for (size_t pass = 0; pass < sizeof(Key); pass++, std::swap(from, to)) {
        uint32_t sum = 0;
        for (uint32_t &start : starts[pass])
            start = std::exchange(sum, sum + start);
        for (size_t i = 0; i < count; i++)
            to[starts[pass][from[i] >> 8 * pass & 255]++] = from[i];
    }
}

template <typename Key> void sort_keys(enum sort way, Key *keys, size_t count)
{
    static const hwy::Sorter vqsort;
    switch (way) {
    case STD_SORT:
        return std::sort(keys, keys + count);
    case PDQSORT:
        return pdqsort(keys, keys + count);
    case VQSORT:
        return vqsort(keys, count, hwy::SortAscending());
    case RADIX:
        return radix_sort(keys, count);
    }
}

} // namespace

void sort_u32(enum sort way, uint32_t *keys, size_t count)
{
    sort_keys(way, keys, count);
}

void sort_u64(enum sort way, uint64_t *keys, size_t count)
{
    sort_keys(way, keys, count);
}
