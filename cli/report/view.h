/* One operation on one machine and kind of core, as its charts and tables need it. */
#ifndef HWPICK_CLI_REPORT_VIEW_H
#define HWPICK_CLI_REPORT_VIEW_H

#include "common/stored.h"
#include "report/chart.h"
#include "report/sections.h"

struct view_variant {
    const char *name;
    const struct hwpick_profile_series *series; /* Those in use, else the newest. May be NULL. */
    const char *flaw;   /* Why they do not count: "rejected", "stale" or "excluded". Or NULL. */
    const char *reason; /* More about that, or NULL. */
    bool is_chosen;     /* At some size. */
    unsigned style;
};

struct view {
    struct page *page;
    const struct hwpick_profile_entry *entry;
    hwpick_core_order core; /* HWPICK_CORE_AUTO unless it routes by core. */
    bool is_here;           /* It was measured on this CPU model. */

    const struct hwpick_routes *routes;
    const struct hwpick_explanation *explanation; /* Only if `is_here`. */
    struct view_variant variants[HWPICK_MAX_VARIANTS];
    size_t variant_count;
    struct extent measured[HWPICK_MAX_DIMS]; /* The sizes of the timings that count. */
    struct extent drawn[HWPICK_MAX_DIMS];    /* Those of all timings, and where routes meet. */
};

/* Set the first four fields. If it `is_here`, the entry must be the one selected in `stored`. Call
 * view_close() after any result. */
hwpick_status view_open(struct view *view, struct stored *stored,
                        const struct report_settings *settings);
void view_close(struct view *view);

/* The kind of core that it was measured on, or HWPICK_CORE_AUTO. */
hwpick_core_order series_core(const struct hwpick_profile_series *series);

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

/* Whether a route holds `dims` in each dimension from `first_dim` on. */
bool route_crosses(const struct hwpick_route *route, const uint64_t *dims, size_t first_dim);
/* Where on a logarithmic axis the sizes from `size` on start: halfway from the one before. */
double size_edge(uint64_t size);
double size_place(uint64_t size);

/* Fades what lies beyond the timings: in the first dimension, or on a map in both. */
void view_veil_unmeasured(const struct view *view, const struct chart *chart, bool is_map);

/* refit.c: the routes that the view's timings give, whatever this machine can run. */
hwpick_status view_refit(struct view *view, uint64_t expected_calls);

/* curves.c: time against the first dimension, with the others as in `dims`. */
void draw_curves(const struct view *view, const uint64_t *dims, const char *caption);
/* bars.c: the times of an operation with no dimension. */
void draw_bars(const struct view *view);
/* map.c: the winners in the first two dimensions, with any third as in `dims`. */
void draw_map(const struct view *view, const uint64_t *dims, const char *caption);
/* operation.c */
void draw_key(const struct view *view);
void draw_operation(const struct view *view);

#endif
