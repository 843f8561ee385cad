/* How far a lane's timings outrank the author's rules: only where there are timings.
 *
 * A `when` may guard a variant that has no `valid`. So timings overrule it only among the calls on
 * which the variant was checked and timed, and only in those of its terms that failed on one.
 * Outside the calls that were timed, a rule stands unless it was put to the test on that side. */
#ifndef HWPICK_ROUTE_EVIDENCE_H
#define HWPICK_ROUTE_EVIDENCE_H

#include "profile/box.h"
#include "route/lane.h"

/* Fills in the entrants' zones and `binding`, and the fence. It may have to read points that a
 * start passed over, and then fails as hwpick__store_read_points() does. */
hwpick_status hwpick__evidence_weigh(struct hwpick__lane *lane);

/* After that, for an explanation. */
bool hwpick__zone_holds(const struct hwpick__lane *lane, struct hwpick__zone zone,
                        const uint64_t *call);
/* Whether its `when` keeps the timings from giving a variant the call. */
bool hwpick__is_held_back(const struct hwpick__lane *lane, size_t variant, const uint64_t *call);

/* The calls on which a calibration compared a series' answers. Empty for an import, and for one
 * of version 1 whose points a start passed over. */
void hwpick__series_checked(const struct hwpick__series *series, size_t rank,
                            struct hwpick__box *out);

#endif
