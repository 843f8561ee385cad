/* Filling in a condition's facts, and working out whatever then depends on no dimension. */
#include "expr/guard.h"
#include "expr/node.h"

struct hwpick__fact_read {
    const struct hwpick__fact_read *next;
    const struct hwpick__expr *name;
    struct hwpick__value value;
};

struct binder {
    struct hwpick__arena *arena;
    const struct hwpick__scope *facts;
    const struct hwpick__fact_read *read;
    const struct hwpick__expr *names[HWPICK_MAX_DIMS]; /* Of the categories and reals in it. */
};

/* Failure shows in the arena. */
static const struct hwpick__expr *bound_node(struct binder *binder, struct hwpick__expr contents)
{
    static const struct hwpick__expr stand_in = {.kind = HWPICK__NODE_LITERAL};
    struct hwpick__expr *node = hwpick__arena_alloc(binder->arena, 1, sizeof *node);
    if (!node || binder->arena->failed)
        return &stand_in;
    *node = contents;
    if (node->left)
        node->dims = node->left->dims | (node->right ? node->right->dims : 0);
    return node;
}

static const struct hwpick__expr *bound_pair(struct binder *binder, enum hwpick__node_kind kind,
                                             const struct hwpick__expr *left,
                                             const struct hwpick__expr *right)
{
    if (!left || !right)
        return left ? left : right;
    return bound_node(
        binder,
        (struct hwpick__expr){.kind = kind, .type = HWPICK__NUMBER, .left = left, .right = right});
}

static const struct hwpick__expr *bound_literal(struct binder *binder, struct hwpick__operand value)
{
    struct hwpick__expr node = {
        .kind = HWPICK__NODE_LITERAL, .type = value.type, .is_large = value.is_large};
    if (value.type == HWPICK__REAL)
        node.real = value.real;
    else if (value.type == HWPICK__NUMBER)
        node.number = value.number;
    return bound_node(binder, node);
}

static struct hwpick__value read_fact(const struct hwpick__expr *name,
                                      const struct hwpick__scope *facts)
{
    for (size_t depth = 1; depth < name->depth; depth++)
        facts = facts->outer;
    struct hwpick__value value = facts->value(facts->user, (size_t)name->number);
    return value.type == name->type ? value : hwpick__unknown();
}

static const struct hwpick__expr *bind_fact(struct binder *binder, const struct hwpick__expr *name)
{
    struct hwpick__value value = read_fact(name, binder->facts);
    value.string = hwpick__arena_strdup(binder->arena, value.string);
    struct hwpick__fact_read *read = hwpick__arena_alloc(binder->arena, 1, sizeof *read);
    if (read) {
        *read = (struct hwpick__fact_read){binder->read, name, value};
        binder->read = read;
    }
    return bound_node(binder, (struct hwpick__expr){.kind = HWPICK__NODE_LITERAL,
                                                    .type = value.type,
                                                    .number = value.number,
                                                    .string = value.string});
}

bool hwpick__guard_is_current(const struct hwpick__guard *guard, const struct hwpick__scope *facts)
{
    for (const struct hwpick__fact_read *read = guard->facts; read; read = read->next) {
        struct hwpick__value value = read_fact(read->name, facts);
        if (value.type != read->value.type || value.number != read->value.number ||
            hwpick__compare_strings(value.string, read->value.string) != 0)
            return false;
    }
    return true;
}

static bool is_constant(const struct hwpick__expr *expr, bool truth)
{
    return !expr->dims && hwpick__operand_is(hwpick__call_eval(expr, NULL), truth);
}

static bool gives_truth(const struct hwpick__expr *expr)
{
    return expr->kind == HWPICK__NODE_NOT || hwpick__node_joins(expr->kind) ||
           hwpick__node_compares(expr->kind);
}

/* A fact's text need not be a category, and then cannot be written as one. */
static bool is_foreign_text(const struct hwpick__expr *text, const struct hwpick__expr *name)
{
    if (text->type != HWPICK__STRING || text->dim || !name->dim)
        return false;
    for (size_t i = 0; i < name->dim->category_count; i++)
        if (hwpick__span_is_nocase(hwpick__span_of(text->string), name->dim->categories[i]))
            return false;
    return true;
}

