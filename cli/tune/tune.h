/* hwpick tune: what its parts share. */
#ifndef HWPICK_CLI_TUNE_TUNE_H
#define HWPICK_CLI_TUNE_TUNE_H

#include "common/answer.h"
#include "common/command.h"
#include "common/process.h"
#include "common/words.h"

#include <hwpick.h>

enum tune_metric { TUNE_WALL, TUNE_STDOUT };

struct tune_settings {
    struct option_list params;
    const char *candidates;
    struct option_list where;
    struct option_list defaults;

    const char *build;
    const char *check;
    const char *expect;
    struct answer_options answer;
    unsigned metric;
    bool maximize;
    uint64_t timeout_ns;
    uint64_t build_timeout_ns;

    struct option_count budget;
    uint64_t time_ns;
    struct option_count seed;
    struct option_count finalists;
    struct option_count rounds;
    const char *journal;
    struct option_list warm;
    unsigned decimal;
    bool no_mpi;

    const char *save;
    const char *profile;
    const char *app;
    const char *when;
    struct option_count kernel_version;
    const char *device;

    bool json;
    bool verbose;
    bool quiet;
};

enum outcome_kind {
    OUTCOME_COST,
    OUTCOME_FAILED,
    OUTCOME_NO_NUMBER, /* It failed in a way that points to the command, not the configuration. */
    OUTCOME_CANCELLED,
    OUTCOME_FATAL /* No configuration can work. */
};

enum tune_step { STEP_BUILD, STEP_RUN, STEP_CHECK, STEP_COUNT };

/* Holds no pointer, since it travels between ranks. */
struct outcome {
    enum outcome_kind kind;
    hwpick_status status;
    double cost; /* As the user sees it. NAN unless the kind is OUTCOME_COST. */
    uint64_t spent_ns;
    uint64_t timeout_ns[STEP_COUNT]; /* The limit of a step that ran into it. Otherwise 0. */
    uint64_t built; /* A digest of the programs that the build left. 0: there is none. */
    char message[512];
};

enum { EXPECTED_BYTES, EXPECTED_DECODED, EXPECTED_BARE, EXPECTED_ENDED, EXPECTED_FORMS };

struct tune {
    const struct tune_settings *settings;
    struct hwpick__arena arena;
    hwpick_context *context;
    const char *hardware; /* Results from unlike hardware never mix. */
    int rank;             /* 0 without MPI. */

    struct words steps[STEP_COUNT]; /* One that was not given has no words. */
    struct answer_source source;
    struct answer expected; /* As decoded, if it is text. */
    uint64_t expected_hashes[EXPECTED_FORMS];
    struct answer answer; /* Of the latest run. */
    struct process process;
    uint64_t built_hash; /* Of the latest build's command, if it worked. Else 0. */

    const char *names[HWPICK_MAX_TUNABLES];
    size_t width;
    uint64_t budget;
    hwpick_tuner *tuner;
    hwpick_tuner *scout; /* With a journal: a second, only to learn what lies in the space. */
};

/* The tuner always minimises. This turns the user's cost into its cost, and back. */
static inline double tune_signed(const struct tune *tune, double cost)
{
    return tune->settings->maximize ? -cost : cost;
}

static inline bool tune_is_checked(const struct tune *tune)
{
    return tune->settings->expect || tune->settings->check;
}

/* The position of a parameter, or `width`. */
size_t tune_find_param(const struct tune *tune, struct hwpick__span name);

/* steps.c */
hwpick_status steps_parse(struct tune *tune, const struct operands *operands);
bool steps_mention(const struct tune *tune, const char *name);
/* Refuses a misspelt placeholder. */
hwpick_status steps_check(const struct tune *tune);
/* Of all that decides what a cost means: the commands, the metric and the parameters' names. */
uint64_t steps_fingerprint(const struct tune *tune);
/* A step's words as they are run, but that {output} stays. Any thread may call it. */
hwpick_status steps_fill(const struct tune *tune, enum tune_step step, const char *const *values,
                         struct hwpick__arena *arena, struct words *out);
uint64_t steps_timeout_ns(const struct tune *tune, enum tune_step step);
struct outcome steps_run(struct tune *tune, const char *const *values);
/* Only the build, even if it is the same as the last. */
struct outcome steps_build(struct tune *tune, const char *const *values);

/* expected.c. Call expected_close() after any result. */
hwpick_status expected_open(struct tune *tune);
void expected_close(struct tune *tune);
/* Before each run. */
hwpick_status expected_clear(struct tune *tune);
/* Of the run that has just ended. A wrong result is HWPICK_ERR_WORKLOAD, and its message reads on
 * from "the command ". */
hwpick_status expected_compare(struct tune *tune);

/* space.c: sets the names, the budget and the tuner. */
hwpick_status space_create_tuner(struct tune *tune);
/* "cost", "time", or "time" and a unit, in any case. */
bool is_cost_column(const char *name);

/* warm.c */
hwpick_status warm_start(struct tune *tune);

/* How a search went, beside what the tuner knows. */
struct tune_summary {
    const char *ending; /* "budget", "time", "exhausted" or "interrupted". */
    size_t resumed;
    int rank_count;
};

/* show.c */
struct config_text {
    char text[1024];
};
struct config_text config_text(const struct hwpick_config *config);
struct config_text cost_text(const struct tune *tune, double cost);
hwpick_status show_result(const struct tune *tune, const struct hwpick_tuning *result,
                          const struct tune_summary *summary);

/* save.c. With no `result`, only checks that saving can work. */
hwpick_status save_winner(const struct tune *tune, const struct hwpick_tuning *result);

#endif
