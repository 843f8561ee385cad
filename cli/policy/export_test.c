/* The usual tests are plain C. The rest go through helpers that follow src/expr/call.c. */
#include "export_test.h"

#include "expr/node.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A product below this cannot have overflowed on the way. */
#define SAFE_REAL 1e300

/* No parameter's name ends as these do. */
const char test_helpers[] =
    "/* A value is unknown ('?'), whole ('w'), a size above INT64_MAX ('l') or real ('r').\n"
    " * An overflow or a division by zero is unknown, and a test that is unknown fails. */\n"
    "struct $value_ {\n"
    "    char kind;\n"
    "    int64_t whole;\n"
    "    uint64_t size;\n"
    "    double real;\n"
    "};\n\n"
    "static inline struct $value_ $whole_(int known, int64_t a)\n{\n"
    "    struct $value_ value = {(char)(known ? 'w' : '?'), a, (uint64_t)a, (double)a};\n"
    "    return value;\n}\n\n"
    "static inline struct $value_ $size_(uint64_t a)\n{\n"
    "    struct $value_ large = {'l', INT64_MAX, a, (double)a};\n"
    "    return a > (uint64_t)INT64_MAX ? large : $whole_(1, (int64_t)a);\n}\n\n"
    "static inline struct $value_ $real_(double a)\n{\n"
    "    struct $value_ value = {(char)(a < 0 || a >= 0 ? 'r' : '?'), 0, 0, a};\n"
    "    return value;\n}\n\n"
    "static inline int $is_(int truth, struct $value_ a)\n{\n"
    "    return a.kind != '?' && (a.real < 0 || a.real > 0) == truth;\n}\n\n"
    "static inline struct $value_ $join_(int settles, struct $value_ a, struct $value_ b)\n{\n"
    "    if ($is_(settles, a) || $is_(settles, b))\n"
    "        return $whole_(1, settles);\n"
    "    return $whole_(a.kind != '?' && b.kind != '?', !settles);\n}\n\n"
    "/* The bits of `orders` stand for below, at and above. */\n"
    "static inline struct $value_ $compare_(int orders, struct $value_ a, struct $value_ b)\n{\n"
    "    int order = (a.whole > b.whole) - (a.whole < b.whole);\n"
    "    if (a.kind == 'r' || b.kind == 'r')\n"
    "        order = (a.real > b.real) - (a.real < b.real);\n"
    "    else if (!order)\n"
    "        order = (a.size > b.size) - (a.size < b.size);\n"
    "    return $whole_(a.kind != '?' && b.kind != '?', (orders >> (order + 1)) & 1);\n}\n\n"
    "static inline struct $value_ $wholes_(char sign, int64_t a, int64_t b)\n{\n"
    "    struct $value_ unknown = $whole_(0, 0);\n"
    "    if (sign == '+')\n"
    "        return (b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b) ? unknown : $whole_(1, a + "
    "b);\n"
    "    if (sign == '-')\n"
    "        return (b < 0 ? a > INT64_MAX + b : a < INT64_MIN + b) ? unknown : $whole_(1, a - "
    "b);\n"
    "    if (sign != '*' && (b == 0 || (a == INT64_MIN && b == -1)))\n"
    "        return unknown;\n"
    "    if (sign != '*')\n"
    "        return $whole_(1, sign == '/' ? a / b : a % b);\n"
    "    if (a > 0 && (b > 0 ? a > INT64_MAX / b : b < INT64_MIN / a))\n"
    "        return unknown;\n"
    "    if (a < 0 && (b > 0 ? a < INT64_MIN / b : b < 0 && a < INT64_MAX / b))\n"
    "        return unknown;\n"
    "    return $whole_(1, a * b);\n}\n\n"
    "static inline struct $value_ $reals_(char sign, double a, double b)\n{\n"
    "    if (sign == '/' && !(b < 0 || b > 0))\n"
    "        return $whole_(0, 0);\n"
    "    a = sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b;\n"
    "    return a >= -DBL_MAX && a <= DBL_MAX ? $real_(a) : $whole_(0, 0);\n}\n\n"
    "static inline struct $value_ $apply_(char sign, struct $value_ a, struct $value_ b)\n{\n"
    "    if (a.kind == '?' || b.kind == '?')\n"
    "        return $whole_(0, 0);\n"
    "    if (a.kind == 'r' || b.kind == 'r')\n"
    "        return $reals_(sign, a.real, b.real);\n"
    "    if (a.kind == 'w' && b.kind == 'w')\n"
    "        return $wholes_(sign, a.whole, b.whole);\n"
    "    if (sign != '%' || a.whole < 0 || b.whole <= 0)\n"
    "        return $whole_(0, 0);\n"
    "    return $size_(a.size % b.size);\n}\n\n";

