/* A decision on one call, with what it rested on and how far it reaches. */
#ifndef HWPICK_ROUTE_PROBE_H
#define HWPICK_ROUTE_PROBE_H

#include "route/ladder.h"

struct hwpick__reach {
    struct hwpick__decision decision;
    uint32_t consulted; /* Bit i: dimension i. */
    bool is_exact;      /* Otherwise it met a test that `last` cannot speak for. */
};

/* Lowers `last[i]`, for each bit i of `moving`, so that the decision stays the same as those
 * dimensions grow up to their entries. Must not overlap a change to the shelf. */
struct hwpick__reach hwpick__shelf_probe(const struct hwpick__shelf *shelf, const uint64_t *call,
                                         const bool *allowed, uint32_t moving, uint64_t *last);

#endif
