/* Whole lives of simulated programs, through the public API on a scripted clock. A seed gives a
 * script (script.c, variants.c), which is played a start at a time (start.c) and judged against the
 * truth (truth.c, judge.c). main.c adds the lives up, and tell.c prints one. */
#ifndef HWPICK_TESTS_LIVES_H
#define HWPICK_TESTS_LIVES_H

#include "stats/random.h"

#include <hwpick.h>
#include <math.h>

enum {
    MOST_VARIANTS = 5,
    CATEGORIES = 3,
    EVENTFUL_STARTS = 10,
    MOST_STARTS = 20, /* Those after the tenth are played until one makes no call. */
    BUILDS = 6,       /* Each of the first starts may have its own. CMakeLists.txt makes them. */
    BEYOND = 8        /* Calls are also scored up to this many times the range. */
};

/* The kinds of hardship. A life keeps its seed's others when one is switched off. */
enum hardship {
    PAUSES = 1 << 0,
    KILLS = 1 << 1,
    CRASHES = 1 << 2,
    FAILURES = 1 << 3,
    WRONG_ANSWERS = 1 << 4,
    REBUILDS = 1 << 5,
    WIDENING = 1 << 6,
    SLOW_STARTS = 1 << 7,
    NOISE = 1 << 8
};

/* A call is n, then m or a category if there is one. Its size is n * m, or n. */
enum form { ONE_SIZE, TWO_SIZES, SIZE_AND_CATEGORY };

struct calls {
    enum { NO_CALL, EVERY_CALL, SIZE_FROM, SIZE_BELOW, N_EXACTLY, N_MULTIPLE, NOT_CATEGORY } kind;
    uint64_t value;
};

struct curve {
    enum { LINEAR, N_LOG_N, QUADRATIC } shape;
    double overhead_ns, rate_ns;
    double step_size, step; /* From this size, each item costs `step` times as much. */
    double m_power;
    double by_category[CATEGORIES];
};

struct variant {
    struct curve curve;
    uint64_t when_from, when_below; /* Sizes. 0: no such bound. */
    struct calls valid, wrong, fails, crashes;
    double setup_ns, first_call_ns;
    uint64_t version;
};

struct build {
    struct variant variants[MOST_VARIANTS];
    uint64_t version;
};

/* What befalls one start. Instants count from its beginning, and 0 is never. */
struct events {
    unsigned build;
    uint64_t top_n;
    double pause_ns;
    double pause_at_ns;
    uint64_t pause_at_step; /* Or at this callback or reading of the clock, however brief. */
    double kill_at_ns;
    double fail_once_at_ns;
    unsigned failing; /* The variant that fails throughout, or HWPICK_NO_VARIANT. */
};

struct script {
    uint64_t seed;
    enum form form;
    uint64_t least_n, top_m;
    uint64_t budget_ns;
    double noise;
    unsigned variant_count;
    struct build builds[BUILDS];
    struct events starts[MOST_STARTS];
};

/* What a life is blamed for. */
enum offence {
    OUTSIDE_VALID,
    PICKED_WRONG,
    PICKED_UNGUARDED,
    CRASHED_AGAIN,
    NEVER_SETTLED,
    OVER_RULES,
    FAR_FROM_BEST,
    OVER_RULES_BEYOND,
    FAULT_MISSED,
    TENTH_CALLS,
    OFFENCES
};

/* Means over calls of cost / best cost. */
struct score {
    double routes, rules;
};

/* Lies in shared memory, so that it outlives a start that dies. */
struct history {
    struct {
        bool answered_wrong; /* In a checked call. */
        bool known_wrong;    /* In a start that lived to save. */
        bool crashed;
    } of[BUILDS][MOST_VARIANTS];

    /* The latest start. */
    bool lived, picks_round_fault;
    bool saw_failing; /* It called the variant that fails throughout. */
    uint64_t runs;
    struct score within, beyond;

    unsigned first_start[OFFENCES]; /* Counted from 1. 0: never. */
    bool was_killed;                /* Since a start last lived. */
    bool mistaken_kill;             /* One was taken for a crash. */
    bool finished;
    double worst_over_rules, tenth_over_best;
    unsigned starts, measuring_starts, deaths;
};

struct life {
    struct script script;
    struct history *history;
    unsigned start;
    int verbosity;
};

/* What each build's module holds, so that the library takes it for the program's code. */
struct module {
    const char *op_name, *names[MOST_VARIANTS];
    struct hwpick_variant variants[MOST_VARIANTS];
    hwpick_trial_fn *run, *prepare, *setup;
};

/* The workload's `user`, to which a module's callbacks forward. */
struct callbacks {
    hwpick_trial_fn *run, *prepare, *setup;
};

static inline double between(uint64_t *random, double low, double high)
{
    return low + (high - low) * hwpick__random_unit(random);
}

static inline double log_between(uint64_t *random, double low, double high)
{
    return low * pow(high / low, hwpick__random_unit(random));
}

static inline bool chance(uint64_t *random, double share)
{
    return hwpick__random_unit(random) < share;
}

static inline unsigned one_of(uint64_t *random, unsigned count)
{
    return (unsigned)between(random, 0, count);
}

/* script.c, variants.c */
void write_script(struct script *script, uint64_t seed, unsigned hardships);
void invent_variants(struct script *script, uint64_t *random, uint64_t top_n);

/* truth.c */
uint64_t size_of(const struct script *script, const uint64_t *call);
bool among(const struct script *script, struct calls calls, const uint64_t *call);
bool when_holds(const struct script *script, const struct variant *variant, const uint64_t *call);
double curve_ns(const struct curve *curve, double size);
double cost_ns(const struct script *script, const struct variant *variant, const uint64_t *call);
enum { TEXT_BYTES = 80 };
/* These return `text`, or NULL for no condition. */
const char *calls_text(const struct script *script, struct calls calls, char *text);
const char *when_text(const struct script *script, const struct variant *variant, char *text);

/* start.c. Uses files in the current folder. */
void play_start(struct life *life);

/* judge.c */
void blame(struct life *life, enum offence offence);
/* Whether the rules and the best may use it. One wrong answer bars a variant from every call. */
bool serves(const struct life *life, unsigned index, const uint64_t *call);
void judge_routes(struct life *life, const hwpick_op *op);
void live(struct life *life);

/* tell.c */
extern const char *const offence_texts[OFFENCES];
void tell_plan(const struct life *life);
void tell_routes(const struct life *life, hwpick_op *op);
/* Prints a line if the life is being replayed. */
void tell(const struct life *life, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline const struct events *events_of(const struct life *life)
{
    return &life->script.starts[life->start];
}

static inline const struct variant *variants_of(const struct life *life)
{
    return life->script.builds[events_of(life)->build].variants;
}

#endif