static const char *truth_text(struct test_writer *writer, const struct hwpick__expr *expr,
                              bool truth, int outer);

static const char *real_text(const struct test_writer *writer, double real)
{
    const char *digits = code_format(writer->code, "%s", hwpick__real_text(real).text);
    return strpbrk(digits, ".e") ? digits : code_format(writer->code, "%s.0", digits);
}

static const char *size_text(const struct test_writer *writer, const struct hwpick__expr *literal)
{
    return code_format(writer->code, "UINT64_C(%" PRIu64 ")", (uint64_t)literal->number);
}

static bool is_size(const struct hwpick__expr *expr)
{
    return expr->dim && expr->type == HWPICK__NUMBER;
}

static bool is_size_literal(const struct hwpick__expr *expr)
{
    return expr->kind == HWPICK__NODE_LITERAL && expr->type == HWPICK__NUMBER &&
           (expr->is_large || expr->number >= 0);
}

/* These give NULL for what they cannot write. */
static const char *plain_size(const struct test_writer *writer, const struct hwpick__expr *expr)
{
    if (is_size(expr))
        return writer->parameters[expr->number];
    if (is_size_literal(expr))
        return size_text(writer, expr);
    if (expr->kind != HWPICK__NODE_REMAINDER || !expr->left || !is_size(expr->left) ||
        !is_size_literal(expr->right) || !expr->right->number)
        return NULL;
    return code_format(writer->code, "%s %% %s", writer->parameters[expr->left->number],
                       size_text(writer, expr->right));
}

/* A product of sizes and constants, and a bound on it. */
static const char *plain_product(const struct test_writer *writer, const struct hwpick__expr *expr,
                                 double *bound)
{
    *bound = 0x1p64;
    if (is_size(expr))
        return code_format(writer->code, "(double)%s", writer->parameters[expr->number]);
    if (expr->kind == HWPICK__NODE_LITERAL && expr->type != HWPICK__UNKNOWN) {
        double real = hwpick__operand_real(hwpick__call_eval(expr, NULL));
        *bound = fmax(fabs(real), 1);
        return real_text(writer, real);
    }
    if (expr->kind != HWPICK__NODE_MULTIPLY || !expr->left || expr->type != HWPICK__REAL ||
        expr->right->left)
        return NULL;
    double right_bound;
    const char *left = plain_product(writer, expr->left, bound);
    const char *right = plain_product(writer, expr->right, &right_bound);
    *bound *= right_bound;
    return left && right && *bound < SAFE_REAL ? code_format(writer->code, "%s * %s", left, right)
                                               : NULL;
}

static const char *plain_real(const struct test_writer *writer, const struct hwpick__expr *expr)
{
    double bound;
    return expr->dim && expr->type == HWPICK__REAL ? writer->parameters[expr->number]
                                                   : plain_product(writer, expr, &bound);
}

/* A compiler warns of a comparison that the type alone settles. */
static bool is_settled(const struct hwpick__expr *bound, enum hwpick__node_kind kind, int side)
{
    uint64_t size = (uint64_t)bound->number;
    return is_size_literal(bound) && (size == 0 || size == UINT64_MAX) &&
           hwpick__order_meets(kind, 0) == hwpick__order_meets(kind, size ? -side : side);
}

