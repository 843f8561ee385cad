/* The learner's insides. Times are logarithms of nanoseconds unless their names end in _ns, and a
 * gap is the difference of two.
 *
 * Calls are remembered in cells. Within a cell, variants' times compare directly, and what a cell
 * lacks is estimated from such comparisons in the cells around it. Constants with no reason beside
 * them were set on the benchmarks under bench/live and bench/streams.
 *
 * This runs on the host's threads, so no arithmetic may divide by 0, overflow or make a NaN: the
 * host may trap those. */
#ifndef HWPICK_LEARN_PARTS_H
#define HWPICK_LEARN_PARTS_H

#include "learn/learn.h"

#include <math.h>

/* A patch's least side, in octaves. */
#define HWPICK__FINEST_GRAIN 0.35f
/* Stands for infinity. */
#define HWPICK__VAST 1e30f

enum {
    HWPICK__OFFER_WORDS = HWPICK_MAX_VARIANTS / 64,
    HWPICK__MOST_RIVALS = 12,
    HWPICK__MOST_CELLS = 4096,
    HWPICK__CELL_BUCKETS = 1024,
    /* A mean is over about this many samples, so that it follows a drift. */
    HWPICK__MEMORY_SAMPLES = 16,
    HWPICK__NOBODY = HWPICK_MAX_VARIANTS
};

/* One variant's timings in one cell. */
struct hwpick__sighting {
    float mean, variance; /* The variance is that of the mean. */
    float stir;           /* What changes elsewhere have added to that since it was timed. */
    float drift_at;       /* The cell's drift then, */
    float timed_ns;       /* and its time. */
    /* The last `odd_count` samples were too far off, all one way, to be believed yet. This is the
     * least of their departures from the mean. */
    float odd;
    float stored_mean;
    uint32_t samples;
    uint8_t odd_count;
    uint8_t variant;
    bool is_advice;
    bool is_stored; /* This run has not timed it. */
};

/* How a variant stands against a cell's holder. */
struct hwpick__rival {
    float gap, doubt;
    float tail; /* What the chance of a far worse time adds to the gap. */
    /* What a trial is expected to find and to lose, as shares of the holder's time. */
    float gain, loss;
    float due_ns; /* A trial is worth that once the cell's calls have taken this long. */
    uint8_t variant;
    bool is_sighted;
    bool is_guess; /* Nothing was known of it when the cell was weighed. */
    bool is_risky; /* Routes may not send it these calls before a trial has. */
};

/* One shape of call or, if it is wide, all the calls in a patch that have no cell of their own. */
struct hwpick__cell {
    struct hwpick__cell *next; /* In its bucket. */
    struct hwpick__sighting *sightings;
    uint64_t shape, patch; /* Digests. A wide cell's shape is one that may be recurring. */
    double time_ns, calls;

    float level;   /* The holder's time. */
    float anomaly; /* By how much that exceeds what the cells around it suggest. */
    float excess;  /* How much of it is taken to be the holder's fault, and not the calls' size. */
    float drift;   /* How far its holders' times have moved, in all. */
    float noise;   /* The variance of one sample. */

    uint32_t looks;
    uint32_t seen_at;  /* The learner's looks at its last. */
    uint32_t asked_at; /* The learner's news when its neighbours were last asked, */
    float asked_ns;    /* and its time then. */
    float weighed_drift;

    uint16_t index; /* Among the learner's cells. */
    uint16_t sighting_count;
    uint16_t holder;                 /* The variant that should get its calls. */
    uint16_t unlearnt, ruled, guise; /* As in its last offer, or HWPICK__NOBODY and 0. */
    uint16_t fresh_pair; /* A variant whose first comparison here has yet to teach the metric. */
    uint8_t rival_count;
    uint8_t recurrences; /* Of a wide cell's `shape`. */
    bool is_wide;
    bool is_item;   /* Of the tree that is being grown, or was last. */
    bool was_tried; /* Its last look was a trial. */
    bool has_asked; /* Its neighbours, ever. */
    bool is_stale;  /* Its rivals are out of date. */
    /* Then, by the offsets in the learner: the variants that have been open and those sighted, as
     * bits; its place; its call; and its rivals, the holder first. */
    uint64_t rest[];
};

