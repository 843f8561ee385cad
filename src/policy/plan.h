/* A table and its tuned rows, checked and put in the order of trial. */
#ifndef HWPICK_POLICY_PLAN_H
#define HWPICK_POLICY_PLAN_H

#include "policy/device.h"
#include "policy/scope.h"
#include "policy/stored.h"

#include <hwpick/policy_table.h>

/* Bounds the search for a scaled row that fits. */
enum { HWPICK__MAX_SCALED = 65536 };

struct hwpick__step {
    struct hwpick_policy_step shown; /* Less its `when` and `values`. */
    const struct hwpick__expr *when;
    struct hwpick_policy_value *values;
    bool is_tuned;
    size_t sequence;
};

/* Lines of text in an arena. Failure shows there. */
struct hwpick__notes {
    const char **lines;
    size_t count, capacity;
};

void hwpick__notes_add(struct hwpick__notes *notes, struct hwpick__arena *arena, const char *line);

/* Owns all that it points to, but the machine. */
struct hwpick__policy_plan {
    struct hwpick__arena arena;
    struct hwpick__machine *machine;
    struct hwpick_policy_params table;
    struct hwpick__values defaults;
    const struct hwpick__expr *threads, *shared_bytes, *fits;
    size_t scaled_threads, scaled_items;
    struct hwpick__step *steps;
    size_t step_count;
    struct hwpick__notes notes;
};

/* With no defaults in `table`, takes the stored table, or failing that the tuned rows alone. A
 * tuned row that is unfit for the table becomes a note. After any result, release the arena. */
hwpick_status hwpick__plan_build(struct hwpick__policy_plan *plan, struct hwpick__machine *machine,
                                 const struct hwpick__store *store,
                                 const struct hwpick_policy_params *table);

/* Whether a new tuned row would suit `table`, which may have no defaults. */
hwpick_status hwpick__plan_check_tuned(struct hwpick__machine *machine,
                                       const struct hwpick_policy_params *table,
                                       const struct hwpick_policy_row *row);

void hwpick__plan_scope(const struct hwpick__policy_plan *plan, struct hwpick__policy_scope *scope);

#endif