static const char *plain_comparison(const struct test_writer *writer,
                                    const struct hwpick__expr *expr, enum hwpick__node_kind kind)
{
    bool is_real = expr->left->type == HWPICK__REAL || expr->right->type == HWPICK__REAL;
    const char *left = (is_real ? plain_real : plain_size)(writer, expr->left);
    const char *right = (is_real ? plain_real : plain_size)(writer, expr->right);
    if (!left || !right || strcmp(left, right) == 0 ||
        (!is_real && (is_settled(expr->right, kind, 1) || is_settled(expr->left, kind, -1))))
        return NULL;
    /* NaN must fail both, and some builds forbid == on reals. */
    if (is_real && kind == HWPICK__NODE_EQ)
        return code_format(writer->code, "(%s <= %s && %s >= %s)", left, right, left, right);
    if (is_real && kind == HWPICK__NODE_NE)
        return code_format(writer->code, "(%s < %s || %s > %s)", left, right, left, right);
    return code_format(writer->code, "%s %s %s", left, hwpick__node_spelling(kind), right);
}

/* Each side of a comparison of strings is a category or a literal. */
static const char *name_on_side(const struct hwpick__expr *side, size_t index)
{
    if (side->dim)
        return index < side->dim->category_count ? side->dim->categories[index] : NULL;
    return index ? NULL : side->string;
}

static size_t find_on_side(const struct hwpick__expr *side, const char *name)
{
    size_t index = 0;
    while (name_on_side(side, index) &&
           !hwpick__span_is_nocase(hwpick__span_of(name), name_on_side(side, index)))
        index++;
    return index;
}

static const char *enclosed_if(const struct test_writer *writer, bool encloses, const char *text)
{
    return encloses ? code_format(writer->code, "(%s)", text) : text;
}

static const char *joined(const struct test_writer *writer, const char *a, const char *joint,
                          const char *b)
{
    return *a && *b ? code_format(writer->code, "%s %s %s", a, joint, b) : *a ? a : b;
}

static const char *side_is(const struct test_writer *writer, const struct hwpick__expr *side,
                           size_t index)
{
    return side->dim ? code_format(writer->code, "%s == %s", writer->parameters[side->number],
                                   writer->categories[side->number][index])
                     : "";
}

static const char *side_is_known(const struct test_writer *writer, const struct hwpick__expr *side)
{
    return side->dim ? code_format(writer->code, "%s < %zu", writer->parameters[side->number],
                                   side->dim->category_count)
                     : "";
}

static const char *names_compared(const struct test_writer *writer, const struct hwpick__expr *expr,
                                  bool wants_same)
{
    const struct hwpick__expr *left = expr->left, *right = expr->right;
    const char *same = "";
    for (size_t i = 0; name_on_side(left, i); i++) {
        size_t j = find_on_side(right, name_on_side(left, i));
        if (!name_on_side(right, j))
            continue;
        const char *both =
            joined(writer, side_is(writer, left, i), "&&", side_is(writer, right, j));
        same = joined(writer, same, "||", enclosed_if(writer, left->dim && right->dim, both));
    }
    if (wants_same)
        return *same ? enclosed_if(writer, left->dim && right->dim, same) : "0";
    const char *known =
        joined(writer, side_is_known(writer, left), "&&", side_is_known(writer, right));
    return code_format(writer->code, "(%s && !(%s))", known, *same ? same : "0");
}

static bool compares_names(const struct hwpick__expr *expr)
{
    return hwpick__node_compares(expr->kind) && expr->left->type == HWPICK__STRING &&
           expr->right->type == HWPICK__STRING;
}

