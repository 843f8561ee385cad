/* One run of a suite, whichever tool wrote it. */
#ifndef HWPICK_CLI_GATE_RESULT_H
#define HWPICK_CLI_GATE_RESULT_H

#include "base/alloc.h"
#include "common/csv_number.h"
#include "gate/judge.h"
#include "gate/units.h"

#include <jansson.h>

/* Together these keep a result well within 1 GiB. */
enum {
    RESULT_MAX_BYTES = 128 << 20,
    RESULT_MAX_BENCHMARKS = 500000,
    RESULT_MAX_VALUES = 4000000, /* Samples and metrics. */
    RESULT_MAX_NAME_BYTES = 1 << 20,
    RESULT_MAX_ALL_NAME_BYTES = 48 << 20,
    RESULT_MAX_METRICS = 128 /* Of one benchmark. */
};

enum filing { FILING_UNDECIDED, FILING_GPU, FILING_CPU };

/* Where a run was made. Unknown is NULL, 0 for a count and NaN for a sign. */
struct fingerprint {
    const char *gpu;
    size_t gpu_count;
    const char *driver;
    const char *cpu;
    const char *cpu_key; /* Only where hwpick saw the CPU itself. */
    size_t threads;      /* Usable. */
    size_t online_cpus;
    const char *caches; /* Their sizes, from a tool that does not name the CPU. */
    const char *commit;
    /* Signs of a disturbed machine. */
    double load;      /* The one-minute average. */
    double steal;     /* The share of CPU time that the hypervisor took, since boot. */
    double throttled; /* The share of periods in which the control group ran out of quota. */
};

struct series {
    double *values;
    size_t count;
    size_t capacity;
};

/* A further figure that a tool gives for a benchmark. Limits can name it. */
struct metric {
    struct metric *next;
    const char *name;
    struct series series;
    double value; /* The median. NaN if any was not a number. */
};

enum outcome { OUTCOME_MEASURED, OUTCOME_SKIPPED, OUTCOME_FAILED };

struct benchmark {
    const char *name;
    const char *unit;
    bool higher_is_better;
    enum outcome outcome;
    const char *message; /* Why it was skipped or failed. */
    struct summary summary;
    struct metric *metrics;

    /* While it is being read. */
    const char *scope;
    struct series series;
};

struct result {
    const char *path;   /* As messages name it. */
    const char *format; /* "gbench" */
    struct fingerprint fingerprint;
    struct benchmark **benchmarks; /* In the file's order. No two have one name. */
    size_t count;

    /* Of a recorded run. */
    const char *recorded; /* When, in ISO 8601. May be NULL. */
    enum filing filing;
    bool is_reset;

    enum csv_decimal decimal;
    size_t capacity;
    json_t *index;
    size_t value_count, longest_name_bytes, all_name_bytes;
    struct benchmark
        spare; /* Stands in past a limit or out of memory, so readers need not check. */
    struct hwpick__arena arena;
};

/* Detects the format. "-" is standard input. A file with no benchmark is an error. Release `result`
 * after any outcome. */
hwpick_status result_read(struct result *result, const char *path, enum csv_decimal decimal);
void result_release(struct result *result);

size_t result_measured_count(const struct result *result);

/* The rest is for the readers of formats, and copies what it is given. */

/* Finds or adds a benchmark. `scope`, such as a package, may be NULL. It becomes part of the name
 * only where two scopes have that name. */
struct benchmark *result_benchmark(struct result *result, const char *scope,
                                   struct hwpick__span name);
/* A value that is negative or not a number fails the benchmark, and so does a second unit. */
void result_add_sample(struct result *result, struct benchmark *benchmark, double value,
                       const struct unit *unit);
/* For a tool that gives no samples. Several summaries of one benchmark are samples of it. */
void result_add_summary(struct result *result, struct benchmark *benchmark, struct summary summary,
                        const struct unit *unit);
void result_add_metric(struct result *result, struct benchmark *benchmark, struct hwpick__span name,
                       double value);
/* `message` may be NULL. A failure outlasts anything else that is said of the benchmark. */
void result_set_outcome(struct result *result, struct benchmark *benchmark, enum outcome outcome,
                        const char *message);
/* Once it is, nothing more is kept and result_finish() says why, so a reader may stop. */
bool result_is_past_limit(const struct result *result);
/* Trimmed, and cut short where it is longer than a name may be. NULL for an empty text. */
const char *result_text(struct result *result, struct hwpick__span text);
hwpick_status result_finish(struct result *result);

#endif
