/* Measuring at one size, and predicting what is not measured. */
#ifndef HWPICK_CALIBRATE_SITE_H
#define HWPICK_CALIBRATE_SITE_H

#include "calibrate/session.h"

struct hwpick__forecast {
    double log_ns;
    double call_ns;
    bool known; /* False if the variant has no cell in the row. */
};

/* Predicts a variant at `octaves` from its cells at `left` and before, and at `right` and after.
 * Either may be NULL. */
struct hwpick__forecast hwpick__forecast(const struct hwpick__site *left,
                                         const struct hwpick__site *right, double octaves,
                                         unsigned variant);

/* A variant's cell at a site if it has one, else the prediction there. */
struct hwpick__forecast hwpick__site_estimate(const struct hwpick__site *site, unsigned variant);

/* What one sample takes from the budget. */
double hwpick__sample_cost_ns(const struct hwpick__session *session, double call_ns);

/* What hwpick__site_add() would take from the budget. */
double hwpick__site_cost_ns(const struct hwpick__session *session, const struct hwpick__site *left,
                            double octaves);

/* Adds a site after `left` (NULL in an empty row), and checks and times there the variants that
 * might win. False if the session must stop. */
bool hwpick__site_add(struct hwpick__session *session, struct hwpick__row *row,
                      struct hwpick__site *left, uint64_t size);

/* Measures the variants that were dropped, and would contend again at `octaves`, as far up the row
 * as `allowance_ns` each pays for. Their forecasts reach a long way, and may make the next site
 * seem far dearer than it is. False if that measured nothing. */
bool hwpick__site_catch_up(struct hwpick__session *session, struct hwpick__row *row, double octaves,
                           double allowance_ns);

/* Takes more samples of the variants marked in `wanted`, interleaved. */
void hwpick__site_repeat(struct hwpick__session *session, struct hwpick__site *site,
                         const bool *wanted);

/* Whether a row ends in one sample, far slower than forecast, that there was no time to repeat. It
 * would decide every larger size, so it is better left out. */
bool hwpick__site_is_dubious(const struct hwpick__session *session,
                             const struct hwpick__site *site);

/* The standard error of a cell's log_ns. */
double hwpick__cell_error(const struct hwpick__session *session, const struct hwpick__cell *cell);

#endif
