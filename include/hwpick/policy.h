/* Policy tables: a kernel's parameters, chosen by the device and the workload. Choosing locks and
 * allocates, so do it when the kernel is built or planned, not for each launch. */
#ifndef HWPICK_POLICY_H
#define HWPICK_POLICY_H

#include "capability.h"

#define HWPICK_MAX_PARAMETERS 256
#define HWPICK_MAX_POLICY_ROWS 4096

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hwpick_policy hwpick_policy;
struct hwpick_gpu;

/* Rows are tried in this order. Within a level, those with a `when` come first, and then the one
 * written first or tuned last. */
typedef enum hwpick_policy_level {
    HWPICK_LEVEL_MEASURED = 0, /* Tuned on this product: see hwpick_policy_record(). */
    HWPICK_LEVEL_PRODUCT = 1,
    /* The newest of the vendor's line that is not newer than the device. A row tuned on another
     * product counts as one for that product's architecture, after those written for it. */
    HWPICK_LEVEL_ARCHITECTURE = 2,
    HWPICK_LEVEL_VENDOR = 3,
    HWPICK_LEVEL_DEFAULT = 4,
    HWPICK_LEVEL_NONE = 5 /* Only under HWPICK_QUERY_ALLOW_NONE. */
} hwpick_policy_level;

/* "measured", "product", "architecture", "vendor", "default" or "none". */
HWPICK_API const char *hwpick_policy_level_name(hwpick_policy_level level);

/* Give `product`, or `vendor` with or without `arch`, or none of them for any device. */
struct hwpick_policy_row {
    /* A target ("h100") or any spelling of a GPU's name. For a CPU kernel, an id from
     * hwpick_profile_machine(). */
    const char *product;
    const char *vendor; /* As hwpick_vendor_name() has it. */
    uint64_t arch;      /* As the descriptor's version: 80 for sm_80, 910 for gfx90a. */
    /* A condition on `size`, `element_bytes`, `operation` and the descriptor's figures, such as
     * `gpu.l2_bytes`. A CPU kernel has the machine's facts in place of those. */
    const char *when;
    const char *values;      /* "threads=512, items=16". Those left out keep their defaults. */
    const char *measured_on; /* The product that they were timed on. NULL: they are a guess. */
    const char *note;        /* Shown in explanations. */
};

enum hwpick_policy_flags {
    /* The kernel runs on the CPU, so its product is this machine's CPU model. */
    HWPICK_POLICY_CPU = 1 << 0,
    /* The kernel asks for more shared memory when it needs it: the opt-in limit applies. */
    HWPICK_POLICY_SHARED_OPTIN = 1 << 1
};

struct hwpick_policy_params {
    size_t struct_size; /* Filled in by HWPICK_POLICY. */
    const char *name;   /* The kernel's. UTF-8 with no control characters. */
    uint64_t version;   /* Change it when the kernel changes: what was tuned goes stale. */
    uint64_t flags;     /* enum hwpick_policy_flags */

    /* Names every parameter, and is the last row: "threads=256, items=8, algorithm=tree". One whose
     * default is a whole number takes only those, and the rest take text, in quotes if need be.
     * NULL: the whole table comes from the profile, at `version` or if that is 0 at its newest. */
    const char *defaults;
    const struct hwpick_policy_row *rows;
    size_t row_count;
    size_t row_size; /* sizeof *rows */

    /* Expressions over the parameters and all that a `when` may name. A row is passed over unless
     * its threads are whole warps and both figures are within the device's limits. */
    const char *threads;      /* In a block: "block_x * block_y". */
    const char *shared_bytes; /* For a block: "threads * element_bytes". */
    const char *fits;         /* Any further condition: "items % vector == 0". */

    /* The parameters for threads in a block and items in a thread: "threads, items". A row whose
     * `when` does not name element_bytes is then taken as written for 4-byte elements, and scaled
     * to others so that it fits. `threads` defaults to the first, and `shared_bytes` to their
     * product times element_bytes. */
    const char *scaled;
};

#define HWPICK_ROWS(array)                                                                         \
    .rows = (array), .row_count = sizeof(array) / sizeof *(array), .row_size = sizeof *(array)
/* C only, as are the two like it below: C++ uses a plain initialiser. */
#define HWPICK_POLICY(...)                                                                         \
    (&(struct hwpick_policy_params){.struct_size = sizeof(struct hwpick_policy_params),            \
                                    __VA_ARGS__})

/* Checks and copies `params`. The first call on a context reads the profile's policies. From now
 * on hwpick_profile_save() stores the table too, which is how `hwpick policy` learns of it.
 * HWPICK_ERR_NOT_FOUND if there are no defaults and the profile has nothing for the kernel. */
