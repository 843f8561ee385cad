#include "calibrate/sweep.h"

#include "calibrate/site.h"

#include <math.h>
#include <string.h>

/* The rest is kept for refining. */
#define SWEEP_SHARE_OF_BUDGET 0.65
/* In octaves. */
#define LONGEST_STRIDE 4.0
#define SHORTEST_STRIDE 0.45

struct hwpick__row *hwpick__row_add(struct hwpick__session *session, const uint64_t *dims)
{
    uint64_t key[HWPICK_MAX_DIMS] = {0, dims[1], dims[2]};
    struct hwpick__row **link = &session->rows;
    while (*link && hwpick__compare_dims((*link)->dims, key) < 0)
        link = &(*link)->next;
    if (*link && hwpick__compare_dims((*link)->dims, key) == 0)
        return *link;
    struct hwpick__row *row = hwpick__arena_alloc(&session->arena, 1, sizeof *row);
    if (!row) {
        session->status = HWPICK_ERR_NO_MEMORY;
        return NULL;
    }
    memcpy(row->dims, key, sizeof key);
    row->next = *link;
    return *link = row;
}

bool hwpick__row_is_short(const struct hwpick__session *session, const struct hwpick__row *row)
{
    return row->is_corner &&
           (!row->last || !row->last->complete || row->last->dims[0] < session->workload.max[0]);
}

uint64_t hwpick__sweep_size(const struct hwpick__session *session, size_t axis, double octaves)
{
    uint64_t size = hwpick__size_at(octaves);
    size += size < UINT64_MAX && exp2(octaves) - (double)size >= 0.5;
    return hwpick__session_snap(session, axis, size >= 64 && size % 32 == 0 ? size + 1 : size);
}

/* The size after the row's last, or 0 if even a short stride costs more than `left_ns`. */
static uint64_t next_size(const struct hwpick__session *session, const struct hwpick__row *row,
                          double left_ns)
{
    const struct hwpick__site *last = row->last;
    uint64_t max = session->workload.max[0];
    double remaining = hwpick__octaves(max) - last->octaves;
    /* Where every call is dear, as with commands, longer strides still reach the end. */
    double affordable_sites = left_ns / (hwpick__site_cost_ns(session, last, last->octaves) + 1);
    double stride = fmin(fmax(HWPICK__USUAL_STRIDE, remaining / affordable_sites), LONGEST_STRIDE);
    stride = remaining < 1.25 * stride ? remaining : stride;
    for (;;) {
        uint64_t size =
            stride == remaining ? max : hwpick__sweep_size(session, 0, last->octaves + stride);
        if (size <= last->dims[0])
            size = last->dims[0] + session->workload.multiple[0];
        if (hwpick__site_cost_ns(session, last, hwpick__octaves(size)) <= left_ns)
            return size;
        stride /= 2;
        if (stride < SHORTEST_STRIDE)
            return 0;
    }
}

void hwpick__sweep_row(struct hwpick__session *session, struct hwpick__row *row,
                       double allowance_ns)
{
    double start_left_ns = hwpick__session_left_ns(session);
    bool going =
        row->last || hwpick__site_add(session, row, NULL, hwpick__session_snap(session, 0, 0));
    while (going && row->last->dims[0] < session->workload.max[0]) {
        double spent_ns = start_left_ns - hwpick__session_left_ns(session);
        uint64_t size =
            spent_ns < allowance_ns ? next_size(session, row, allowance_ns - spent_ns) : 0;
        going = size ? hwpick__site_add(session, row, row->last, size)
                     : hwpick__site_catch_up(session, row, row->last->octaves + SHORTEST_STRIDE,
                                             (allowance_ns - spent_ns) / 8);
    }
}

void hwpick__sweep_corners(struct hwpick__session *session)
{
    size_t count = 0;
    for (unsigned corner = 0; corner < 4; corner++) {
        uint64_t dims[HWPICK_MAX_DIMS] = {
            0, hwpick__session_snap(session, 1, corner & 1 ? UINT64_MAX : 0),
            hwpick__session_snap(session, 2, corner & 2 ? UINT64_MAX : 0)};
        struct hwpick__row *row = hwpick__row_add(session, dims);
        if (!row)
            return;
        count += !row->is_corner;
        row->is_corner = true;
    }
    /* With several rows, as much again must remain for those between them. */
    double share = count == 1 ? SWEEP_SHARE_OF_BUDGET : SWEEP_SHARE_OF_BUDGET / 2;
    double keep_ns = (1 - share) * hwpick__session_left_ns(session);
    for (struct hwpick__row *row = session->rows; row; row = row->next, count--)
        if (hwpick__session_proceed(session, HWPICK_NO_VARIANT))
            hwpick__sweep_row(session, row,
                              (hwpick__session_left_ns(session) - keep_ns) / (double)count);
}
