/* The learner's insides. Times are logarithms of nanoseconds unless their names end in _ns.
 *
 * Calls are remembered in cells. Within a cell, variants' times compare directly, and what a cell
 * lacks is estimated from such comparisons in the cells around it. */
#ifndef HWPICK_LEARN_PARTS_H
#define HWPICK_LEARN_PARTS_H

#include "learn/learn.h"

#include <math.h>

#include <stdlib.h>
#define K(name, value)                                                                             \
    __extension__({                                                                                \
        static float v_;                                                                           \
        static int d_;                                                                             \
        if (!d_) {                                                                                 \
            const char *e_ = getenv(#name);                                                        \
            v_ = e_ ? (float)atof(e_) : (float)(value);                                            \
            d_ = 1;                                                                                \
        }                                                                                          \
        v_;                                                                                        \
    })

/* In octaves. */
#define HWPICK__FINEST_GRAIN K(GRAIN, 0.35)

enum {
    HWPICK__OFFER_WORDS = HWPICK_MAX_VARIANTS / 64,
    HWPICK__MOST_RIVALS = 12,
    HWPICK__MOST_CELLS = 4096,
    HWPICK__CELL_BUCKETS = 1024,
    /* Fewer are stalls, whatever their number among the samples. */
    HWPICK__LEAST_SPIKES = 8,
    /* A mean is over about this many samples, so that it follows a drift. */
    HWPICK__MEMORY_SAMPLES = 16,
    HWPICK__NOBODY = HWPICK_MAX_VARIANTS
};

/* One variant's timings in one cell. */
struct hwpick__sighting {
    float mean, variance;    /* The variance is that of the mean. */
    float drift_at, stir_at; /* The cell's and the variant's, when it was last timed. */
    float odd; /* The least of the last `odd_count` samples' departures from the mean, */
    float calls;
    float timed_ns; /* The cell's time when it was last timed. */
    float excess;   /* Its time over the cell's best, less 1, when that was last weighed. */
    uint32_t samples;
    uint8_t odd_count; /* which were all too far off in one direction to be believed yet. */
    uint8_t variant;
    bool is_advice;
};

/* How a variant stands against the cell's holder. */
struct hwpick__rival {
    float gap, doubt;
    float tail; /* What the chance of a far worse time adds to `gap`. */
    float gain,
        loss; /* What a trial is expected to find, and to lose, as shares of the holder's time. */
    float due_ns; /* A trial is worth that once the cell's calls have taken this long. */
    uint8_t variant;
    bool is_sighted;
    bool is_risky; /* Routes may not send it these calls before a trial has. */
};

/* One shape of call or, if it is wide, all the calls in a patch that have no cell of their own. */
struct hwpick__cell {
    struct hwpick__cell *next; /* In its bucket. */
    uint64_t shape, patch;     /* Digests. A wide cell's shape is the one that may be recurring. */
    double time_ns, calls;
    float level;                /* The holder's time. */
    float drift, drift_weighed; /* How far its holders' times have moved in all, now and then. */
    float noise;                /* The variance of one sample. */
    float anomaly;    /* By how much its level exceeds what the cells around it suggest. */
    float excess;     /* And that of its best variant, if the anomaly is its holder's alone. */
    float weighed_ns; /* `time_ns` when it was last weighed. */
    uint32_t looks, seen_at, weighed_at;
    struct hwpick__sighting *sightings;
    uint16_t sighting_count;
    uint16_t guise;           /* Of a wide cell, as in an offer. 0: not known. */
    uint16_t index;           /* Among the learner's cells. */
    uint16_t holder;          /* The variant that should get its calls. */
    uint16_t unlearnt, ruled; /* As in its last offer, or HWPICK__NOBODY. */
    uint16_t fresh_pair; /* A variant whose first comparison here has taught the metric nothing. */
    uint8_t rival_count;
    uint8_t recurrences; /* Of a wide cell's `shape`. */
    bool is_wide;
    bool is_item;     /* Of the tree that is being grown, or was last. */
    bool was_tried;   /* Its last look was a trial. */
    bool is_informed; /* Its neighbours have been asked. */
    bool is_stale;    /* Its rivals are out of date. */
    /* Then, by the offsets in the learner: the variants that have been open and those sighted, as
     * bits; its place; its call; and its rivals, the holder first. */
    uint64_t rest[];
};

/* What is known of a variant over all cells. */
struct hwpick__player {
    double calls, time_ns, rules_time_ns, lost_ns;
    uint64_t timed_calls, trials;
    struct hwpick__live_tally earlier;
    double open_ns; /* The time of the calls that were open to it. */
    float cheap;    /* The level of the cheapest of those, lately. */
    struct hwpick__reach_mark {
        float level, gap;
    } top, lower, spare; /* The dearest cell in which it has been compared, and two cheaper ones. */
    float *extent;       /* By dimension, the highest place at which it has been compared. */
    float worst_gap;
    double above_ns; /* The time of the calls since then that were open to it, and dearer. */
    /* What it has taken beyond what was feared, when first compared in a cell; those cells' times,
     * each by the square of the doubt; and the most, as a share. */
    float overrun_ns, doubted_ns, worst_overrun;
    float first_ns;    /* Its first call, which may have been a set-up. */
    float setup_ns;    /* Still to be paid. */
    float last_change; /* Which came at `changed_at` looks. */
    uint32_t changed_at;
    float flap;           /* How far its times have lately gone back and forth. */
    float deposed;        /* From 0 to 1: it lost its calls by becoming slower, not long ago. */
    uint32_t alarm_cell;  /* A digest of the cell that raised the alarm, or 0 if several have. */
    int8_t advice_doubts; /* Live cells in a row that were slower than the advice near them, or
                             faster. */
    float stir; /* Rises when its times change. What it has risen by is added to a variance. */
    float alarm, alarm_size; /* A running sum of departures in one direction, and their least. */
    float steady, lean;      /* Its samples that could be judged, and their mean's skew, summed. */
    float spikes, spike_sum, spike_most; /* Those that were far too slow, and were not a change. */
    float surcharge;                     /* Its mean time over its usual one. */
    uint32_t news_at;                    /* When it last surprised. */
    uint32_t comparisons;
    uint32_t quiet_until; /* No trial before this look, since the last ones have not ended. */
    uint8_t unanswered;
    uint8_t owed; /* Trials, since another variant's times have changed. */
    bool has_led; /* It has held some cell. */
};

struct hwpick__grower;

struct hwpick__learner {
    const struct hwpick__dims *dims;
    size_t dim_count, variant_count, words;
    size_t place_count; /* `dim_count`, rounded up for vector code. */
    size_t most_rivals;
    size_t place_offset, call_offset, rival_offset, cell_bytes;
    struct hwpick__learner_terms terms;
    uint64_t random;

    struct hwpick__cell **cells; /* First those that compare variants. */
    size_t paired_count, cell_count, cell_capacity, bytes;
    struct hwpick__cell *buckets[HWPICK__CELL_BUCKETS];
    float grains[HWPICK_MAX_DIMS];                           /* A patch's sides, in octaves. */
    float lowest[HWPICK_MAX_DIMS], highest[HWPICK_MAX_DIMS]; /* Of the places of live calls. */
    uint32_t ignored; /* By dimension: a patch spans all of it. */
    struct {
        uint32_t looks, new_patches, repeats;
    } lately;
    uint32_t wide_count, refiled_at;
    bool shapes_recur, has_refined;

    struct hwpick__player *players;
    float noise[2]; /* Of a new cell, by whether it is wide. */
    /* The plane of the level over places, and the covariance of its coefficients. */
    double *plane, *plane_doubt;
    /* How the variance between two cells' gaps grows with their distance: along each place, up to
     * its cap; then with the level, with the variants that are open, and for any two. */
    float metric[HWPICK_MAX_DIMS], caps[HWPICK_MAX_DIMS];
    float level_metric, open_metric, nugget;

    uint32_t looks, news, stirred_at;
    double calls, time_ns;
    double mean_calls, mean_ns; /* The same, but fading. */
    float usual_level,
        usual_place[HWPICK_MAX_DIMS]; /* Of the calls in which that time was spent. */
    double stored_calls, stored_ns;   /* Of the earlier runs' points. */
    double dearest_ns;                /* Of a call that was believed. */
    bool has_resumed, has_advice;
    double saved_ns;    /* Against the rungs below. */
    float usual_saving; /* The same as a share, lately, with each cell counted alike. */
    float usual_gap;    /* Of a variant, when it is first compared. */
    float zeal;         /* From 0 to 1: how much learning has lately had to find. */
    float anomaly_variance;
    double weighing_ns; /* What it takes to weigh a cell. */
    double credit_ns;   /* What trials may still lose. */
    double growth_ns;   /* The same for growing trees. */
    double work_ns;     /* What learning may still take, by nominal costs. */

    size_t sweep_at, sweep_left; /* Cells to weigh again, for what others have shown. */
    uint32_t swept_news;
    bool routes_lag;    /* Some holder has changed since the last tree was begun. */
    double lag_ns;      /* What calls have lost since, by going elsewhere than to their holders. */
    double growing_ns;  /* What that tree cost, */
    double grown_at_ns; /* and `time_ns` at the time. */
    struct hwpick__grower *grower;
    struct hwpick__tree grown;
    bool has_grown;
    bool has_lacked_memory;

    void *scratch; /* weigh.c's. */
    size_t scratch_bytes;
};

static inline bool hwpick__bit(const uint64_t *bits, size_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

static inline void hwpick__set_bit(uint64_t *bits, size_t index)
{
    bits[index / 64] |= UINT64_C(1) << index % 64;
}

static inline bool hwpick__share_a_bit(const uint64_t *a, const uint64_t *b, size_t words)
{
    uint64_t both = 0;
    for (size_t word = 0; word < words; word++)
        both |= a[word] & b[word];
    return both != 0;
}

static inline float hwpick__clampf(float value, float least, float most)
{
    return value < least ? least : value > most ? most : value;
}

static inline uint64_t *hwpick__cell_open(const struct hwpick__cell *cell)
{
    return (uint64_t *)cell->rest;
}

static inline uint64_t *hwpick__cell_sighted(const struct hwpick__learner *learner,
                                             const struct hwpick__cell *cell)
{
    return (uint64_t *)cell->rest + learner->words;
}

static inline float *hwpick__cell_place(const struct hwpick__learner *learner,
                                        const struct hwpick__cell *cell)
{
    return (float *)(void *)((char *)cell->rest + learner->place_offset);
}

static inline uint64_t *hwpick__cell_call(const struct hwpick__learner *learner,
                                          const struct hwpick__cell *cell)
{
    return (uint64_t *)(void *)((char *)cell->rest + learner->call_offset);
}

static inline struct hwpick__rival *hwpick__cell_rivals(const struct hwpick__learner *learner,
                                                        const struct hwpick__cell *cell)
{
    return (struct hwpick__rival *)(void *)((char *)cell->rest + learner->rival_offset);
}

static inline double hwpick__mean_call_ns(const struct hwpick__learner *learner)
{
    return (learner->time_ns + learner->stored_ns + 1) /
           (learner->calls + learner->stored_calls + 1);
}

/* From 0 to 1: how poor the rungs below have proved. */
static inline float hwpick__distrust(const struct hwpick__learner *learner)
{
    float saved = fmaxf((float)(learner->saved_ns / (learner->time_ns + 1)),
                        K(USAVE, 1) * learner->usual_saving);
    return fminf(1, sqrtf(saved / K(TRUST2, 0.3)));
}

/* Of a comparison with the unlearnt choice. */
static inline void hwpick__note_saving(struct hwpick__learner *learner, float gap)
{
    learner->usual_saving += (hwpick__clampf(gap, 0, 1) - learner->usual_saving) / K(USAVET, 24);
}

/* A cell's level as a measure of its calls' size, which a poor holder does not raise. */
static inline float hwpick__cell_size(const struct hwpick__cell *cell)
{
    return cell->level - cell->excess;
}

/* What a variant is expected to take, as a share of the holder's time, beyond a normal tail. */
static inline float hwpick__overrun(const struct hwpick__player *player, float doubt)
{
    return K(OVERRUN, 0.51) * player->overrun_ns / (player->doubted_ns + 1) * doubt * doubt;
}

/* It has run once, and slowly. */
static inline bool hwpick__is_on_probation(const struct hwpick__player *player)
{
    return player->timed_calls == 1 && player->comparisons == 1 && player->top.gap > 1;
}

/* How its gap has changed with the level, towards its top. */
static inline float hwpick__top_slope(const struct hwpick__player *player)
{
    return (player->top.gap - player->lower.gap) /
           fmaxf(player->top.level - player->lower.level, 0.5f);
}

/* Room for a cell that is in no table. */
union hwpick__loose_cell {
    struct hwpick__cell cell;
    uint64_t room[(sizeof(struct hwpick__cell) + 2 * HWPICK_MAX_VARIANTS / 8 +
                   HWPICK_MAX_DIMS * (sizeof(float) + sizeof(uint64_t)) +
                   HWPICK__MOST_RIVALS * sizeof(struct hwpick__rival)) /
                      8 +
                  1];
};

/* cells.c */

/* A call, ready to be looked up. */
struct hwpick__spot {
    const uint64_t *call;
    float place[HWPICK_MAX_DIMS]; /* Octaves, or a category's index. */
    uint64_t shape, patch;
    const struct hwpick__offer *offer; /* NULL for a stored point. */
};

void hwpick__spot_init(struct hwpick__spot *spot, const struct hwpick__learner *learner,
                       const uint64_t *call, const struct hwpick__offer *offer);
/* The largest value of a dimension that is not past a place. */
uint64_t hwpick__value_at_place(const struct hwpick__learner *learner, size_t dim, float place);

/* NULL if it has none. */
struct hwpick__cell *hwpick__cell_find(const struct hwpick__learner *learner,
                                       const struct hwpick__spot *spot);
/* Finds or makes the cell for a live call. It may free others. NULL: out of memory. */
struct hwpick__cell *hwpick__cell_settle(struct hwpick__learner *learner,
                                         const struct hwpick__spot *spot);
/* The same for a stored point. */
struct hwpick__cell *hwpick__cell_restore(struct hwpick__learner *learner,
                                          const struct hwpick__spot *spot, bool is_wide);
/* One with no sightings, for a call that has none. */
struct hwpick__cell *hwpick__cell_imagine(const struct hwpick__learner *learner,
                                          const struct hwpick__spot *spot,
                                          const struct hwpick__offer *offer,
                                          union hwpick__loose_cell *room);
/* Notes which shapes recur. */
void hwpick__cell_visit(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__spot *spot);
/* Its time, less if it has not been seen lately, and a little more for each call. */
double hwpick__cell_worth(const struct hwpick__learner *learner, const struct hwpick__cell *cell);
void hwpick__cells_release(struct hwpick__learner *learner);

struct hwpick__sighting *hwpick__sighting_find(const struct hwpick__cell *cell, unsigned variant);
/* With no samples. NULL: out of memory. */
struct hwpick__sighting *hwpick__sighting_add(struct hwpick__learner *learner,
                                              struct hwpick__cell *cell, unsigned variant);

/* plane.c */
bool hwpick__plane_init(struct hwpick__learner *learner);
void hwpick__plane_add(struct hwpick__learner *learner, const float *place, float level);
float hwpick__plane_level(const struct hwpick__learner *learner, const float *place);
/* By how much the level at one place exceeds that at another. */
float hwpick__plane_rise(const struct hwpick__learner *learner, const float *from, const float *to);

/* weigh.c */

struct hwpick__belief {
    float mean, variance;
};

/* A sighting as it holds now, after all that has changed since. */
struct hwpick__belief hwpick__sighting_now(const struct hwpick__learner *learner,
                                           const struct hwpick__cell *cell,
                                           const struct hwpick__sighting *sighting);
/* Settles a cell's holder and rivals. Unless it `asks` its neighbours, which takes far longer, it
 * goes by what they said last. */
void hwpick__cell_weigh(struct hwpick__learner *learner, struct hwpick__cell *cell, bool asks);
/* Whether the calls, or the cell's own, have paid for that. */
bool hwpick__has_paid(const struct hwpick__learner *learner, const struct hwpick__cell *cell);
bool hwpick__may_weigh(const struct hwpick__learner *learner, const struct hwpick__cell *cell);
/* The gap at which routes should take a rival: what is in doubt counts against it. */
float hwpick__rival_handicap(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                             const struct hwpick__rival *rival);

/* neighbours.c */

/* What the other cells say of a variant, on a scale that has no fixed zero. */
struct hwpick__hearsay {
    float gap, variance;
    float level;   /* That of the cells which say so. */
    float tail;    /* What it takes beyond the best, as a share, on average far and wide. */
    float refuted; /* From 0 to 1: how far they say so where it was the unlearnt choice. */
    bool is_known;
};

struct hwpick__surroundings {
    float level;   /* What they suggest for the cell. */
    float advised; /* The holder's time by the advice nearby, or NaN. */
};

/* Fills in an entry for each variant. */
struct hwpick__surroundings hwpick__neighbours_ask(struct hwpick__learner *learner,
                                                   struct hwpick__cell *cell,
                                                   struct hwpick__hearsay *out);

/* choose.c */

/* NULL if it is not among the cell's rivals. */
const struct hwpick__rival *hwpick__rival_of(const struct hwpick__learner *learner,
                                             const struct hwpick__cell *cell, unsigned variant);
/* How much a variant's gap would exceed that at its top, if it were quadratic. */
float hwpick__beyond(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                     unsigned variant);
/* What trials may lose at worst. */
double hwpick__overdraft_ns(const struct hwpick__learner *learner);
/* What a call might lose by going to a rival. */
double hwpick__rival_risk_ns(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                             const struct hwpick__rival *rival);
/* Adds calls to the cell's and the operation's accounts. */
void hwpick__account(struct hwpick__learner *learner, struct hwpick__cell *cell,
                     const struct hwpick__errand *errand, double usual_ns);

/* observe.c */
/* Notes a comparison of a variant at a level. */
void hwpick__note_reach(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                        unsigned variant, float level, float gap);

/* Makes all that is known count for less, and with `is_general` moves the variant's times by
 * `change` in every cell. */
void hwpick__stir_up(struct hwpick__learner *learner, unsigned variant, float change, bool was_held,
                     bool is_general);

/* summary.c: the variant's advice was off by this, and so may the others' be. */
void hwpick__advice_correct(struct hwpick__learner *learner, unsigned variant, float change);

/* grow.c */
bool hwpick__grower_begin(struct hwpick__learner *learner);
/* False once it has ended, with a tree or for lack of memory. */
bool hwpick__grower_step(struct hwpick__learner *learner);
void hwpick__grower_destroy(struct hwpick__grower *grower);

/* ranking.c */

enum { HWPICK__MOST_RANKED = 16 };

/* A cell, as a tree is grown on it. */
struct hwpick__item {
    const struct hwpick__cell *cell; /* It is not evicted meanwhile, but may change. */
    float weight;
    float stake; /* What it loses if it goes to its next best. */
    uint8_t holder;
    uint8_t bin;
};

struct hwpick__ranking {
    uint8_t variants[HWPICK__MOST_RANKED];
    size_t count;
    uint64_t barred[HWPICK__OFFER_WORDS]; /* Open in an item that it leaves to the rungs below. */
    double regret;
};

/* The ranking that serves these best. `rows` has room for HWPICK__MOST_RANKED + 1 bytes an item. */
void hwpick__items_rank(const struct hwpick__learner *learner, const struct hwpick__item *items,
                        size_t count, uint8_t *rows, struct hwpick__ranking *out);
/* What an item loses, as a share of its time, at a rival's handicap. */
float hwpick__regret_at(float handicap);

#endif
