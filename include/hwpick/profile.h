/* Profiles: the stored measurements, for any number of machines and operations in one file. */
#ifndef HWPICK_PROFILE_H
#define HWPICK_PROFILE_H

#include "explain.h"
#include "policy.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The file that hwpick_open() settled on, which need not exist, or NULL. A relative path is
 * returned as given, and starts from the working folder of that time. Valid as long as the
 * context. */
HWPICK_API const char *hwpick_profile_path(const hwpick_context *context);

/* Adds this machine's measurements from a file (NULL: the context's own) or from text, the newer
 * of two winning, and reroutes every operation. Unlike hwpick_open(), these fail if the profile is
 * missing or this machine's part is damaged, and then change nothing. */
HWPICK_API hwpick_status hwpick_profile_load(hwpick_context *context, const char *path);
HWPICK_API hwpick_status hwpick_profile_load_text(hwpick_context *context, const char *text,
                                                  size_t bytes);

/* Merges what this context has measured, and the trees that it has grown, into a file (NULL: the
 * context's own), one writer at a time, and replaces it atomically. Creates the file and its
 * folders as needed, and drops this machine's releases beyond the latest eight. A file that cannot
 * be read whole is left as it is, but a damaged default cache is moved aside. */
HWPICK_API hwpick_status hwpick_profile_save(hwpick_context *context, const char *path);

/* Adds the files `inputs` to `path`, as a save would, and grows the trees that are missing. The
 * result serves any build, and its bytes do not depend on the inputs' order. If an input, or a
 * `path` that exists, cannot be read whole as a profile, nothing changes. */
HWPICK_API hwpick_status hwpick_profile_merge(const char *path, const char *const *inputs,
                                              size_t input_count);

struct hwpick_profile_point {
    uint64_t sizes[HWPICK_MAX_DIMS];
    double time_ns; /* One steady call: the median of the samples. */
    double spread;  /* Their robust standard deviation, as a share of that. */
    uint64_t samples;
    uint64_t calls; /* If it is live: how many of the program's calls it served, timed or not. */
};

/* One variant's timings under one set of conditions, or its rejection. It may well be stale: an
 * explanation's candidates say which are in use. */
struct hwpick_profile_series {
    const char *variant;
    uint64_t version;
    uint64_t idle_ns;
    const char *const *fact_names; /* The facts that it depends on, and their values then. */
    const char *const *fact_values;
    size_t fact_count;
    uint64_t updated_unix_us;

    const char *rejection; /* Why, if it is a rejection, which has no points. Else NULL. */
    /* Sorted by the last dimension first. */
    const struct hwpick_profile_point *const *points;
    size_t point_count;
    double setup_ns;
    uint64_t budget_ns; /* Of its calibration. 0: it was imported. */
    bool disturbed;     /* The machine was busy. */

    /* Of one that was learnt from the program's own calls, over all runs. Only the two counts of
     * timings are exact. */
    bool live;
    uint64_t summary; /* The same for those that were learnt together, and are used together. */
    uint64_t calls, timed_calls, trials;
    double time_ns;       /* Of the calls that it served. */
    double rules_time_ns; /* What those would have taken by the hint and the rules alone. */
    double trial_loss_ns; /* What its trials took beyond the routes' variants. */
};

/* An operation as it was declared when last measured. */
struct hwpick_profile_entry {
    const char *machine;                   /* The CPU model, as hwpick_profile_machine() has it. */
    const char *app;                       /* NULL: it serves any app that has no entry itself. */
    const struct hwpick_op_params *params; /* Fit for hwpick_op_create(). */
    uint64_t updated_unix_us;
    const struct hwpick_profile_series *const *series;
    size_t series_count;
    /* The live series, which are not among those. A summary's are adjacent, and the newest come
     * first. One may have no points. */
    const struct hwpick_profile_series *const *live;
    size_t live_count;
};

/* One version of a kernel that has a policy table or tuned rows. */
struct hwpick_profile_kernel {
    const char *app; /* NULL: it serves any app. */
    const char *name;
    uint64_t version;
    uint64_t updated_unix_us;
    const struct hwpick_policy_row *const *tuned; /* Its measured rows. */
    size_t tuned_count;
};

struct hwpick_profile_index {
    const struct hwpick_profile_entry *const *entries;
    size_t entry_count;
    const struct hwpick_profile_kernel *const *kernels;
    size_t kernel_count;
};

/* Reads and checks a whole file, and lists its operations, so that a tool can explain a program's
 * routes without the program. Release *out with hwpick_profile_index_destroy(). */
HWPICK_API hwpick_status hwpick_profile_index_create(const struct hwpick_profile_index **out,
                                                     const char *path);
/* The same, but each series' `points` is NULL. Listed, they take about 300 bytes each. */
HWPICK_API hwpick_status hwpick_profile_outline_create(const struct hwpick_profile_index **out,
                                                       const char *path);
HWPICK_API void hwpick_profile_index_destroy(const struct hwpick_profile_index *index);

/* The routes that an entry of `index` gives on its own machine, as far as another can tell: from
 * the newest timings and live summary that fit its declaration, with no overrides. `core` matters
 * only under HWPICK_OP_BY_CORE. Release *out with hwpick_routes_destroy(). */
HWPICK_API hwpick_status hwpick_profile_routes_create(const struct hwpick_profile_index *index,
                                                      const struct hwpick_profile_entry *entry,
                                                      hwpick_core_order core,
                                                      uint64_t expected_calls,
                                                      const struct hwpick_routes **out);

/* What this machine's entries are filed under: its CPU model, by the numbers. Valid as long as the
 * context. */
HWPICK_API const char *hwpick_profile_machine(hwpick_context *context);

#ifdef __cplusplus
}
#endif

#endif
