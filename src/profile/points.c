#include "profile/points.h"

#include <string.h>

/* A number takes seven bits a byte, lowest first, and the top bit says that more follow. */
enum { MORE_BYTES = 0x80, MOST_POINT_BYTES = 10 * (HWPICK_MAX_DIMS + 3) };

int hwpick__compare_dims(const uint64_t *a, const uint64_t *b)
{
    for (size_t axis = HWPICK_MAX_DIMS; axis-- > 0;)
        if (a[axis] != b[axis])
            return a[axis] < b[axis] ? -1 : 1;
    return 0;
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

static unsigned char *pack_number(unsigned char *at, uint64_t number)
{
    for (; number >= MORE_BYTES; number >>= 7)
        *at++ = (unsigned char)(number | MORE_BYTES);
    *at = (unsigned char)number;
    return at + 1;
}

static uint64_t unpack_number(const unsigned char **at)
{
    uint64_t number = 0;
    for (unsigned shift = 0;; shift += 7) {
        unsigned char byte = *(*at)++;
        number |= (uint64_t)(byte % MORE_BYTES) << shift;
        if (byte < MORE_BYTES)
            return number;
    }
}

/* The low bit of the count of samples says whether there is more than one dimension. */
static size_t pack_point(unsigned char *start, const struct hwpick__point *point)
{
    bool has_row = point->dims[1] || point->dims[2];
    unsigned char *at = pack_number(start, (uint64_t)point->samples << 1 | has_row);
    for (size_t axis = 0; axis < (has_row ? HWPICK_MAX_DIMS : 1); axis++)
        at = pack_number(at, point->dims[axis]);
    return (size_t)(pack_number(pack_number(at, point->time_ps), point->spread_permille) - start);
}

void hwpick__points_pack(struct hwpick__packed *out, const struct hwpick__point *points,
                         size_t count, struct hwpick__arena *arena)
{
    unsigned char scratch[MOST_POINT_BYTES];
    size_t byte_count = 0;
    for (size_t i = 0; i < count; i++)
        byte_count += pack_point(scratch, &points[i]);
    unsigned char *at = hwpick__arena_alloc(arena, byte_count, 1);
    *out = at ? (struct hwpick__packed){at, byte_count, count} : (struct hwpick__packed){0};
    for (size_t i = 0; at && i < count; i++)
        at += pack_point(at, &points[i]);
}

bool hwpick__packed_next(struct hwpick__packed *rest, struct hwpick__point *out)
{
    if (!rest->count)
        return false;
    const unsigned char *at = rest->bytes;
    uint64_t samples = unpack_number(&at);
    *out = (struct hwpick__point){.samples = (uint32_t)(samples >> 1)};
    for (size_t axis = 0; axis < (samples & 1 ? HWPICK_MAX_DIMS : 1); axis++)
        out->dims[axis] = unpack_number(&at);
    out->time_ps = unpack_number(&at);
    out->spread_permille = (uint32_t)unpack_number(&at);
    *rest =
        (struct hwpick__packed){at, rest->byte_count - (size_t)(at - rest->bytes), rest->count - 1};
    return true;
}

int hwpick__packed_compare(const struct hwpick__packed *a, const struct hwpick__packed *b)
{
    if (a->byte_count != b->byte_count)
        return a->byte_count < b->byte_count ? -1 : 1;
    return a->byte_count ? memcmp(a->bytes, b->bytes, a->byte_count) : 0;
}