HWPICK_API hwpick_status hwpick_policy_create(hwpick_context *context, hwpick_policy **out,
                                              const struct hwpick_policy_params *params);

/* Optional: hwpick_close() does it too. */
HWPICK_API void hwpick_policy_destroy(hwpick_policy *policy);

enum hwpick_query_flags {
    /* If no row fits, succeed with HWPICK_LEVEL_NONE, no values, and the reasons. */
    HWPICK_QUERY_ALLOW_NONE = 1 << 0
};

struct hwpick_policy_query {
    size_t struct_size; /* Filled in by HWPICK_QUERY. */
    /* A device from hwpick_gpu_list(), or else one by name as in a row. With neither, the GPU in
     * use; with none in use, only rows for any device apply. A CPU kernel takes neither. */
    const struct hwpick_gpu *gpu;
    const char *device;
    const struct hwpick_capability *capability; /* Replaces that device's descriptor. */

    uint64_t size;          /* In whatever unit the rows use. */
    uint64_t element_bytes; /* 0: 4. */
    const char *operation;  /* "sum", "max". NULL: "". */
    uint64_t flags;         /* enum hwpick_query_flags */
};

#define HWPICK_QUERY(...)                                                                          \
    (&(struct hwpick_policy_query){.struct_size = sizeof(struct hwpick_policy_query), __VA_ARGS__})

struct hwpick_policy_value {
    const char *name;
    const char *text; /* Of a number too, in decimal. */
    int64_t number;   /* 0 for text. */
    bool is_text;
};

struct hwpick_policy_choice {
    const struct hwpick_policy_value *const *values; /* In the order of the defaults. */
    size_t value_count;
    hwpick_policy_level level;
    bool measured;           /* These very values were timed on this product. */
    bool scaled;             /* They are not the row's own, but scaled to the element size. */
    const char *measured_on; /* The product that the row was timed on, or NULL. */
    const char *row;         /* Which row: "nvidia >= 80 when size >= 1Mi". */
    int64_t threads;         /* As the table works them out, or HWPICK_UNKNOWN. */
    int64_t shared_bytes;

    const char *product; /* What the device's tuned rows are filed under. NULL: there is none. */
    const struct hwpick_capability *capability;
    /* The rows passed over and why, limits that could not be checked, stale tunings. */
    const char *const *notes;
    size_t note_count;
    const char *text; /* All of the above, as lines for a person. */
};

/* HWPICK_ERR_UNAVAILABLE if no row fits. `query` may be NULL. Release *out, which may outlive the
 * context, with hwpick_policy_choice_destroy(). */
HWPICK_API hwpick_status hwpick_policy_select(hwpick_policy *policy,
                                              const struct hwpick_policy_choice **out,
                                              const struct hwpick_policy_query *query);
HWPICK_API void hwpick_policy_choice_destroy(const struct hwpick_policy_choice *choice);

/* HWPICK_UNKNOWN if there is no such parameter, or it is text. */
HWPICK_API int64_t hwpick_policy_number(const struct hwpick_policy_choice *choice,
                                        const char *name);
/* NULL if there is no such parameter. */
HWPICK_API const char *hwpick_policy_text(const struct hwpick_policy_choice *choice,
                                          const char *name);

/* The winner of a tuning. The kernel need not have a table. */
struct hwpick_policy_winner {
    size_t struct_size; /* Filled in by HWPICK_WINNER. */
    const char *kernel;
    uint64_t version; /* 0: that of the kernel's newest table, if the context knows one. */
    /* Where it ran, as in a query, or "cpu". With neither: the CPU for a CPU kernel, else the GPU
     * in use. With none in use, a kernel that has no table counts as a CPU kernel. */
    const struct hwpick_gpu *gpu;
    const char *device;
    const char *when; /* The workloads that it serves, as in a row. NULL: all. */

    const char *const *names; /* Letters, digits and '_'. */
    const char *const *values;
    size_t count;
    const char *note; /* "0.82 ms, the best of 50" */
    uint64_t flags;   /* enum hwpick_winner_flags */
};

enum hwpick_winner_flags {
    /* Keep nothing. Lets a tuner find a misspelt name or a missing device before it starts. */
    HWPICK_WINNER_CHECK_ONLY = 1 << 0
};

#define HWPICK_WINNER(...)                                                                         \
    (&(struct hwpick_policy_winner){.struct_size = sizeof(struct hwpick_policy_winner),            \
                                    __VA_ARGS__})

/* Adds a measured row, in place of any for the same product and `when`. It serves at once, and
 * hwpick_profile_save() stores it for every host that has the product. If the context knows the
 * kernel's table, the names and values are checked against it. */
HWPICK_API hwpick_status hwpick_policy_record(hwpick_context *context,
                                              const struct hwpick_policy_winner *winner);

#ifdef __cplusplus
}
#endif

#endif
