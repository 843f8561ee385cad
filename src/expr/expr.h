/* The expression language of requirements and rules. docs/expressions.md is its reference. */
#ifndef HWPICK_EXPR_EXPR_H
#define HWPICK_EXPR_EXPR_H

#include "base/dims.h"

/* Truth is a number: 0 or not. Only a condition on a call has reals: see guard.h. */
enum hwpick__type { HWPICK__UNKNOWN, HWPICK__NUMBER, HWPICK__STRING, HWPICK__REAL };

struct hwpick__value {
    enum hwpick__type type;
    int64_t number;
    const char *string; /* Owned by the scope or the expression that gave it. */
};

static inline struct hwpick__value hwpick__unknown(void)
{
    return (struct hwpick__value){HWPICK__UNKNOWN, 0, NULL};
}

static inline struct hwpick__value hwpick__number(int64_t number)
{
    return (struct hwpick__value){HWPICK__NUMBER, number, NULL};
}

/* NULL gives unknown. */
static inline struct hwpick__value hwpick__string(const char *string)
{
    return (struct hwpick__value){string ? HWPICK__STRING : HWPICK__UNKNOWN, 0, string};
}

/* Names and their values. An expression remembers a name by its depth in the chain and its index,
 * so it can be evaluated in any chain of the same shape: another machine's, another size's. */
struct hwpick__scope {
    /* The name at `index` and its type, or NULL past the last. Gathers nothing. */
    const char *(*name)(const void *user, size_t index, enum hwpick__type *type);
    struct hwpick__value (*value)(void *user, size_t index);
    void *user;
    const struct hwpick__scope *outer; /* Searched when this one lacks the name. */
};

/* Looks a name up as an expression would. False if no scope has it. */
bool hwpick__scope_lookup(const struct hwpick__scope *scope, const char *name,
                          struct hwpick__value *value);

struct hwpick__expr;

/* Parses a condition and checks its names and types. The result lives in `arena`. The error
 * message starts with the column. */
hwpick_status hwpick__expr_parse(struct hwpick__arena *arena, const char *text,
                                 const struct hwpick__scope *scope,
                                 const struct hwpick__expr **out);

/* The same for a condition on a call, whose innermost names are `dims`. Those must outlive it. It
 * is evaluated through hwpick__guard_bind(), and not by the functions below. `facts` may be NULL.
 */
hwpick_status hwpick__expr_parse_call(struct hwpick__arena *arena, const char *text,
                                      const struct hwpick__dims *dims,
                                      const struct hwpick__scope *facts,
                                      const struct hwpick__expr **out);

/* `&&` and `||` skip their right side when they can, so facts are gathered only if they matter. */
struct hwpick__value hwpick__expr_eval(const struct hwpick__expr *expr,
                                       const struct hwpick__scope *scope);

/* Unknown does not hold. */
bool hwpick__expr_holds(const struct hwpick__expr *expr, const struct hwpick__scope *scope);

struct hwpick__interval {
    int64_t least, most;
};

/* False only if it cannot hold while each innermost number that the scope leaves unknown stays
 * within its entry of `ranges`. */
bool hwpick__expr_may_hold(const struct hwpick__expr *expr, const struct hwpick__scope *scope,
                           const struct hwpick__interval *ranges);

/* Visits each use of a name, left to right. A depth of 0 is the innermost scope. */
void hwpick__expr_each_name(const struct hwpick__expr *expr,
                            void (*visit)(void *user, const char *name, size_t depth, size_t index),
                            void *user);

#endif