static bool is_settled_by(const struct hwpick__expr *join, const struct hwpick__expr *side)
{
    return hwpick__node_joins(join->kind) && is_constant(side, join->kind == HWPICK__NODE_OR);
}

static const struct hwpick__expr *bound_truth(struct binder *binder, bool truth)
{
    return bound_literal(binder, (struct hwpick__operand){.type = HWPICK__NUMBER, .number = truth});
}

/* For an operator whose operands are bound. */
static const struct hwpick__expr *simplify(struct binder *binder, struct hwpick__expr node)
{
    if (!node.left->dims && !(node.right && node.right->dims))
        return bound_literal(binder, hwpick__call_eval(&node, NULL));
    if (!node.right)
        return bound_node(binder, node);
    const struct hwpick__expr *open = node.left->dims ? node.left : node.right;
    const struct hwpick__expr *other = node.left->dims ? node.right : node.left;
    if (is_settled_by(&node, other))
        return bound_truth(binder, node.kind == HWPICK__NODE_OR);
    if (hwpick__node_joins(node.kind))
        return is_constant(other, node.kind == HWPICK__NODE_AND) && gives_truth(open)
                   ? open
                   : bound_node(binder, node);
    if (other->type == HWPICK__UNKNOWN)
        return other;
    if (is_foreign_text(other, open))
        return bound_pair(binder, hwpick__node_opposite(node.kind), open, open);
    return bound_node(binder, node);
}

static const struct hwpick__expr *bind_node(struct binder *binder, const struct hwpick__expr *expr)
{
    if (!expr->left)
        return expr->kind == HWPICK__NODE_NAME && !expr->dim ? bind_fact(binder, expr) : expr;
    struct hwpick__expr node = *expr;
    node.left = bind_node(binder, expr->left);
    /* So that facts which cannot matter are not gathered. */
    if (is_settled_by(expr, node.left))
        return bound_truth(binder, expr->kind == HWPICK__NODE_OR);
    node.right = expr->right ? bind_node(binder, expr->right) : NULL;
    bool is_same = expr->dims && node.left == expr->left && node.right == expr->right;
    bool joins_constant =
        hwpick__node_joins(expr->kind) && expr->right && !(expr->left->dims && expr->right->dims);
    return is_same && !joins_constant ? expr : simplify(binder, node);
}

/* Has the truth `truth` just where `expr` does, with no unknown constant among its terms. Its
 * negation can then speak for all other calls. */
static const struct hwpick__expr *without_unknowns(struct binder *binder,
                                                   const struct hwpick__expr *expr, bool truth)
{
    if (expr->type == HWPICK__UNKNOWN)
        return bound_truth(binder, !truth);
    if (expr->kind != HWPICK__NODE_NOT && !hwpick__node_joins(expr->kind))
        return expr;
    struct hwpick__expr node = *expr;
    node.left = without_unknowns(binder, expr->left, expr->right ? truth : !truth);
    node.right = expr->right ? without_unknowns(binder, expr->right, truth) : NULL;
    return node.left == expr->left && node.right == expr->right ? expr : simplify(binder, node);
}

static void note_fallible_names(struct binder *binder, const struct hwpick__expr *expr)
{
    if (!expr)
        return;
    if (expr->dim && expr->dim->kind != HWPICK_DIM_SIZE)
        binder->names[expr->number] = expr;
    note_fallible_names(binder, expr->left);
    note_fallible_names(binder, expr->right);
}

static bool has_join(const struct hwpick__expr *expr)
{
    return expr &&
           (hwpick__node_joins(expr->kind) || has_join(expr->left) || has_join(expr->right));
}

/* The dimensions that must be known for it to hold. */
static uint32_t required_dims(const struct hwpick__expr *expr)
{
    if (expr->kind == HWPICK__NODE_AND)
        return required_dims(expr->left) | required_dims(expr->right);
    return !(expr->dims & (expr->dims - 1)) || !has_join(expr) ? expr->dims : 0;
}

/* Whether it only compares dimensions with constants. */
static bool is_boxed(const struct hwpick__expr *expr)
{
    if (!expr->left)
        return true;
    if (!hwpick__node_compares(expr->kind))
        return gives_truth(expr) && is_boxed(expr->left) && (!expr->right || is_boxed(expr->right));
    return !expr->left->left && !expr->right->left && !(expr->dims & (expr->dims - 1));
}

