/* A policy table laid open, for tools that list it or turn it into code. */
#ifndef HWPICK_POLICY_TABLE_H
#define HWPICK_POLICY_TABLE_H

#include "policy.h"

/* What scaling takes for a figure that the descriptor lacks. */
#define HWPICK_ASSUMED_WARP_SIZE 64
#define HWPICK_ASSUMED_SHARED_BYTES 16384

#ifdef __cplusplus
extern "C" {
#endif

typedef enum hwpick_term_kind {
    HWPICK_TERM_UNKNOWN = 0,
    HWPICK_TERM_LITERAL = 1,   /* `number` or `text`. The machine's facts come as their values. */
    HWPICK_TERM_WORKLOAD = 2,  /* `text` is "size", "element_bytes" or "operation". */
    HWPICK_TERM_LIMIT = 3,     /* `number` is a hwpick_limit. */
    HWPICK_TERM_PARAMETER = 4, /* `number` is its index. */
    HWPICK_TERM_OPERATOR = 5   /* `text` is its spelling. "!" and negation have no `right`. */
} hwpick_term_kind;

/* A parsed expression. */
struct hwpick_term {
    hwpick_term_kind kind;
    bool is_text; /* Its value is a string. */
    int64_t number;
    const char *text;
    const struct hwpick_term *left;
    const struct hwpick_term *right;
};

/* A row at its place in the order. A tuned row may have a second place, under its architecture. */
struct hwpick_policy_step {
    hwpick_policy_level level;
    const char *product;  /* At the first two levels. */
    hwpick_vendor vendor; /* At the next two. */
    int64_t arch;
    const struct hwpick_term *when;                  /* NULL: always. */
    const struct hwpick_policy_value *const *values; /* One for each parameter. */
    bool scales;                                     /* It was written for 4-byte elements. */
    const char *measured_on;
    const char *row; /* As in a choice. */
    const char *note;
};

struct hwpick_policy_table {
    const char *name;
    uint64_t version;
    uint64_t flags;                                /* enum hwpick_policy_flags */
    const struct hwpick_policy_step *const *steps; /* In the order of trial. Never empty. */
    size_t step_count;
    size_t value_count;
    const struct hwpick_term *threads; /* Any of these three may be NULL. */
    const struct hwpick_term *shared_bytes;
    const struct hwpick_term *fits;
    size_t scaled_threads; /* The indexes of the two parameters, if any step scales. */
    size_t scaled_items;
    const char *const *notes; /* Tuned rows that were left out, and why. */
    size_t note_count;
};

/* The table as it is now, with its tuned rows. Release *out with hwpick_policy_table_destroy(). */
HWPICK_API hwpick_status hwpick_policy_table_create(hwpick_policy *policy,
                                                    const struct hwpick_policy_table **out);
HWPICK_API void hwpick_policy_table_destroy(const struct hwpick_policy_table *table);

#ifdef __cplusplus
}
#endif

#endif