/* Where a variant has been compared, and how it fared. */
struct hwpick__record_of_trials {
    uint32_t comparisons;
    struct hwpick__mark_of_trial {
        float level, gap;
    } top, lower, spare; /* In the dearest cell, and in two cheaper ones that give a slope. */
    float *extent;       /* By dimension, the highest place. */
    float worst_gap;
    /* By how much its first times in cells exceeded what was feared, as shares of their holders':
     * the most, a weighted sum, and the like sum of the squares of the doubts. */
    float worst_overrun, overruns, doubts;
};

/* Whether a variant's times are changing. */
struct hwpick__watch {
    float alarm;         /* A running sum of departures in one direction, */
    float alarm_size;    /* their size, */
    uint32_t alarm_cell; /* and a digest of their cell, or 0 if there were several. */
    float last_change;   /* Which came at `changed_at` looks. */
    uint32_t changed_at;
    float flap;           /* How far its times have lately gone back and forth. */
    float deposed;        /* From 0 to 1: it lost its calls by becoming slower, not long ago. */
    int8_t advice_doubts; /* Cells in a row that were slower than their advice, or faster. */
};

/* How far a variant's mean time is above its usual one. */
struct hwpick__skew {
    float samples, lean;                 /* The lean is what its ordinary samples add, summed. */
    float spikes, spike_sum, spike_most; /* Samples that were far too slow, and were no change. */
    float surcharge;
};

/* What a variant's first calls in a process take beyond the others. */
struct hwpick__setup {
    float stored_ns, due_ns, paid_ns;
    bool is_dormant; /* It is not worth that yet, and runs only as the unlearnt choice. */
};

/* What is known of a variant over all cells. */
struct hwpick__player {
    double calls, time_ns, rules_time_ns, lost_ns;
    uint64_t timed_calls, trials;
    struct hwpick__live_tally earlier;

    double open_ns;  /* The time of the calls that were open to it, */
    double above_ns; /* and of those dearer than its top, since that rose. */
    float cheap;     /* The level of the cheapest of them, lately. */
    float first_ns;  /* Its only call so far, which may have been a set-up. */
    struct hwpick__record_of_trials record;
    struct hwpick__watch watch;
    struct hwpick__skew skew;
    struct hwpick__setup setup;

    uint32_t news_at;     /* The learner's news when something was last found out about it. */
    uint32_t quiet_until; /* No trial before this look, since its last have not ended. */
    uint8_t unanswered;
    uint8_t owed; /* Trials, since another variant's times have changed. */
    bool has_led; /* It has held a cell against another. */
};

/* One variant in the cell that is being weighed. */
struct hwpick__pan {
    /* What the other cells say, on a scale that has no fixed zero. */
    struct hwpick__hearsay {
        float gap, variance;
        float level;   /* That of the cells which say so. */
        float refuted; /* From 0 to 1: how far they say so where it was the unlearnt choice. */
        bool is_known;
    } hearsay;
    /* That, joined with its own samples. */
    float time;
    float variance; /* Apart from the level's. */
    float own;      /* The share of `time` that is from its own samples. */

    /* neighbours.c's. */
    float nearest;
    struct hwpick__pull {
        double squares;
        float weight, departure, distance, noise, level;
    } pull;
    /* weigh.c's. */
    struct hwpick__rival rival;
};

/* Where calls fall, and which of them share a cell. */
struct hwpick__patches {
    float grains[HWPICK_MAX_DIMS]; /* A patch's sides, in octaves. */
    uint32_t ignored;              /* By dimension: a patch spans all of it. */
    float lowest[HWPICK_MAX_DIMS], highest[HWPICK_MAX_DIMS]; /* Of live calls' places. */
    uint32_t looks, new_patches, repeats;                    /* Since the last census. */
    uint32_t wide_count;
    uint32_t changed_at; /* The learner's looks. */
    bool shapes_recur, has_refined;
};

