/* One variant's time as a function of size: its points joined by straight lines on logarithmic
 * axes, which on real sweeps predicts better than the nearest point or linear axes. */
#ifndef HWPICK_ROUTE_CURVE_H
#define HWPICK_ROUTE_CURVE_H

#include "profile/entry.h"

/* The first and last size that any variant has in one row. */
struct hwpick__extent {
    uint64_t first[HWPICK_MAX_DIMS];
    uint64_t last;
};

/* Of every row of an operation, in order. */
struct hwpick__extents {
    struct hwpick__extent *rows;
    size_t count;
    size_t capacity;
};

bool hwpick__extents_add(struct hwpick__extents *extents, const uint64_t *dims);
/* Of the row that `dims` lies in, or NULL. */
const struct hwpick__extent *hwpick__extents_find(const struct hwpick__extents *extents,
                                                  const uint64_t *dims);

struct hwpick__curve {
    const struct hwpick__series *series; /* NULL: the variant has no timings. */
    struct hwpick__point *points;        /* The series', unpacked. */
    size_t point_count;
    double *log_ns; /* For each point, with lone stalls taken out. */
    const struct hwpick__extents *extents;
};

struct hwpick__row_points {
    const struct hwpick__point *points;
    size_t count;
};

/* The points in the row that `dims` lies in. There may be none. */
struct hwpick__row_points hwpick__curve_row(const struct hwpick__curve *curve,
                                            const uint64_t *dims);

enum hwpick__coverage {
    HWPICK__COVERED,
    HWPICK__DROPPED, /* Other variants were measured here, and this one was not. */
    HWPICK__BEYOND   /* None was. */
};

struct hwpick__reading {
    double log_ns; /* Unless covered, the value at the edge of the points. */
    double error;  /* The standard error of log_ns. */
    enum hwpick__coverage coverage;
};

/* Failure shows in the arena. `series` may be NULL. */
void hwpick__curve_init(struct hwpick__curve *curve, const struct hwpick__series *series,
                        const struct hwpick__extents *extents, struct hwpick__arena *arena);

struct hwpick__reading hwpick__curve_read(const struct hwpick__curve *curve, const uint64_t *dims);

#endif
