/* Points, the cost model that is fitted to them, and the tree that is grown on the model. These are
 * pure: they know no operation, store or machine, and the same points give the same tree. */
#ifndef HWPICK_MODEL_MODEL_H
#define HWPICK_MODEL_MODEL_H

#include "base/dims.h"

#include <hwpick/route.h>

/* One variant's time on one call. */
struct hwpick__point {
    uint64_t dims[HWPICK_MAX_DIMS];
    uint64_t time_ps;
    uint32_t spread_permille; /* A robust standard deviation of the samples, over their median. */
    uint32_t samples;
    /* These are 0 unless it was timed live. */
    uint64_t calls; /* How many of the program's calls it served here, timed or not. */
    unsigned marks; /* enum hwpick__point_mark */
};

enum hwpick__point_mark {
    HWPICK__POINT_WIDE = 1 << 0,    /* It stands for the calls around it too. */
    HWPICK__POINT_UNLEARNT = 1 << 1 /* Its variant gets the call if nothing is learnt. */
};

/* A size's place on the logarithmic axis, in octaves, and the largest size at or below a place. */
double hwpick__octaves(uint64_t size);
uint64_t hwpick__size_at(double octaves);
/* A size's trailing zero bits, as far as any kernel cares. */
unsigned hwpick__alignment(uint64_t size);

/* The model */

struct hwpick__model;

/* What it points to must outlive the model. */
struct hwpick__model_params {
    const struct hwpick__dims *dims;
    size_t variant_count;
    /* Whether a variant may serve a call. NULL: each may serve all. */
    bool (*valid)(void *user, size_t variant, const uint64_t *call);
    void *user;
    /* The variant that the author's rules give a call. NULL: they are not known. */
    unsigned (*rule)(void *user, const uint64_t *call);
};

/* Create, add every point, fit, then ask. NULL: out of memory. */
struct hwpick__model *hwpick__model_create(const struct hwpick__model_params *params);
void hwpick__model_destroy(struct hwpick__model *model);
/* A variant has at most one point for a call. False: out of memory. */
bool hwpick__model_add(struct hwpick__model *model, size_t variant,
                       const struct hwpick__point *point);
/* What each call of a variant costs beyond its timings: its share of a set-up. */
void hwpick__model_set_overhead(struct hwpick__model *model, size_t variant, double ns);
/* Of the calibration that took the points, which must pay for growing a tree too. If it left them
 * `rough`, the tree departs from the rules only for a large gain. */
void hwpick__model_set_budget(struct hwpick__model *model, double ns, bool rough);
hwpick_status hwpick__model_fit(struct hwpick__model *model);
/* Several times quicker: it takes the usual settings, rather than try which suit the points. */
hwpick_status hwpick__model_fit_quickly(struct hwpick__model *model, bool by_alignment);

/* One variant at one call. Times are logarithms of nanoseconds. */
struct hwpick__estimate {
    double steady; /* Beyond the timed range, at its edge. */
    double total;  /* With the overhead. */
    double error;  /* The standard error that noise in the timings leaves. */
    double doubt;  /* The same, with what may happen between the calls that were timed. */
    double onward; /* As `steady`, but it follows its slopes beyond the timed range. */
    double share;  /* Of the calls like this one, how many it was timed on. */
    bool known;    /* It has points. Otherwise the rest means nothing. */
    bool timed;    /* On calls like this one. If not, `total` is a guess, and never the least. */
};

/* Fills an estimate for each variant. False if the call lies beyond the timed range. It uses the
 * model's scratch space, so calls on one model must not overlap. */
bool hwpick__model_estimate(struct hwpick__model *model, const uint64_t *call,
                            struct hwpick__estimate *out);
/* Quicker: the variants that are not valid for the call come out as not `known`. */
void hwpick__model_estimate_valid(struct hwpick__model *model, const uint64_t *call,
                                  struct hwpick__estimate *out);

/* What the other calls say of one that was timed, which shows a time that is out of line. It fills
 * in no `total`. */
void hwpick__model_second_opinion(struct hwpick__model *model, const uint64_t *call,
                                  struct hwpick__estimate *out);

/* Whether the timings fail to tell two estimates at one call apart. */
bool hwpick__model_tied(const struct hwpick__model *model, const struct hwpick__estimate *a,
                        const struct hwpick__estimate *b);

/* Whether it found that round sizes differ from the odd ones around them. */
bool hwpick__model_heeds_alignment(const struct hwpick__model *model);

/* The distinct calls that were timed, in no special order. NULL past the last. */
const uint64_t *hwpick__model_call(const struct hwpick__model *model, size_t index);

/* The tree */

enum hwpick__fork_kind {
    HWPICK__FORK_LEAF,
    HWPICK__FORK_AT_MOST, /* A size or a real is at most `limit`. */
    HWPICK__FORK_ALIGNED, /* A size has none of the low bits in `limit`. */
    HWPICK__FORK_AMONG,   /* A category, less 64 times `other`, is one of the bits in `limit`. */
    HWPICK__FORK_PRODUCT, /* Two sizes' product is at most `limit`, which is below 2^53. */
    HWPICK__FORK_RATIO    /* A size is at most the real `limit` times the `other` size. */
};

struct hwpick__fork {
    uint64_t limit;
    /* Where the test holds, the next fork follows. This is the one for where it does not, which is
     * later still. In a leaf, it is where its ranking starts. */
    uint32_t otherwise;
    uint16_t rank_count; /* Of a leaf. */
    uint8_t kind;
    uint8_t dim;
    uint8_t other;
};

static inline bool hwpick__fork_holds(const struct hwpick__fork *fork, const uint64_t *call)
{
    uint64_t value = call[fork->dim];
    switch (fork->kind) {
    case HWPICK__FORK_AT_MOST:
        return value <= fork->limit;
    case HWPICK__FORK_ALIGNED:
        return !(value & fork->limit);
    case HWPICK__FORK_AMONG:
        return value / 64 == fork->other && fork->limit >> value % 64 & 1;
    case HWPICK__FORK_PRODUCT:
        return (double)value * (double)call[fork->other] <= (double)fork->limit;
    default:
        return (double)value <= hwpick_real_value(fork->limit) * (double)call[fork->other];
    }
}

/* These bound the time that a start takes to read a tree. */
enum { HWPICK__MAX_LEAVES = 4096, HWPICK__MAX_RANKS = 65536, HWPICK__MAX_TREE_DEPTH = 64 };

/* A leaf ranks variants, best first, whether or not they are valid there. The first `order_count`
 * of `ranks` order every variant that has points, and serve for those that a leaf leaves out. In a
 * leaf that ranks none, the timings know no better than the rules. */
struct hwpick__tree {
    struct hwpick__fork *forks; /* The root first. */
    size_t fork_count;          /* 0: nothing was timed. */
    uint8_t *ranks;
    size_t rank_count;
    size_t order_count;
};

/* On failure `out` is empty. */
hwpick_status hwpick__tree_grow(struct hwpick__tree *out, struct hwpick__model *model);
void hwpick__tree_release(struct hwpick__tree *tree);

/* The tree must not be empty. */
static inline const struct hwpick__fork *hwpick__tree_leaf(const struct hwpick__tree *tree,
                                                           const uint64_t *call)
{
    const struct hwpick__fork *fork = tree->forks;
    while (fork->kind != HWPICK__FORK_LEAF)
        fork = hwpick__fork_holds(fork, call) ? fork + 1 : &tree->forks[fork->otherwise];
    return fork;
}

#endif
