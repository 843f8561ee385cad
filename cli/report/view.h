/* One operation on one machine and kind of core, as its charts and tables need it. */
#ifndef HWPICK_CLI_REPORT_VIEW_H
#define HWPICK_CLI_REPORT_VIEW_H

#include "common/stored.h"
#include "expr/guard.h"
#include "report/chart.h"
#include "report/sections.h"

struct view_variant {
    const char *name;
    const struct hwpick_profile_series *series; /* Those in use, else the newest. May be NULL. */
    const char *flaw;   /* Why they do not count: "rejected", "stale" or "excluded". Or NULL. */
    const char *reason; /* More about that, or NULL. */
    bool is_unchecked;
    const char *failure; /* Why it is set aside for some calls, or NULL. */
    bool is_chosen;      /* At some size. */
    unsigned style;
    size_t routed_count; /* Of the timed calls. */
    size_t fastest_count;
    const struct hwpick_profile_series *live; /* May be NULL. */
    double routed_live_ns; /* What the live calls took that are now routed to it. */
};

struct step {
    const struct hwpick__guard *test; /* NULL: this is a leaf. */
    uint32_t dims;                    /* A bit for each that the test names, */
    uint32_t flickering_dims;         /* and for each of which it takes a remainder. */
    struct step *yes;
    struct step *no;
    const struct hwpick_route *route;
};

struct timed_call {
    const uint64_t *values;
    const struct hwpick_route *route;
    double chosen_ns; /* 0: the route's variant was not timed there. */
    double best_ns;
    unsigned best;
};

/* A call that the program has made, or one that stands for those around it. */
struct live_call {
    const uint64_t *values;
    const struct hwpick_route *route;
    double calls, time_ns; /* In all, whichever variants served them. */
    double routed_ns;      /* One call of the route's variant, */
    double rival_ns;       /* and of the best other. 0: not timed there. */
    unsigned rival;
};

/* Curves and maps have the first dimensions on their axes. */
enum { DRAWN_DIMS = 2 };

struct view {
    struct page *page;
    const struct hwpick_profile_entry *entry;
    hwpick_core_order core; /* HWPICK_CORE_AUTO unless it routes by core. */
    bool is_here;           /* It was measured on this CPU model. */

    const struct hwpick_routes *routes;
    const struct hwpick_explanation *explanation; /* Only if `is_here`. */
    struct view_variant variants[HWPICK_MAX_VARIANTS];
    size_t variant_count;
    struct extent measured[DRAWN_DIMS]; /* The sizes of the timings that count. */
    struct extent drawn[DRAWN_DIMS];    /* Those of all timings, and where routes meet. */

    struct hwpick__dims dims;
    struct step first_step;
    struct timed_call *timed; /* Those with timings that count. */
    size_t timed_count;
    double weights[HWPICK_MAX_DIMS];        /* How much each does to decide their variants. */
    unsigned by_share[HWPICK_MAX_VARIANTS]; /* The variants, those that serve most of them first. */

    const struct hwpick_profile_series *live_summary; /* One of the variants' `live`, or NULL. */
    bool has_older_live;
    struct live_call *live; /* Those that took most time first. */
    size_t live_count;
    double live_calls, live_time_ns; /* Their sums. */
    struct hwpick__arena arena;
};

/* Set the first four fields. If it `is_here`, the entry must be the one selected in `stored`. Call
 * view_close() after any result. */
hwpick_status view_open(struct view *view, struct stored *stored,
                        const struct report_settings *settings);
void view_close(struct view *view);

/* The kind of core that it was measured on, or HWPICK_CORE_AUTO. */
hwpick_core_order series_core(const struct hwpick_profile_series *series);

/* Its source's name, or "learnt". */
const char *route_source_text(const struct hwpick_route *route);
/* "4Ki", "f32" */
const char *view_value_text(const struct view *view, size_t dim, uint64_t value);
/* "4Ki to 65535", "64Ki and up" */
const char *view_side_text(const struct view *view, const struct hwpick_route *route, size_t dim);
/* "1.25x over scalar", "tie with scalar" */
const char *view_margin_text(const struct view *view, const struct hwpick_route *route);
/* The variant, then the sizes and the margin. */
const char *view_route_text(const struct view *view, const struct hwpick_route *route);

enum { NAME_COLUMNS = 40 };
/* With its flaw. `most_columns` is at least 16. */
const char *view_variant_text(const struct view *view, const struct view_variant *variant,
                              size_t most_columns);

