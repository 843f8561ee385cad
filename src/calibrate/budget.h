/* A calibration's clock, which stands still during set-ups, first calls and pauses. */
#ifndef HWPICK_CALIBRATE_BUDGET_H
#define HWPICK_CALIBRATE_BUDGET_H

#include "base/clock.h"

#include <stdbool.h>
#include <stdint.h>

struct hwpick__budget {
    struct hwpick__timer timer;
    double total_ns;    /* The caller's, which shares are taken of. */
    double thinking_ns; /* What the latest fit took, with the choices that were made by it. */
    uint64_t origin_ns, latest_ns;
    unsigned pauses_left;
};

/* `spent_ns` have gone already. */
void hwpick__budget_start(struct hwpick__budget *budget, uint64_t total_ns, uint64_t spent_ns);

/* A long gap since the last reading is taken for a pause. */
double hwpick__budget_spent_ns(struct hwpick__budget *budget);
/* The time since the last reading, which the workload has had, and is not judged. */
double hwpick__budget_lap_ns(struct hwpick__budget *budget);
void hwpick__budget_refund(struct hwpick__budget *budget, double ns);

/* One piece of work that may be done again, to learn whether a pause made it long. Start with
 * `expected_ns` and `is_first` set. */
struct hwpick__attempt {
    double expected_ns;
    bool is_first;   /* A variant's first call, which is set-up if it is long. */
    bool was_joined; /* Another calibration ran inside it. */
    double doubted_ns;
};

/* Whether to do it again, now that it has taken `ns`. */
bool hwpick__budget_doubts(struct hwpick__budget *budget, struct hwpick__attempt *attempt,
                           double ns);

#endif
