/* Expressions and tests as text in the language itself. */
#include "expr/node.h"
#include "expr/test.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

void hwpick__real_literal_write(double real, struct hwpick__buffer *out)
{
    struct hwpick__number_text text = hwpick__real_text(real);
    hwpick__buffer_printf(out, "%s%s", text.text, strpbrk(text.text, ".e") ? "" : ".0");
}

static void write_literal(const struct hwpick__expr *expr, struct hwpick__buffer *out)
{
    if (expr->type == HWPICK__UNKNOWN)
        hwpick__buffer_puts(out, "(1 / 0)");
    else if (expr->type == HWPICK__STRING)
        hwpick__buffer_printf(out, "'%s'", expr->string);
    else if (expr->type == HWPICK__REAL)
        hwpick__real_literal_write(expr->real, out);
    else if (expr->is_large || expr->number >= 0)
        hwpick__buffer_puts(out, hwpick__size_text((uint64_t)expr->number).text);
    else if (expr->number == INT64_MIN)
        hwpick__buffer_printf(out, "(%" PRId64 " - 1)", INT64_MIN + 1);
    else
        hwpick__buffer_printf(out, "%" PRId64, expr->number);
}

void hwpick__expr_write(const struct hwpick__expr *expr, int least, struct hwpick__buffer *out)
{
    if (!expr->left) {
        if (expr->dim)
            hwpick__buffer_puts(out, expr->string);
        else
            write_literal(expr, out);
        return;
    }
    int precedence = hwpick__node_precedence(expr->kind);
    hwpick__buffer_puts(out, precedence < least ? "(" : "");
    if (expr->right) {
        hwpick__expr_write(expr->left, precedence + hwpick__node_compares(expr->kind), out);
        hwpick__buffer_printf(out, " %s ", hwpick__node_spelling(expr->kind));
        hwpick__expr_write(expr->right, precedence + !hwpick__node_joins(expr->kind), out);
    } else {
        hwpick__buffer_puts(out, hwpick__node_spelling(expr->kind));
        hwpick__expr_write(expr->left, precedence, out);
    }
    hwpick__buffer_puts(out, precedence < least ? ")" : "");
}

static void write_truth(const struct hwpick__expr *expr, bool truth, int least,
                        struct hwpick__buffer *out)
{
    struct hwpick__expr opposite = {.kind = HWPICK__NODE_NOT, .left = expr};
    if (hwpick__node_compares(expr->kind)) {
        opposite = *expr;
        opposite.kind = hwpick__node_opposite(expr->kind);
    }
    hwpick__expr_write(truth ? expr : &opposite, least, out);
}

/* A real's limit is often just short of a round one. */
static void write_upper_limit(const struct hwpick_dim *dim, uint64_t high, bool fails,
                              struct hwpick__buffer *out)
{
    if (dim->kind == HWPICK_DIM_SIZE) {
        hwpick__buffer_printf(out, "%s %s %s", dim->name,
                              fails ? ">" : "<=", hwpick__size_text(high).text);
        return;
    }
    if (high >= HWPICK__MOST_REAL) {
        hwpick__buffer_printf(out, "%s %s %s", dim->name, fails ? "!=" : "==", dim->name);
        return;
    }
    double last = hwpick_real_value(high), next = hwpick_real_value(high + 1);
    bool strict = !isfinite(last) || (isfinite(next) && strlen(hwpick__real_text(next).text) <
                                                            strlen(hwpick__real_text(last).text));
    hwpick__buffer_printf(out, "%s %s%s ", dim->name, fails ? ">" : "<",
                          strict == fails ? "=" : "");
    hwpick__real_literal_write(strict ? next : last, out);
}

/* Names those that it is, or those that it is not, whichever are fewer. */
static void write_categories(const struct hwpick_dim *dim, const uint64_t *set, unsigned wording,
                             struct hwpick__buffer *out)
{
    bool member = !(wording & HWPICK__WORD_FAILS);
    size_t count = 0;
    for (size_t i = 0; i < dim->category_count; i++)
        count += hwpick__has_category(set, i) == member;
    if (!count || count == dim->category_count) {
        hwpick__buffer_printf(out, "%s %s %s", dim->name, count ? "==" : "!=", dim->name);
        return;
    }
    bool is = 2 * count <= dim->category_count;
    bool grouped = is && count > 1 && wording & HWPICK__WORD_AS_TERM;
    const char *before = grouped ? "(" : "";
    for (size_t i = 0; i < dim->category_count; i++) {
        if ((hwpick__has_category(set, i) == member) != is)
            continue;
        hwpick__buffer_printf(out, "%s%s %s '%s'", before, dim->name,
                              is ? "==" : "!=", dim->categories[i]);
        before = is ? " || " : " && ";
    }
    hwpick__buffer_puts(out, grouped ? ")" : "");
}

static void write_pair(const struct hwpick__test *test, const struct hwpick__dims *dims,
                       unsigned wording, struct hwpick__buffer *out)
{
    const char *name = dims->dims[test->dim].name, *other = dims->dims[test->other].name;
    const char *sign = wording & HWPICK__WORD_FAILS ? ">" : "<=";
    if (test->kind == HWPICK__TEST_PRODUCT) {
        hwpick__buffer_printf(out, "%s%s * %s %s %s",
                              wording & HWPICK__WORD_LOOSELY ? "" : "1.0 * ", name, other, sign,
                              hwpick__size_text((uint64_t)test->limit).text);
        return;
    }
    hwpick__buffer_printf(out, "%s %s ", name, sign);
    if (test->kind == HWPICK__TEST_RATIO) {
        hwpick__real_literal_write(test->limit, out);
        hwpick__buffer_puts(out, " * ");
    }
    hwpick__buffer_puts(out, other);
}

void hwpick__test_write(const struct hwpick__test *test, const struct hwpick__dims *dims,
                        unsigned wording, struct hwpick__buffer *out)
{
    bool fails = wording & HWPICK__WORD_FAILS;
    switch (test->kind) {
    case HWPICK__TEST_RANGE:
        write_upper_limit(&dims->dims[test->dim], test->high, fails, out);
        break;
    case HWPICK__TEST_LOW_BITS:
    case HWPICK__TEST_REMAINDER:
        hwpick__buffer_printf(out, "%s %% %s %s %" PRIu64, dims->dims[test->dim].name,
                              hwpick__size_text(test->divisor).text,
                              fails ? "!=" : "==", test->remainder);
        break;
    case HWPICK__TEST_AMONG:
        write_categories(&dims->dims[test->dim], test->set, wording, out);
        break;
    case HWPICK__TEST_EXPR:
        write_truth(test->expr, test->truth != fails,
                    wording & HWPICK__WORD_AS_TERM ? hwpick__node_precedence(HWPICK__NODE_AND) : 0,
                    out);
        break;
    default:
        write_pair(test, dims, wording, out);
    }
}
