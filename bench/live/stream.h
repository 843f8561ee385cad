/* Made-up programs for live learning: an operation, its variants' true costs and its calls, all
 * from a seed. stream.c makes them, and play.c plays them on a scripted clock. */
#ifndef HWPICK_BENCH_STREAM_H
#define HWPICK_BENCH_STREAM_H

#include "timing.h"

enum { MAX_DIMS = 6, MAX_VARIANTS = 12, MAX_CATEGORIES = 5, MAX_SHAPES = 500 };
enum { PERIODS = 20, BLOCK_CALLS = 500 };

/* What sets a stream's variants apart. */
enum family {
    FAMILY_PLAIN,        /* The rules are a rough guess. */
    FAMILY_PERFECT,      /* The rules always choose the best. */
    FAMILY_SLOW,         /* One variant is 1,000 times slower, everywhere. */
    FAMILY_PERFECT_SLOW, /* Both of those. */
    FAMILY_QUADRATIC,    /* One wins the smallest calls, and is that slow on the largest. */
    FAMILY_OVERHEAD,     /* One scales best, and is that slow on the smallest calls. */
    FAMILY_SETUP,        /* A variant's first call takes as long as 10 to 1,000 others. */
    /* One wins up to some size, and is at once 1,000 times slower beyond it. No timing gives
     * warning of that, so this family is played only when it is named. */
    FAMILY_CLIFF,
    FAMILIES
};

enum traffic { TRAFFIC_DISTINCT, TRAFFIC_ZIPF, TRAFFIC_SINGLE, TRAFFIC_GROWING, TRAFFICS };

/* What happens to the variants' speed. The busiest has most of the oracle's time so far. */
enum drift {
    DRIFT_NONE,
    DRIFT_SLOWER,   /* Midway, the busiest becomes 5 times slower. */
    DRIFT_RECOVERS, /* It is that slow in the second quarter alone. */
    DRIFT_ALL,      /* Midway, all become 5 times slower. */
    DRIFT_RIVAL,    /* Midway, the best fixed variant but the busiest becomes 5 times faster. */
    DRIFTS
};

extern const char *const family_names[FAMILIES];
extern const char *const traffic_names[TRAFFICS];

/* A `when` or a `valid`, as text for the library and as data to check its choices by. */
struct clause {
    enum { UNSTATED, ALWAYS, NEVER, WORK_FROM, WORK_BELOW, ALIGNED, IS, IS_NOT } kind;
    unsigned dim;
    uint64_t value;
    char text[64];
};

/* Costs are in units of the stream's `top_ns`, for x: the call's work over the largest call's. */
struct way {
    char name[16];
    struct clause when, valid;
    double refused;                  /* The share of calls that do not allow it. */
    double fixed, linear, quadratic; /* The coefficients of 1, x and x * x. */
    double step_x, step;             /* Beyond step_x it takes `step` times as long. */
    double unaligned;                /* The same, unless the first size is a multiple of 8. */
    double effects[MAX_DIMS][MAX_CATEGORIES]; /* By category; else at the range's two ends. */
    double setup_ns;
};

struct stream {
    unsigned seed;
    enum family family;
    enum traffic traffic;
    enum drift drift;
    uint64_t random;
    unsigned calls; /* A multiple of PERIODS * BLOCK_CALLS. */

    unsigned dim_count;
    unsigned work_dims; /* The first so many are sizes, and their product is the call's work. */
    struct {
        hwpick_dim_kind kind;
        double low, log_span; /* Of a size. */
        unsigned categories;
    } dims[MAX_DIMS];
    char dims_text[192];
    double span;       /* The largest call's work over the smallest's. */
    double top_work;   /* The largest call's work. */
    uint64_t multiple; /* Half of the first sizes are rounded down to this. */

    unsigned way_count;
    struct way ways[MAX_VARIANTS];
    bool masked; /* Its calls pass `allowed`. */

    double top_ns;
    double mean_ns; /* Of the best variant, roughly. */
    double gap_ns;  /* What the program does between two calls. */
    double noise;   /* The standard deviation of a time's logarithm. */
    double stalls;  /* The share of calls that take 3 to 30 calls' time longer. */

    unsigned shape_count; /* 0: each call is drawn afresh. */
    uint64_t shapes[MAX_SHAPES][MAX_DIMS];
    double shape_odds[MAX_SHAPES]; /* Cumulative. */
};

struct stream_call {
    uint64_t sizes[MAX_DIMS];
    bool allowed[MAX_VARIANTS];
    /* Bit v: it is valid and allowed, and its `when` holds or it declares `valid`. */
    unsigned usable;
    double cost_ns[MAX_VARIANTS]; /* Before noise and drift. */
};

/* `stream` has its seed, family, traffic and drift set. This fills in the rest. */
void stream_create(struct stream *stream);
void stream_next(struct stream *stream, unsigned number, struct stream_call *call);
void stream_describe(const struct stream *stream);

enum player { LIVE, RULES, FIXED, TRY_ALL, ORACLE, PLAYERS };

/* Every player meets the same noise. The oracle knows the true costs. It and the best fixed variant
 * keep to the usable variants, and the latter leaves a call to the rules where it is not. */
struct outcome {
    double total_ns[PLAYERS];
    double last_quarter_ns[PLAYERS];
    double cpu_ns; /* What begin and end really took, beyond a pick. */
    double mean_ns;
    struct hwpick_live_totals totals;
};

/* A stream by its seed, family, traffic and drift, and how it went. */
struct game {
    unsigned seed;
    enum family family;
    enum traffic traffic;
    enum drift drift;
    struct outcome outcome;
};

/* Plays them on all CPUs. Exits with 2 if the library chooses a variant that is not usable. */
void games_play(struct game *games, size_t count);

/* Plays one, with the same result, and prints the stream and where its time was lost. */
void game_replay(struct game *game);

/* By the mean call: under 3 us, under 100 us, or longer. */
enum { PACES = 3 };
extern const char *const pace_names[PACES];
unsigned game_pace(const struct game *game);

#endif