/* Whether it has at most three dimensions, all of them sizes, so that a box is short to say. */
bool view_is_plain(const struct view *view);
bool view_has_conditions(const struct view *view);
/* Its style among the timed calls. Past those that can be told apart, STYLE_FAINT. */
unsigned view_mark_style(const struct view *view, unsigned variant);

/* Orders calls by their dimensions from `first_dim` on, the last first. */
int compare_from(const uint64_t *a, const uint64_t *b, size_t first_dim);
/* Where on a logarithmic axis the sizes from `size` on start: halfway from the one before. */
double size_edge(uint64_t size);
double size_edge_after(uint64_t size);
double size_place(uint64_t size);

/* Fades what lies beyond the timings: in the first dimension, or on a map in both. */
void view_veil_unmeasured(const struct view *view, const struct chart *chart, const uint64_t *dims,
                          bool is_map);

/* steps.c and timed.c fill in the view, for view_open(). */
hwpick_status view_compile_steps(struct view *view);
const struct hwpick_route *view_route_of(const struct view *view, const uint64_t *call);
hwpick_status view_list_timed(struct view *view, uint64_t expected_calls);

/* traffic.c does too. */
void view_find_live(struct view *view);
hwpick_status view_list_live(struct view *view);

enum live_measure { LIVE_CALLS, LIVE_TIME };

static inline const char *live_noun(enum live_measure measure)
{
    return measure == LIVE_TIME ? "the time" : "the calls";
}

static inline const char *live_caption(enum live_measure measure)
{
    return measure == LIVE_TIME ? "Where their time goes" : "Where the calls fall";
}

/* These and the charts of live calls need at least one. A share is from 0 to 1. */
double live_share(const struct view *view, const struct live_call *call, enum live_measure measure);
struct axis live_axis(const struct view *view, size_t dim);

enum { MOST_PATCHES = 1500 };

/* Sizes that go to one route: all of those in a box, or those that a stripe of it stands for. */
struct patch {
    const struct hwpick_route *route;
    uint64_t min[DRAWN_DIMS];
    uint64_t max[DRAWN_DIMS];
    unsigned stripe; /* From the top. */
    unsigned stripe_count;
    bool is_row; /* It is a thin slice of a shape that is no box. */
};

struct patches {
    struct patch items[MOST_PATCHES];
    size_t count;
    size_t left_out;
};

/* patches.c: along the first dimension, or on a map the first two, with the others as in `dims`.
 * Release them with free(). NULL, and a failed page, if memory runs out. */
struct patches *patches_create(const struct view *view, const struct chart *chart,
                               const uint64_t *dims, bool is_map);
/* Its stripe of the pixels from `top` to `bottom`. */
struct box patch_box(const struct chart *chart, const struct patch *patch, double top,
                     double bottom);

/* ranges.c: the patches along the first dimension, and then their names. */
enum { STRIP_HEIGHT = 20 };
void draw_ranges(const struct view *view, const struct chart *chart, const struct patches *patches);
void label_ranges(const struct view *view, const struct chart *chart,
                  const struct patches *patches);

/* curves.c: time against the first dimension, with the others as in `dims`. */
void draw_curves(const struct view *view, const uint64_t *dims, const char *caption);
/* bars.c: the times of an operation with no dimension. */
void draw_bars(const struct view *view);
/* map.c: the winners in the first two dimensions, with any third as in `dims`. */
void draw_map(const struct view *view, const uint64_t *dims, const char *caption);
/* The same under the live calls, for two sizes. */
void draw_live_map(const struct view *view, enum live_measure measure);
/* histogram.c: the live calls along one size. */
void draw_histogram(const struct view *view, enum live_measure measure);
/* live.c: all that is said of them. It needs a `live_summary`. */
void draw_live(const struct view *view);
/* scatter.c and overview.c need timed calls. With one dimension, `second_dim` is ignored. */
void draw_scatter(const struct view *view, size_t first_dim, size_t second_dim);
void draw_overview(const struct view *view);
/* routes.c: the table. */
void draw_routes(const struct view *view);
/* operation.c */
/* Folds a long table away, and says whether it did. */
bool start_table(struct page *page, size_t count, const char *noun);
void draw_key(const struct view *view, bool has_lines);
void draw_operation(const struct view *view);

#endif
