/* All of an operation's curves, and the costs that they give along the first dimension. */
#ifndef HWPICK_ROUTE_MODEL_H
#define HWPICK_ROUTE_MODEL_H

#include "route/curve.h"
#include "route/op.h"

/* Sorted and distinct. */
struct hwpick__sizes {
    uint64_t *sizes;
    size_t count;
    size_t capacity;
};

/* How many of them are at most `size`. */
size_t hwpick__sizes_rank(const struct hwpick__sizes *sizes, uint64_t size);

struct hwpick__grid {
    const hwpick_op *op;
    size_t variant_count;
    struct hwpick__curve *curves;
    unsigned *entrants; /* The eligible variants that have timings, in order. */
    size_t entrant_count;
    struct hwpick__sizes axes[HWPICK_MAX_DIMS]; /* Every size measured. */
    struct hwpick__extents extents;
    struct hwpick__arena arena;
};

/* Release the model whatever the result. */
hwpick_status hwpick__grid_init(struct hwpick__grid *model, const hwpick_op *op);
void hwpick__grid_release(struct hwpick__grid *model);

struct hwpick__cost {
    double steady; /* The logarithm of one call's nanoseconds. */
    double total;  /* The same with its share of the set-up. */
    double error;
    bool measured; /* Otherwise estimated from how the variant last compared with the rest. */
};

/* Nineteen in twenty strays are within three times their median. */
#define HWPICK__ROUGHNESS_TO_NOISE 3

/* Costs at some sizes of the first dimension, the knots, with the other dimensions fixed. */
struct hwpick__sheet {
    size_t knot_count; /* At least 1. */
    size_t variant_count;
    uint64_t *sizes;
    double *octaves;
    struct hwpick__cost *costs;
    /* How far the gap between the two leaders typically strays from a smooth line. */
    double roughness;
    struct hwpick__arena arena;
};

/* The model must have an entrant. Release the sheet's arena whatever the result. */
hwpick_status hwpick__sheet_build(struct hwpick__sheet *sheet, const struct hwpick__grid *model,
                                  const uint64_t *dims);

/* Indexed by variant. Only those with timings mean anything. */
static inline struct hwpick__cost *hwpick__sheet_knot(const struct hwpick__sheet *sheet,
                                                      size_t knot)
{
    return sheet->costs + knot * sheet->variant_count;
}

struct hwpick__cost hwpick__sheet_read(const struct hwpick__sheet *sheet, size_t variant,
                                       uint64_t size);

/* By how much a later variant must lead at one size to be preferred there. */
double hwpick__sheet_tolerance(const struct hwpick__sheet *sheet, const struct hwpick__cost *a,
                               const struct hwpick__cost *b);
/* Whether the measurements fail to tell two costs apart. */
bool hwpick__sheet_tied(const struct hwpick__sheet *sheet, const struct hwpick__cost *a,
                        const struct hwpick__cost *b);

#endif