static const char *leaf_value(const struct test_writer *writer, const struct hwpick__expr *expr)
{
    struct code *code = writer->code;
    if (expr->type == HWPICK__REAL)
        return code_format(code, "$real_(%s)", plain_real(writer, expr));
    if (expr->type != HWPICK__NUMBER)
        return "$whole_(0, 0)";
    if (expr->dim || is_size_literal(expr))
        return code_format(code, "$size_(%s)", plain_size(writer, expr));
    /* The least has no literal in C. */
    return code_format(code, "$whole_(1, -INT64_C(%" PRId64 ") - 1)", -(expr->number + 1));
}

static int orders_of(enum hwpick__node_kind kind)
{
    return hwpick__order_meets(kind, -1) | hwpick__order_meets(kind, 0) << 1 |
           hwpick__order_meets(kind, 1) << 2;
}

static const char *value_of(struct test_writer *writer, const struct hwpick__expr *expr)
{
    struct code *code = writer->code;
    writer->needs_helpers = true;
    if (!expr->left)
        return leaf_value(writer, expr);
    if (compares_names(expr)) {
        const char *holds = truth_text(writer, expr, true, 0);
        return code_format(code, "$whole_(%s || %s, %s)", holds, truth_text(writer, expr, false, 0),
                           holds);
    }
    const char *left = value_of(writer, expr->left);
    if (expr->kind == HWPICK__NODE_NOT)
        return code_format(code, "$compare_(%d, %s, $size_(0))", orders_of(HWPICK__NODE_EQ), left);
    if (expr->kind == HWPICK__NODE_NEGATE)
        return code_format(code, "$apply_('-', $size_(0), %s)", left);
    const char *right = value_of(writer, expr->right);
    if (hwpick__node_joins(expr->kind))
        return code_format(code, "$join_(%d, %s, %s)", expr->kind == HWPICK__NODE_OR, left, right);
    if (hwpick__node_compares(expr->kind))
        return code_format(code, "$compare_(%d, %s, %s)", orders_of(expr->kind), left, right);
    return code_format(code, "$apply_('%s', %s, %s)", hwpick__node_spelling(expr->kind), left,
                       right);
}

/* That it is known, and its truth is `truth`. `outer` is the '&' or '|' that it will stand beside,
 * or 0. */
static const char *truth_text(struct test_writer *writer, const struct hwpick__expr *expr,
                              bool truth, int outer)
{
    if (expr->kind == HWPICK__NODE_NOT)
        return truth_text(writer, expr->left, !truth, outer);
    if (hwpick__node_joins(expr->kind)) {
        const char *joint = (expr->kind == HWPICK__NODE_AND) == truth ? "&&" : "||";
        const char *text = joined(writer, truth_text(writer, expr->left, truth, *joint), joint,
                                  truth_text(writer, expr->right, truth, *joint));
        return enclosed_if(writer, outer && outer != *joint, text);
    }
    if (compares_names(expr))
        return names_compared(writer, expr, (expr->kind == HWPICK__NODE_EQ) == truth);
    const char *plain =
        hwpick__node_compares(expr->kind)
            ? plain_comparison(writer, expr, truth ? expr->kind : hwpick__node_opposite(expr->kind))
            : NULL;
    return plain ? plain : code_format(writer->code, "$is_(%d, %s)", truth, value_of(writer, expr));
}

/* Where it can be unknown, failing is not the same as being false. */
static const char *failure_text(struct test_writer *writer, const struct hwpick__expr *expr)
{
    if (hwpick__node_compares(expr->kind) && plain_size(writer, expr->left) &&
        plain_size(writer, expr->right))
        return truth_text(writer, expr, false, 0);
    return code_format(writer->code, "!(%s)", truth_text(writer, expr, true, 0));
}

hwpick_status test_write(struct test_writer *writer, const char *test, bool holds, const char **out)
{
    const struct hwpick__guard *guard;
    hwpick_status status =
        hwpick__guard_create(&writer->code->arena, test, writer->dims, NULL, &guard);
    if (status == HWPICK_OK)
        *out =
            holds ? truth_text(writer, guard->whole, true, 0) : failure_text(writer, guard->whole);
    return status;
}
