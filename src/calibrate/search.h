/* Deciding which calls to time. The cost model says what each would take, and what is in doubt. */
#ifndef HWPICK_CALIBRATE_SEARCH_H
#define HWPICK_CALIBRATE_SEARCH_H

#include "calibrate/session.h"

/* What is expected at a call, and which variants would run there. */
struct hwpick__plan {
    uint64_t call[HWPICK_MAX_DIMS];
    double volume;
    struct hwpick__site *nearest; /* NULL: there is no site yet. */
    double distance;              /* To it, in octaves. */
    unsigned leader;              /* HWPICK_NO_VARIANT: nothing is known. */
    double cost_ns, prepare_ns;
    double loss; /* The slowdown, as a logarithm, to be expected from not measuring. */
    struct hwpick__estimate estimates[HWPICK_MAX_VARIANTS];
    double call_ns[HWPICK_MAX_VARIANTS]; /* What a call would take from the budget. */
    bool able[HWPICK_MAX_VARIANTS];      /* It is running, and valid there. */
    bool wanted[HWPICK_MAX_VARIANTS];
};

/* plan.c */
/* Fits the model to the sites so far. False if the session must stop. */
bool hwpick__refit(struct hwpick__session *session);
/* Fills in a plan that has its `call`. At the `frontier`, more is spent on variants that trail. */
void hwpick__plan_site(struct hwpick__session *session, struct hwpick__plan *plan, bool frontier);
void hwpick__site_places(const struct hwpick__space *space, const uint64_t *call, float *places);
/* In squared octaves. */
double hwpick__site_distance(const struct hwpick__session *session, const float *a, const float *b);
/* What one sample takes from the budget, if a call takes `call_ns`. */
double hwpick__sample_cost_ns(const struct hwpick__session *session, double call_ns);
/* Of a rival `gap` behind, give or take `doubt`. */
double hwpick__expected_loss(double gap, double doubt);

/* summit.c */
void hwpick__summits_find(struct hwpick__session *session);
/* The logarithm of what the plan's call is feared to take, or -INFINITY if it is not past the
 * variant's summit: in volume, or `in_each_size`. */
double hwpick__past_summit(const struct hwpick__session *session, const struct hwpick__plan *plan,
                           unsigned variant, bool in_each_size);

/* site.c */
/* An empty one. NULL ends the session. */
struct hwpick__site *hwpick__site_create(struct hwpick__session *session, const uint64_t *call);
/* Checks and times the plan's variants at a new site. False if the session must stop. */
bool hwpick__site_add(struct hwpick__session *session, const struct hwpick__plan *plan);
/* Takes one more sample of each variant in `wanted`. */
void hwpick__site_repeat(struct hwpick__session *session, struct hwpick__site *site,
                         const bool *wanted);
/* HWPICK_NO_VARIANT if no variant that is still running has a time there. */
unsigned hwpick__site_leader(const struct hwpick__session *session,
                             const struct hwpick__site *site);
/* False if the variant has no time there that can be relied on. */
bool hwpick__site_point(const struct hwpick__site *site, unsigned variant,
                        struct hwpick__point *out);
/* The usual difference between two samples of a cell, as a logarithm. */
double hwpick__session_noise(const struct hwpick__session *session);
/* The standard error of a cell's log_ns. */
double hwpick__cell_error(const struct hwpick__session *session,
                          const struct hwpick__site_cell *cell);

/* climb.c: from the smallest call towards the largest, as far as `allowance_ns` pays for. */
void hwpick__climb(struct hwpick__session *session, struct hwpick__plan *plan, double allowance_ns);
/* Times each value of every code, and a spread of calls away from the climb's line. */
void hwpick__spread(struct hwpick__session *session, struct hwpick__plan *plan,
                    double allowance_ns);
/* A call from anywhere in the space, but not far beyond those that were timed. False: none. */
bool hwpick__draw_call(struct hwpick__session *session, uint64_t *call);
/* Makes a drawn call round or odd, and one that some variant with a `valid` can serve, by chance;
 * then one that the workload allows. False: there is none near it. */
bool hwpick__vary_call(struct hwpick__session *session, uint64_t *call);

/* refine.c: measures what is most in doubt for its cost. False when nothing was worth it. */
bool hwpick__refine(struct hwpick__session *session, struct hwpick__plan *plan);

#endif