/* How the variance between two cells' gaps grows with their distance: along each place, up to its
 * cap; with the level; with the variants that are open; and for any two. */
struct hwpick__metric {
    float places[HWPICK_MAX_DIMS], caps[HWPICK_MAX_DIMS];
    float level, open, nugget;
};

/* What the calls have taken, and what they have paid for. Work is charged by nominal costs. */
struct hwpick__accounts {
    double calls, time_ns;
    double stored_calls, stored_ns;     /* Of the earlier runs' points. */
    double recent_calls, recent_ns;     /* These fade. */
    float usual_level;                  /* Of the calls in which that time was spent, */
    float usual_place[HWPICK_MAX_DIMS]; /* and their middle. */
    double dearest_ns;                  /* Of a call that was believed. */

    double saved_ns;    /* Against the rungs below the live tree. */
    float usual_saving; /* The same as a share, lately, with each cell counted alike. */
    float zeal;         /* How much learning has lately had to find. */

    double credit_ns; /* What trials may still lose, */
    double work_ns;   /* what weighing may still take, */
    double growth_ns; /* and growing trees. */
    double asking_ns; /* What asking a cell's neighbours last took, */
    double tree_ns;   /* and the last tree. */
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
    uint32_t looks;
    uint32_t news;       /* Counts what has been found out, */
    uint32_t stirred_at; /* and its count at the last change of times. */
    struct hwpick__accounts accounts;

    struct hwpick__cell **cells; /* First those that compare variants. */
    size_t paired_count, cell_count, cell_capacity, bytes;
    struct hwpick__player *players;
    struct hwpick__pan *pans;
    struct hwpick__patches patches;
    struct hwpick__metric metric;
    /* The plane of the level over places, and the covariance of its coefficients. */
    double *plane, *plane_doubt;
    float noise[2];  /* Of a new cell, by whether it is wide. */
    float usual_gap; /* Of a variant, when it is first compared. */
    float anomaly_variance;
    bool has_resumed, has_advice, has_lacked_memory;

    size_t sweep_at, sweep_left; /* Cells to weigh again, for what others have shown. */
    uint32_t swept_news;
    bool routes_lag;    /* Some holder has changed since the last tree was begun, */
    double grown_at_ns; /* when the calls had taken this. */
    double lag_ns;      /* What calls have lost since, by going elsewhere than to their holders. */
    struct hwpick__grower *grower;
    struct hwpick__tree grown;
    bool has_grown;

