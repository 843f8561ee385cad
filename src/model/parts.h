/* What the files of this folder share. */
#ifndef HWPICK_MODEL_PARTS_H
#define HWPICK_MODEL_PARTS_H

#include "model/model.h"

/* Sets of variants are arrays of bits. */
static inline bool hwpick__has_variant(const uint64_t *set, size_t variant)
{
    return set[variant / 64] >> variant % 64 & 1;
}

static inline void hwpick__add_variant(uint64_t *set, size_t variant)
{
    set[variant / 64] |= UINT64_C(1) << variant % 64;
}

/* A call's places are its values on the axes that the model works in: octaves, or a category's
 * index. Each dimension's alignment follows those, and then a 0. */
enum { HWPICK__MAX_PLACES = 2 * HWPICK_MAX_DIMS + 1, HWPICK__MAX_ALIGNMENT = 12 };

/* With up to this many sizes and reals that vary, calls have near neighbours and times are
 * interpolated. With more, they are averaged. */
enum { HWPICK__FEW_AXES = 6 };

/* A variant's point, in its call's row. */
struct hwpick__timing {
    uint32_t call;
    float log_ns;
    float error; /* Until the fit, its samples' spread. */
    uint16_t variant;
    uint16_t samples;
};

struct hwpick__model_dim {
    uint64_t least, most; /* Of the timed calls. */
    double unit;          /* Of a real: its axis is logarithmic above this, and linear below. */
};

/* Sends a call left if places[a] + sign * places[b] is at most `limit`, or with a sign of 0 and
 * `equal`, if places[a] is `limit`. */
struct hwpick__cut {
    float limit;
    uint32_t middle; /* Where its right side's calls start. 0: it is a leaf. */
    uint32_t right;  /* The left side's cut follows it. */
    uint8_t a, b;
    int8_t sign;
    bool equal;
};

enum { HWPICK__FOREST_TREES = 48 };

/* Randomised trees that cut the calls apart where the variants' standings differ. They do not
 * predict: they say which calls are alike. */
struct hwpick__forest {
    size_t tree_count;
    uint32_t *orders; /* For each tree, the calls, such that every node's are adjacent. */
    uint32_t *roots;
    struct hwpick__cut *cuts;
    size_t cut_count, cut_capacity;
    bool by_alignment;
};

/* How estimates are made from neighbours. Each model takes what predicts its own points best. */
struct hwpick__smoothing {
    unsigned node_calls; /* A tree gives the calls of its smallest node that has so many. */
    bool by_distance; /* Weights fall with the squared distance, so planes pass through points. */
    double ridge;     /* How far slopes are drawn towards 0. */
};

struct hwpick__model {
    struct hwpick__model_params params;
    size_t dim_count, place_count, set_words;
    struct hwpick__model_dim dims[HWPICK_MAX_DIMS];
    uint8_t axes[HWPICK_MAX_DIMS]; /* The sizes and reals that vary. */
    size_t axis_count;
    double *overhead_ns;
    double budget_ns; /* 0: none. */
    bool is_rough;

    uint64_t *calls;
    size_t call_count, call_capacity;
    uint32_t *slots; /* While adding: a hash table of calls, plus 1. */
    size_t slot_count;
    struct hwpick__timing *timings; /* Once fitted, by call and then by variant. */
    size_t timing_count, timing_capacity;

    /* By call. */
    uint32_t *rows; /* Where its timings start, and one more for the end. */
    float *best;
    float *places;
    uint64_t *present; /* The variants that were timed on it, */
    uint64_t *invalid; /* and those that could not have been. */

    float *gaps;      /* By timing, in many dimensions: see means.c. */
    float *usual_gap; /* By variant: how far it trails the best. Negative: it has no points. */
    struct hwpick__forest forest;
    struct hwpick__smoothing smoothing;
    bool thorough;    /* No budget pays for the fit, so the forest may be larger. */
    double noise;     /* The usual spread of samples. */
    double roughness; /* How far the gap between two leaders strays from its neighbours'. */

    /* Scratch. */
    float *likeness; /* By call, and 0 between uses. */
    uint32_t *neighbours;
    size_t neighbour_count;
    struct hwpick__arena arena;
};

static inline bool hwpick__model_interpolates(const struct hwpick__model *model)
{
    return model->axis_count <= HWPICK__FEW_AXES;
}

/* Its calls were chosen within a budget, and may leave wide gaps. */
static inline bool hwpick__model_is_calibrated(const struct hwpick__model *model)
{
    return model->budget_ns > 0 && model->budget_ns < (double)UINT64_MAX;
}

static inline const float *hwpick__places_of(const struct hwpick__model *model, size_t call)
{
    return model->places + call * model->place_count;
}

/* place.c */
/* Finds the dimensions' ranges, and every timed call's places. */
void hwpick__places_init(struct hwpick__model *model);
double hwpick__place(const struct hwpick__model *model, size_t dim, uint64_t value);
uint64_t hwpick__value_at(const struct hwpick__model *model, size_t dim, double place);
void hwpick__places_fill(const struct hwpick__model *model, const uint64_t *call, float *places);

