/* The parsed form of an expression, shared by the files of this folder. */
#ifndef HWPICK_EXPR_NODE_H
#define HWPICK_EXPR_NODE_H

#include "expr/guard.h"

enum hwpick__node_kind {
    HWPICK__NODE_LITERAL,
    HWPICK__NODE_NAME,
    HWPICK__NODE_NOT,
    HWPICK__NODE_NEGATE,
    HWPICK__NODE_OR,
    HWPICK__NODE_AND,
    HWPICK__NODE_EQ,
    HWPICK__NODE_NE,
    HWPICK__NODE_LT,
    HWPICK__NODE_LE,
    HWPICK__NODE_GT,
    HWPICK__NODE_GE,
    HWPICK__NODE_ADD,
    HWPICK__NODE_SUBTRACT,
    HWPICK__NODE_MULTIPLY,
    HWPICK__NODE_DIVIDE,
    HWPICK__NODE_REMAINDER
};

struct hwpick__expr {
    enum hwpick__node_kind kind;
    enum hwpick__type type;
    uint16_t column;
    uint16_t height; /* Limited, because evaluation recurses on the host's stack. */
    uint16_t depth;  /* Of a name's scope. */
    bool is_large;   /* Its `number` is to be read as unsigned. */
    uint32_t dims;   /* Bit i: it names dimension i. */
    union {
        int64_t number; /* A literal, or a name's index. */
        double real;
    };
    const struct hwpick_dim *dim; /* What a name stands for, unless it is a fact. */
    const char *string;           /* A literal, or a name. */
    const struct hwpick__expr *left;
    const struct hwpick__expr *right;
};

static inline bool hwpick__node_compares(enum hwpick__node_kind kind)
{
    return kind >= HWPICK__NODE_EQ && kind <= HWPICK__NODE_GE;
}

static inline bool hwpick__node_is_inner_name(const struct hwpick__expr *expr)
{
    return expr->kind == HWPICK__NODE_NAME && expr->depth == 0;
}

static inline bool hwpick__node_joins(enum hwpick__node_kind kind)
{
    return kind == HWPICK__NODE_AND || kind == HWPICK__NODE_OR;
}

/* Of an operator: "<=". */
const char *hwpick__node_spelling(enum hwpick__node_kind kind);
/* Higher binds tighter. */
int hwpick__node_precedence(enum hwpick__node_kind kind);

/* A comparison or arithmetic. Overflow and division by zero give unknown. */
struct hwpick__value hwpick__node_apply(enum hwpick__node_kind kind, int64_t a, int64_t b);

/* The rest is for conditions on a call that name no fact. */

/* Small enough to be returned in registers, since picks evaluate. */
struct hwpick__operand {
    enum hwpick__type type;
    bool is_large; /* A size above INT64_MAX. */
    union {
        int64_t number;
        double real;
        const char *string;
    };
};

struct hwpick__operand hwpick__call_eval(const struct hwpick__expr *expr, const uint64_t *call);
/* Whether it is known, and its truth is `truth`. */
bool hwpick__operand_is(struct hwpick__operand operand, bool truth);
bool hwpick__call_is(const struct hwpick__expr *expr, const uint64_t *call, bool truth);
/* Below, at or above 0 as `a` is to `b`, which are both known numbers or reals. */
int hwpick__operand_order(struct hwpick__operand a, struct hwpick__operand b);
double hwpick__operand_real(struct hwpick__operand operand);
struct hwpick__operand hwpick__dim_operand(const struct hwpick_dim *dim, uint64_t value);
/* Whether a comparison holds between two operands in that order. */
bool hwpick__order_meets(enum hwpick__node_kind kind, int order);
/* The comparison that holds just where this one is false. */
enum hwpick__node_kind hwpick__node_opposite(enum hwpick__node_kind kind);

/* Branches that lead to `then` where it holds, as NULL does, and else to NULL. Failure shows in the
 * arena. */
const struct hwpick__branch *hwpick__branches_compile(struct hwpick__arena *arena,
                                                      const struct hwpick__expr *expr,
                                                      const struct hwpick__branch *then);

/* Appends text that parses to the same meaning, in parentheses if it binds less than `least`. */
void hwpick__expr_write(const struct hwpick__expr *expr, int least, struct hwpick__buffer *out);
/* Appends a finite real so that it is not read as a whole number. */
void hwpick__real_literal_write(double real, struct hwpick__buffer *out);

#endif