    void *scratch; /* neighbours.c's. */
    size_t scratch_bytes;
    struct hwpick__cell *buckets[HWPICK__CELL_BUCKETS];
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

/* Unlike fminf() and fmaxf(), these need no call. */
static inline float hwpick__less(float a, float b)
{
    return a < b ? a : b;
}

static inline float hwpick__more(float a, float b)
{
    return a > b ? a : b;
}

static inline float hwpick__clampf(float value, float least, float most)
{
    return hwpick__less(hwpick__more(value, least), most);
}

/* From a logarithm. Its square is still a float. */
static inline float hwpick__unlog(float logarithm)
{
    return expf(hwpick__clampf(logarithm, -20, 36));
}

static inline bool hwpick__is_category(const struct hwpick__learner *learner, size_t dim)
{
    return learner->dims->dims[dim].kind == HWPICK_DIM_CATEGORY;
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

/* A cell's level as a measure of its calls' size, which a poor holder does not raise. */
static inline float hwpick__cell_size(const struct hwpick__cell *cell)
{
    return cell->level - cell->excess;
}

struct hwpick__belief {
    float mean, variance;
};

/* A sighting as it holds now. A small drift of the holder's time is taken to be the machine's, and
 * so everyone's. */
static inline struct hwpick__belief hwpick__sighting_now(const struct hwpick__cell *cell,
                                                         const struct hwpick__sighting *sighting)
{
    float drift = cell->drift - sighting->drift_at;
    return (struct hwpick__belief){sighting->mean + drift / (1 + 16 * drift * drift),
                                   sighting->variance + sighting->stir + 0.3f * drift * drift};
}

static inline void hwpick__announce(struct hwpick__learner *learner, size_t variant)
{
    learner->players[variant].news_at = ++learner->news;
}

/* Whether a count of news is later than another. */
static inline bool hwpick__is_later(uint32_t a, uint32_t b)
{
    return a - b - 1 < UINT32_MAX / 2;
}

/* accounts.c */

double hwpick__mean_call_ns(const struct hwpick__learner *learner);
double hwpick__recent_call_ns(const struct hwpick__learner *learner);
/* From 0 to 1: how poor the rungs below the live tree have proved. */
float hwpick__distrust(const struct hwpick__learner *learner);
/* Notes a comparison in which the unlearnt choice was behind by at least this. */
void hwpick__note_saving(struct hwpick__learner *learner, float gap);
/* The trials' share of the time. */
double hwpick__trial_share(const struct hwpick__learner *learner);
/* What one call may lose at worst. */
double hwpick__overdraft_ns(const struct hwpick__learner *learner);
/* Whether a cell's own calls have paid for asking its neighbours, and whether any have. */
bool hwpick__has_paid(const struct hwpick__learner *learner, const struct hwpick__cell *cell);
bool hwpick__may_ask(const struct hwpick__learner *learner, const struct hwpick__cell *cell);
void hwpick__account_look(struct hwpick__learner *learner, float weight);
/* Adds an errand's calls, which take the holder `usual_ns` each. */
void hwpick__account(struct hwpick__learner *learner, struct hwpick__cell *cell,
                     const struct hwpick__errand *errand, double usual_ns);

/* plane.c */

bool hwpick__plane_init(struct hwpick__learner *learner);
void hwpick__plane_add(struct hwpick__learner *learner, const float *place, float level);
float hwpick__plane_level(const struct hwpick__learner *learner, const float *place);
/* By how much the level at one place exceeds that at another. */
float hwpick__plane_rise(const struct hwpick__learner *learner, const float *from, const float *to);

/* patches.c */

/* A call, ready to be looked up. */
struct hwpick__spot {
    const uint64_t *call;
    const struct hwpick__offer *offer; /* NULL for a stored point. */
    uint64_t shape, patch;
    float place[HWPICK_MAX_DIMS]; /* Octaves, or a category's index. */
};

void hwpick__patches_init(struct hwpick__learner *learner);
void hwpick__spot_init(struct hwpick__spot *spot, const struct hwpick__learner *learner,
                       const uint64_t *call, const struct hwpick__offer *offer);
uint64_t hwpick__patch_at(const struct hwpick__learner *learner, const float *place);
/* The value of a dimension at a place, or for a size the largest that is not past it. */
uint64_t hwpick__value_at_place(const struct hwpick__learner *learner, size_t dim, float place);
/* Makes patches larger or smaller if the latest looks call for it. True: cells must be refiled. */
bool hwpick__patches_review(struct hwpick__learner *learner);

/* cells.c */

/* Room for a cell that is in no table. */
union hwpick__loose_cell {
    struct hwpick__cell cell;
    char room[sizeof(struct hwpick__cell) + 2 * HWPICK_MAX_VARIANTS / 8 +
              HWPICK_MAX_DIMS * (sizeof(float) + sizeof(uint64_t)) +
              HWPICK__MOST_RIVALS * sizeof(struct hwpick__rival)];
};

/* NULL if it has none. */
struct hwpick__cell *hwpick__cell_find(const struct hwpick__learner *learner,
                                       const struct hwpick__spot *spot);
/* Notes a look, and which shapes recur. `cell` may be NULL. */
void hwpick__cell_visit(struct hwpick__learner *learner, struct hwpick__cell *cell,
                        const struct hwpick__spot *spot);
/* These find or make the cell for a live call and for a stored point, and may free others. NULL:
 * there is no room, or no memory. */
struct hwpick__cell *hwpick__cell_settle(struct hwpick__learner *learner,
                                         struct hwpick__spot *spot);
struct hwpick__cell *hwpick__cell_restore(struct hwpick__learner *learner,
                                          const struct hwpick__spot *spot, bool is_wide);
/* One with no sightings, for a call that has none. */
struct hwpick__cell *hwpick__cell_imagine(const struct hwpick__learner *learner,
                                          const struct hwpick__spot *spot,
                                          union hwpick__loose_cell *room);
/* Its time, less if it has not been seen lately, and a little more for each call. */
double hwpick__cell_worth(const struct hwpick__learner *learner, const struct hwpick__cell *cell);
/* By how much a call's time exceeds that at the middle of its cell. */
float hwpick__cell_rise(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                        const struct hwpick__spot *spot);
void hwpick__cells_release(struct hwpick__learner *learner);

/* These two give NULL if the cell has none of that variant. */
struct hwpick__sighting *hwpick__sighting_find(const struct hwpick__cell *cell, unsigned variant);
const struct hwpick__rival *hwpick__rival_find(const struct hwpick__learner *learner,
                                               const struct hwpick__cell *cell, unsigned variant);
/* With no samples. NULL: there is no room, or no memory. */
struct hwpick__sighting *hwpick__sighting_add(struct hwpick__learner *learner,
                                              struct hwpick__cell *cell, unsigned variant);

/* risk.c */

/* Notes a comparison of a variant with the best other, in a cell of that level. */
void hwpick__record_comparison(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                               unsigned variant, float level, float gap);
/* Notes how its first gap in a cell compares with what was expected. */
void hwpick__record_overrun(struct hwpick__player *player, float level, float gap, float expected,
                            float doubt);
/* It has run once, and slowly, which may have been a set-up. */
bool hwpick__is_on_probation(const struct hwpick__player *player);
/* How its gap has changed with the level, towards its top. */
float hwpick__top_slope(const struct hwpick__player *player);
/* How much a variant's gap would exceed that at its top, if it were quadratic. */
float hwpick__beyond(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                     unsigned variant);
/* What a variant that is not sighted is expected to lose by surprises, as a share of the cell's. */
float hwpick__surprise(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                       unsigned variant, float doubt);
/* What a call might lose by going to a rival. */
double hwpick__risk_ns(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                       const struct hwpick__rival *rival);

/* change.c */

/* Makes all that is known count for less. `was_held`: the variant was in use. `is_general`: its
 * times have moved by `change` in every cell. */
void hwpick__stir_up(struct hwpick__learner *learner, unsigned variant, float change, bool was_held,
                     bool is_general);
/* Takes a sample's departure from what was expected. True if times have been found to change. */
bool hwpick__watch_sample(struct hwpick__learner *learner, const struct hwpick__cell *cell,
                          unsigned variant, float departure, float deviation);
/* Takes a holder's departure from the advice nearby. */
void hwpick__watch_advice(struct hwpick__learner *learner, unsigned variant, float departure);
/* A change that is no larger is most likely the machine's. */
#define HWPICK__COMMON_CHANGE 0.4f

/* setup.c */

static inline bool hwpick__is_dormant(const struct hwpick__learner *learner,
                                      const struct hwpick__cell *cell, unsigned variant)
{
    return learner->players[variant].setup.is_dormant && variant != cell->unlearnt;
}

void hwpick__wake(struct hwpick__learner *learner, size_t variant);
/* If this run's calls have taken far longer than its set-up. */
void hwpick__wake_if_slight(struct hwpick__learner *learner, size_t variant);
/* Whether a call that would usually take `usual_ns` did a set-up, by what earlier runs stored. */
bool hwpick__is_setup(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                      unsigned variant, double time_ns, double usual_ns);
/* Takes a variant's first time in a cell, and what its others there are. */
void hwpick__note_setup(struct hwpick__learner *learner, unsigned variant, double first_ns,
                        double usual_ns);

/* skew.c */

/* Takes a sample that was no change, after any that were too far off. */
void hwpick__skew_add(struct hwpick__learner *learner, const struct hwpick__sighting *sighting,
                      float departure);
/* It may have long calls that are too rare for a sample of the looks to show. */
bool hwpick__may_spike(const struct hwpick__skew *skew);
/* What the holder's spikes add to its time, as a share, if the rival has not run often enough to
 * show whether it has them too. */
float hwpick__untested_spikes(const struct hwpick__skew *holder, const struct hwpick__skew *rival);

/* neighbours.c */

struct hwpick__surroundings {
    float level;   /* What they suggest for the cell. */
    float advised; /* The holder's time by the advice nearby. */
    bool has_advice;
};

void hwpick__metric_init(struct hwpick__learner *learner);
/* Fills in each pan's hearsay. */
struct hwpick__surroundings hwpick__neighbours_ask(struct hwpick__learner *learner,
                                                   struct hwpick__cell *cell);

/* price.c */

/* A smaller gap moves no route. */
float hwpick__least_gap(const struct hwpick__learner *learner, const struct hwpick__cell *cell);
/* The gap at which routes should take a rival: what is in doubt counts against it. */
float hwpick__handicap(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                       const struct hwpick__rival *rival);
/* Fills in `gain`, `loss` and `due_ns`, from the pans. `level` is the time of a gap of 0. */
void hwpick__price_trial(const struct hwpick__learner *learner, const struct hwpick__cell *cell,
                         float level, struct hwpick__rival *rival);

/* weigh.c */

/* Settles a cell's holder and rivals. Unless it `asks` its neighbours, which takes far longer, it
 * goes by what they said last. */
void hwpick__cell_weigh(struct hwpick__learner *learner, struct hwpick__cell *cell, bool asks);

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
    double unlearnt_regret; /* If all were left to those. */
};

/* The ranking that serves these best. `rows` has room for HWPICK__MOST_RANKED + 1 bytes an item. */
void hwpick__items_rank(const struct hwpick__learner *learner, const struct hwpick__item *items,
                        size_t count, uint8_t *rows, struct hwpick__ranking *out);
/* What an item loses, as a share of its time, at a rival's handicap. */
float hwpick__regret_at(float handicap);

/* divide.c */

struct hwpick__division {
    struct hwpick__fork fork;
    float place;  /* Of a bound. */
    double score; /* The higher, the purer its two sides. Negative: there is none. */
};

void hwpick__items_extent(const struct hwpick__learner *learner, const struct hwpick__item *items,
                          size_t count, size_t dim, float *low, float *high);
/* Replaces `best` if a test of this dimension is better. `spare` has room for the items. */
void hwpick__items_divide(const struct hwpick__learner *learner, struct hwpick__item *items,
                          size_t count, size_t dim, struct hwpick__item *spare,
                          struct hwpick__division *best);

/* draft.c */

/* A tree that is being written, in the order of its forks. Failure is sticky. */
struct hwpick__draft {
    struct hwpick__tree tree;
    size_t fork_capacity, rank_capacity;
    bool failed;
};

void hwpick__draft_fork(struct hwpick__draft *draft, struct hwpick__fork fork);
void hwpick__draft_leaf(struct hwpick__draft *draft, const uint8_t *variants, size_t count);
/* What follows is the branch where that fork's test fails. */
void hwpick__draft_otherwise(struct hwpick__draft *draft, size_t fork);
/* Fences off, along a dimension, the calls that are far from the items and between `low` and
 * `high`, and narrows those. Returns how many forks that took. */
size_t hwpick__draft_fence(struct hwpick__draft *draft, const struct hwpick__learner *learner,
                           const struct hwpick__item *items, size_t count, size_t dim, float *low,
                           float *high);
/* After what lies within: ends the fences among the forks from `first` up to `end`. */
void hwpick__draft_close(struct hwpick__draft *draft, size_t first, size_t end);

/* grow.c */

bool hwpick__grower_begin(struct hwpick__learner *learner);
/* False once it has ended, with a tree or for lack of memory. */
bool hwpick__grower_step(struct hwpick__learner *learner);
void hwpick__grower_destroy(struct hwpick__grower *grower);

#endif