/* points.c: sorts the calls and their timings, and fills in what is kept for each. */
hwpick_status hwpick__points_index(struct hwpick__model *model);
/* How many of a call's timings are of earlier variants. */
size_t hwpick__place_in_row(const struct hwpick__model *model, size_t call, size_t variant);

/* NULL if the variant was not timed there. */
static inline const struct hwpick__timing *hwpick__timing_of(const struct hwpick__model *model,
                                                             size_t call, size_t variant)
{
    if (!hwpick__has_variant(model->present + call * model->set_words, variant))
        return NULL;
    size_t usual = model->rows[call] + variant;
    if (usual < model->rows[call + 1] && model->timings[usual].variant == variant)
        return &model->timings[usual];
    return &model->timings[model->rows[call] + hwpick__place_in_row(model, call, variant)];
}

/* stalls.c */
bool hwpick__stalls_mend(struct hwpick__model *model);

/* forest.c */
bool hwpick__forest_grow(struct hwpick__forest *forest, const struct hwpick__model *model,
                         bool by_alignment);
void hwpick__forest_release(struct hwpick__forest *forest);
struct hwpick__node_span {
    const uint32_t *order;
    uint32_t begin, end;
};
/* The smallest node on the way to `places` that has at least `least_calls`, or else the root. */
struct hwpick__node_span hwpick__forest_node(const struct hwpick__model *model, size_t tree,
                                             const float *places, unsigned least_calls);

/* The same for every tree. */
void hwpick__forest_nodes(const struct hwpick__model *model, const float *places,
                          unsigned least_calls, struct hwpick__node_span *out);

/* estimate.c: as hwpick__model_estimate(), but blind to the timed call `left_out`. */
#define HWPICK__NO_CALL UINT32_MAX
void hwpick__estimate_without(struct hwpick__model *model, const float *places, uint32_t left_out,
                              struct hwpick__estimate *out);
/* By how much a later variant must lead to be preferred. */
double hwpick__model_tolerance(const struct hwpick__model *model, const struct hwpick__estimate *a,
                               const struct hwpick__estimate *b);
/* These two fill `steady`, `onward`, `error`, `doubt`, `share` and `timed` from the neighbours. */
void hwpick__estimate_by_planes(const struct hwpick__model *model, const float *places,
                                const float *beyond, uint32_t left_out,
                                struct hwpick__estimate *out);
void hwpick__means_init(struct hwpick__model *model);
void hwpick__estimate_by_means(const struct hwpick__model *model, struct hwpick__estimate *out);
float hwpick__model_distance(const struct hwpick__model *model, const float *a, const float *b);

/* The tree is grown on questions: a call, and what each of the variants on offer would lose. */
enum { HWPICK__MAX_OFFERS = 8 };

struct hwpick__question {
    uint32_t call; /* Among the questions' own. */
    float weight;
    float toll;      /* What each test on the way to its leaf costs it. */
    float miss;      /* What a variant loses that is not on offer, and not barred. */
    float rule_loss; /* What the rules' variant surely loses. */
    float losses[HWPICK__MAX_OFFERS];
    uint8_t variants[HWPICK__MAX_OFFERS];
    uint8_t offer_count;
};

struct hwpick__quiz {
    struct hwpick__model *model;
    double leaf_price; /* What a leaf must save. */
    bool weighs_rules;
    float drawn_weight; /* Of one drawn call. */
    struct hwpick__question *questions;
    uint64_t *barred; /* By question: the variants that a pick would pass over. */
    size_t count, capacity, barred_capacity;
    uint64_t *calls;
    float *places;
    size_t call_count, call_capacity, place_capacity;
};

/* quiz.c */
bool hwpick__quiz_write(struct hwpick__quiz *quiz, struct hwpick__model *model, double leaf_price);
void hwpick__quiz_release(struct hwpick__quiz *quiz);

/* Some of the questions, and how a ranking answers them. */
struct hwpick__answers {
    const struct hwpick__quiz *quiz;
    uint32_t *questions;
    size_t count;
    float *losses; /* By question of the whole quiz. */
};

/* rank.c: orders the variants that are on offer, and returns how many there are. `open` is scratch
 * space. */
size_t hwpick__rank(const struct hwpick__answers *answers, uint32_t *open, uint8_t *ranking,
                    double *loss);

/* beyond.c: adds the leaves that the slopes call for past the timed calls. False: out of memory. */
bool hwpick__tree_extend(struct hwpick__tree *tree, struct hwpick__model *model);

/* split.c: the test that best parts the questions. False if none does. */
struct hwpick__splitter;
struct hwpick__splitter *hwpick__splitter_create(const struct hwpick__quiz *quiz);
void hwpick__splitter_destroy(struct hwpick__splitter *splitter);
bool hwpick__split(struct hwpick__splitter *splitter, const struct hwpick__answers *answers,
                   bool evenly, struct hwpick__fork *out);

#endif
