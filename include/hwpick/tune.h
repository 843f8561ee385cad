/* Searching a kernel's parameters for the cheapest configuration. The tuner runs nothing: ask it
 * what to measure, and tell it the cost.
 *
 *     while (hwpick_tuner_ask(tuner, &config) == HWPICK_OK && config)
 *         hwpick_tuner_tell(tuner, config, time_kernel(config->numbers[0], config->numbers[1]));
 *     hwpick_tuner_result(tuner, &result);
 *
 * The same seed and the same costs, told in the same order, give the same search. */
#ifndef HWPICK_TUNE_H
#define HWPICK_TUNE_H

#include "common.h"

#define HWPICK_MAX_TUNABLES 64
#define HWPICK_MAX_VALUE_BYTES 4096

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hwpick_tuner hwpick_tuner;

/* One parameter of the kernel. */
struct hwpick_tunable {
    const char *name; /* Letters, digits and '_', not starting with a digit. */
    /* Values and inclusive ranges, between commas: "rows,tiles", "1:8", "32:1024:32", "1:64:*2".
     * NULL where the tuner is given candidates. */
    const char *values;
};

enum hwpick_tuner_flags {
    HWPICK_TUNER_NO_FINALS = 1 << 0 /* Measure nothing twice, as when costs are exact. */
};

struct hwpick_tuner_params {
    size_t struct_size; /* Filled in by HWPICK_TUNER. */
    /* These three are filled in by HWPICK_TUNABLES. */
    const struct hwpick_tunable *tunables;
    size_t tunable_count;
    size_t tunable_size;
    /* The only configurations to try: `candidate_count` rows of `tunable_count` values. NULL: every
     * combination of the tunables' values. */
    const char *const *candidates;
    size_t candidate_count;
    /* A condition on the tunables and the machine's facts: "x * y <= 1024". A tunable is a number
     * in it if all its values are whole numbers, and else a string. NULL: none. */
    const char *where;
    /* What the kernel uses today: a value for each tunable. It is measured first, joins the finals
     * and wins a tie. NULL: none. */
    const char *const *defaults;

    uint64_t budget; /* The most distinct configurations to measure. 0: 100. */
    uint64_t seed;
    uint64_t finalists; /* How many of the best are measured again, up to 16. 0: 3. */
    uint64_t rounds;    /* How many times each, up to 64. 0: 5. */
    uint64_t flags;     /* enum hwpick_tuner_flags */
};

/* C only: C++ cannot take this address, and uses a plain initialiser. */
#define HWPICK_TUNER(...)                                                                          \
    (&(struct hwpick_tuner_params){.struct_size = sizeof(struct hwpick_tuner_params), __VA_ARGS__})
#define HWPICK_TUNABLES(array)                                                                     \
    .tunables = (array), .tunable_count = sizeof(array) / sizeof *(array),                         \
    .tunable_size = sizeof *(array)

/* A value for each tunable, in their order. It lasts as long as its tuner. */
struct hwpick_config {
    size_t index; /* Counts distinct configurations from 0, in the order they were handed out. */
    size_t count;
    const char *const *names;
    const char *const *values;
    const int64_t *numbers; /* 0 for a value that is not a whole number. */
};

/* `context` gives `where` the machine's facts. It may be NULL, and is not kept. A space
 * with nothing in it is HWPICK_ERR_INVALID. Release *out with hwpick_tuner_destroy(). */
HWPICK_API hwpick_status hwpick_tuner_create(hwpick_context *context, hwpick_tuner **out,
                                             const struct hwpick_tuner_params *params);
/* Accepts NULL. */
HWPICK_API void hwpick_tuner_destroy(hwpick_tuner *tuner);

/* A warm start: the cost of `values` on another device. Give all of them before the first ask.
 * `source` numbers the devices, up to 16, and each may have its own unit. HWPICK_ERR_NOT_FOUND if a
 * value is not one of its tunable's, which does no harm. */
HWPICK_API hwpick_status hwpick_tuner_warm(hwpick_tuner *tuner, unsigned source,
                                           const char *const *values, double cost);

/* The next configuration to measure. During the search several may be outstanding, and none comes
 * twice. Once all those are told, the finalists come again in turns, one at a time. *out is NULL
 * when there is nothing to measure: the tuning is over, unless a cost is still to be told. */
HWPICK_API hwpick_status hwpick_tuner_ask(hwpick_tuner *tuner, const struct hwpick_config **out);

/* As an ask during the search, but the caller chooses: a hunch, or a result from an earlier run. It
 * counts towards the budget. HWPICK_ERR_NOT_FOUND if it is outside the space, and
 * HWPICK_ERR_UNAVAILABLE if it was handed out before or the search is over. */
HWPICK_API hwpick_status hwpick_tuner_propose(hwpick_tuner *tuner, const char *const *values,
                                              const struct hwpick_config **out);

/* Answers an ask. Lower is better. NAN or an infinity says that the configuration failed, which
 * rules it out for good. */
HWPICK_API hwpick_status hwpick_tuner_tell(hwpick_tuner *tuner, const struct hwpick_config *config,
                                           double cost);

/* Ends the search before its budget, as when time is up. Later asks give only the finals. */
HWPICK_API void hwpick_tuner_end_search(hwpick_tuner *tuner);

struct hwpick_tuning {
    const struct hwpick_config *best; /* NULL until one works. */
    double cost;                      /* The median of its finals, or else its one measurement. */
    /* A finalist that the finals could not tell from `best`, or NULL. */
    const struct hwpick_config *tied;
    double default_cost; /* NAN if there is no default, or it failed. */
    size_t evaluations;  /* Distinct configurations told. */
    size_t failures;     /* Of those. */
    size_t rounds;       /* Of the finals, finished. */
    uint64_t space_size; /* 0 if it is too large to count. */
    /* Bit i is set if changing tunable i alone never moved the cost beyond the noise. That usually
     * means that it does not reach the kernel. */
    uint64_t no_effect;
};

/* How things stand, at any time. Valid until the next call of this function on the tuner. */
HWPICK_API hwpick_status hwpick_tuner_result(hwpick_tuner *tuner, const struct hwpick_tuning **out);

#ifdef __cplusplus
}
#endif

#endif
