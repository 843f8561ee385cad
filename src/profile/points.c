#include "profile/points.h"

#include "base/hash.h"

#include <string.h>

/* A number takes seven bits a byte, lowest first, and the top bit says that more follow. */
enum { MORE_BYTES = 0x80, MOST_NUMBER_BYTES = 10, FIRST_ROOM_BYTES = 512 };

int hwpick__compare_calls(const uint64_t *a, const uint64_t *b, size_t rank)
{
    for (size_t axis = rank; axis-- > 0;)
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    return 0;
}

int hwpick__compare_dims(const uint64_t *a, const uint64_t *b)
{
    return hwpick__compare_calls(a, b, HWPICK_MAX_DIMS);
}

static int compare_points(const void *a, const void *b)
{
    return hwpick__compare_dims(((const struct hwpick__point *)a)->dims,
                                ((const struct hwpick__point *)b)->dims);
}

void hwpick__points_sort(struct hwpick__point *points, size_t count)
{
    qsort(points, count, sizeof *points, compare_points);
}

uint64_t hwpick__picoseconds(double ns)
{
    double ps = ns * 1000 + 0.5;
    return ps < 1 ? 0 : ps < 1e19 ? (uint64_t)ps : UINT64_C(10000000000000000000);
}

uint64_t hwpick__mix_string(uint64_t digest, const char *string)
{
    struct hwpick__span text = hwpick__span_of(string);
    return hwpick__mix(digest, hwpick__hash_add(HWPICK__HASH_START, text.at, text.len));
}

static unsigned char *pack_number(unsigned char *at, uint64_t number)
{
    for (; number >= MORE_BYTES; number >>= 7)
        *at++ = (unsigned char)(number | MORE_BYTES);
    *at = (unsigned char)number;
    return at + 1;
}

static uint64_t unpack_number(unsigned char **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = *(*at)++;
        number |= (uint64_t)(byte % MORE_BYTES) << shift;
        if (byte < MORE_BYTES)
            return number;
    }
}

bool hwpick__packed_add(struct hwpick__packed *packed, size_t rank,
                        const struct hwpick__point *point)
{
    size_t most = packed->byte_count + MOST_NUMBER_BYTES * (rank + 5);
    if (most > packed->capacity &&
        !hwpick__reserve(&packed->bytes, &packed->capacity, most + FIRST_ROOM_BYTES, 1))
        return false;
    unsigned char *at = packed->bytes + packed->byte_count;
    uint64_t call = 0;
    for (size_t axis = 0; axis < rank; axis++)
        at = pack_number(at, point->dims[axis]);
    /* A sum of terms that are 0 for 0, so that the rank does not matter. */
    for (size_t axis = 0; axis < rank; axis++)
        call += point->dims[axis] ? hwpick__mix(hwpick__mix(0, point->dims[axis]), axis) : 0;
    at = pack_number(pack_number(at, point->time_ps), point->spread_permille);
    /* The lowest bit says that a live point's two numbers follow. */
    bool is_live = point->calls || point->marks;
    at = pack_number(at, (uint64_t)point->samples << 1 | is_live);
    at = is_live ? pack_number(pack_number(at, point->calls), point->marks) : at;
    packed->byte_count = (size_t)(at - packed->bytes);
    packed->digest = hwpick__mix(hwpick__mix(packed->digest, call), point->time_ps);
    packed->digest =
        hwpick__mix(packed->digest, (uint64_t)point->spread_permille << 32 | point->samples);
    if (is_live)
        packed->digest = hwpick__mix(hwpick__mix(packed->digest, point->calls), point->marks);
    packed->rank = rank;
    packed->count++;
    return true;
}

bool hwpick__packed_trim(struct hwpick__packed *packed)
{
    if (packed->byte_count == packed->capacity)
        return true;
    unsigned char *bytes = hwpick__alloc(packed->byte_count, 1);
    if (!bytes)
        return false;
    memcpy(bytes, packed->bytes, packed->byte_count);
    free(packed->bytes);
    packed->bytes = bytes;
    packed->capacity = packed->byte_count;
    return true;
}

bool hwpick__packed_take(struct hwpick__packed *rest, struct hwpick__point *out)
{
    if (!rest->count || !rest->bytes)
        return false;
    for (size_t axis = 0; axis < rest->rank; axis++)
        out->dims[axis] = unpack_number(&rest->bytes);
    out->time_ps = unpack_number(&rest->bytes);
    out->spread_permille = (uint32_t)unpack_number(&rest->bytes);
    uint64_t samples = unpack_number(&rest->bytes);
    out->samples = (uint32_t)(samples >> 1);
    out->calls = samples & 1 ? unpack_number(&rest->bytes) : 0;
    out->marks = samples & 1 ? (unsigned)unpack_number(&rest->bytes) : 0;
    rest->count--;
    return true;
}

bool hwpick__packed_next(struct hwpick__packed *rest, struct hwpick__point *out)
{
    if (!hwpick__packed_take(rest, out))
        return false;
    memset(out->dims + rest->rank, 0, (HWPICK_MAX_DIMS - rest->rank) * sizeof *out->dims);
    return true;
}