/* Joins the outermost terms that are boxed, or those that are not, to `terms`. */
static const struct hwpick__expr *gather_terms(struct binder *binder,
                                               const struct hwpick__expr *terms,
                                               const struct hwpick__expr *expr, bool boxed)
{
    if (is_boxed(expr))
        return boxed ? bound_pair(binder, HWPICK__NODE_AND, terms, expr) : terms;
    if (expr->kind != HWPICK__NODE_AND)
        return boxed ? terms : bound_pair(binder, HWPICK__NODE_AND, terms, expr);
    return bound_pair(
        binder, HWPICK__NODE_AND, terms,
        gather_terms(binder, gather_terms(binder, NULL, expr->left, boxed), expr->right, boxed));
}

/* `x == x` is unknown for a NaN or no category, which `||` could otherwise overrule. NULL if no
 * dimension needs that. */
static const struct hwpick__expr *domain_checks(struct binder *binder,
                                                const struct hwpick__expr *bound)
{
    const struct hwpick__expr *checks = NULL;
    uint32_t required = required_dims(bound);
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++)
        if (binder->names[dim] && !(required >> dim & 1))
            checks = bound_pair(
                binder, HWPICK__NODE_AND, checks,
                bound_pair(binder, HWPICK__NODE_EQ, binder->names[dim], binder->names[dim]));
    return checks;
}

hwpick_status hwpick__guard_bind(struct hwpick__arena *arena, const struct hwpick__expr *expr,
                                 const struct hwpick__scope *facts,
                                 const struct hwpick__guard **out)
{
    struct binder binder = {.arena = arena, .facts = facts};
    note_fallible_names(&binder, expr);
    const struct hwpick__expr *bound = bind_node(&binder, expr);
    const struct hwpick__expr *checks = domain_checks(&binder, bound);
    const struct hwpick__expr *known = without_unknowns(&binder, bound, true);
    const struct hwpick__expr *boxed = gather_terms(&binder, checks, known, true);
    struct hwpick__guard guard = {.whole = bound_pair(&binder, HWPICK__NODE_AND, checks, bound),
                                  .whole_rest = gather_terms(&binder, NULL, known, false),
                                  .facts = binder.read};
    static const struct hwpick__branch end = {.yes = NULL};
    guard.end = &end;
    guard.rest = hwpick__branches_compile(arena, guard.whole_rest, guard.end);
    guard.first = hwpick__branches_compile(arena, boxed, guard.rest);
    struct hwpick__guard *copy = hwpick__arena_alloc(arena, 1, sizeof *copy);
    *out = NULL;
    if (!copy || arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    *copy = guard;
    *out = copy;
    return HWPICK_OK;
}

/* Shifts `dropped` past its terms. */
static const struct hwpick__expr *kept_terms(struct binder *binder, const struct hwpick__expr *expr,
                                             uint64_t *dropped)
{
    if (expr->kind == HWPICK__NODE_AND) {
        const struct hwpick__expr *left = kept_terms(binder, expr->left, dropped);
        return bound_pair(binder, HWPICK__NODE_AND, left, kept_terms(binder, expr->right, dropped));
    }
    bool is_dropped = *dropped & 1;
    *dropped >>= 1;
    return is_dropped || is_constant(expr, true) ? NULL : expr;
}

hwpick_status hwpick__guard_drop_terms(struct hwpick__arena *arena,
                                       const struct hwpick__guard *guard, uint64_t dropped,
                                       const struct hwpick__guard **out)
{
    const struct hwpick__expr *kept =
        kept_terms(&(struct binder){.arena = arena}, guard->whole, &dropped);
    *out = NULL;
    if (arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    return kept ? hwpick__guard_bind(arena, kept, NULL, out) : HWPICK_OK;
}

hwpick_status hwpick__guard_create(struct hwpick__arena *arena, const char *text,
                                   const struct hwpick__dims *dims,
                                   const struct hwpick__scope *facts,
                                   const struct hwpick__guard **out)
{
    const struct hwpick__expr *expr;
    *out = NULL;
    hwpick_status status = hwpick__expr_parse_call(arena, text, dims, facts, &expr);
    return status == HWPICK_OK ? hwpick__guard_bind(arena, expr, facts, out) : status;
}
