#include "profile/box.h"

#include "profile/record.h"

bool hwpick__box_holds(const struct hwpick__box *box, const uint64_t *call, size_t rank)
{
    size_t dim = 0;
    while (box->filled && dim < rank && call[dim] >= box->low[dim] && call[dim] <= box->high[dim])
        dim++;
    return box->filled && dim == rank;
}

void hwpick__box_add(struct hwpick__box *box, const uint64_t *call, size_t rank)
{
    for (size_t dim = 0; dim < rank; dim++) {
        if (!box->filled || call[dim] < box->low[dim])
            box->low[dim] = call[dim];
        if (!box->filled || call[dim] > box->high[dim])
            box->high[dim] = call[dim];
    }
    box->filled = true;
}

void hwpick__box_join(struct hwpick__box *box, const struct hwpick__box *other, size_t rank)
{
    if (!other->filled)
        return;
    hwpick__box_add(box, other->low, rank);
    hwpick__box_add(box, other->high, rank);
}

void hwpick__box_add_points(struct hwpick__box *box, struct hwpick__packed points, size_t rank)
{
    for (struct hwpick__point point = {0}; hwpick__packed_take(&points, &point);)
        hwpick__box_add(box, point.dims, rank);
}

bool hwpick__box_take(struct hwpick__span *rest, size_t rank, struct hwpick__box *out)
{
    struct hwpick__span sides, side, low;
    out->filled = false;
    if (!rest->len || !hwpick__span_next(rest, ';', &sides))
        return false;
    if (!rank)
        return out->filled = hwpick__span_is(sides, "*");
    for (size_t dim = 0; dim < rank; dim++)
        if (!hwpick__span_next(&sides, ',', &side) || !hwpick__span_next(&side, '-', &low) ||
            !hwpick__parse_u64(low, &out->low[dim]) || !hwpick__parse_u64(side, &out->high[dim]) ||
            out->low[dim] > out->high[dim])
            return false;
    return out->filled = !sides.len;
}

bool hwpick__box_read(const char *text, size_t rank, struct hwpick__box *out)
{
    struct hwpick__span rest = hwpick__span_of(text);
    return hwpick__box_take(&rest, rank, out);
}

bool hwpick__boxes_are_sound(const char *text, size_t rank)
{
    struct hwpick__span rest = hwpick__span_of(text);
    struct hwpick__box box;
    for (size_t count = 0; rest.len; count++)
        if (count == HWPICK__MAX_BOXES || !hwpick__box_take(&rest, rank, &box))
            return false;
    return true;
}

bool hwpick__boxes_hold(const char *text, const uint64_t *call, size_t rank)
{
    struct hwpick__span rest = hwpick__span_of(text);
    for (struct hwpick__box box; hwpick__box_take(&rest, rank, &box);)
        if (hwpick__box_holds(&box, call, rank))
            return true;
    return false;
}

const char *hwpick__boxes_add(struct hwpick__arena *arena, const char *text,
                              const struct hwpick__box *box, size_t rank)
{
    if (!box->filled)
        return text;
    struct hwpick__buffer sides = {0};
    for (size_t dim = 0; dim < rank; dim++) {
        hwpick__write_number(&sides, ',', box->low[dim]);
        hwpick__write_number(&sides, '-', box->high[dim]);
    }
    arena->failed |= sides.failed;
    const char *joined = sides.failed
                             ? NULL
                             : hwpick__arena_printf(arena, "%s%s%s", text ? text : "",
                                                    text ? ";" : "", rank ? sides.text + 1 : "*");
    hwpick__buffer_release(&sides);
    return joined;
}

uint64_t hwpick__call_bulk(const struct hwpick__dims *dims, const uint64_t *call)
{
    uint64_t bulk = 1;
    for (size_t dim = 0; dim < dims->count; dim++)
        if (dims->dims[dim].kind == HWPICK_DIM_SIZE)
            bulk = call[dim] && bulk > UINT64_MAX / call[dim] ? UINT64_MAX : bulk * call[dim];
    return bulk;
}
