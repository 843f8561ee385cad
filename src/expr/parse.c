#include "base/saved.h"
#include "base/text.h"
#include "expr/node.h"

#include <string.h>

enum { MAX_EXPR_BYTES = 8192, MAX_EXPR_HEIGHT = 128 };

struct expr_parser {
    struct hwpick__arena *arena;
    const struct hwpick__scope *scope;
    const struct hwpick__dims *dims; /* NULL unless it is a condition on a call. */
    const char *text;
    const char *at;
    unsigned nesting;
};

/* Longer spellings come before their prefixes. */
static const struct binary_operator {
    char spelling[4];
    enum hwpick__node_kind kind;
    int precedence;
} binary_operators[] = {
    {"||", HWPICK__NODE_OR, 1},       {"&&", HWPICK__NODE_AND, 2},
    {"==", HWPICK__NODE_EQ, 3},       {"!=", HWPICK__NODE_NE, 3},
    {"<=", HWPICK__NODE_LE, 4},       {">=", HWPICK__NODE_GE, 4},
    {"<", HWPICK__NODE_LT, 4},        {">", HWPICK__NODE_GT, 4},
    {"+", HWPICK__NODE_ADD, 5},       {"-", HWPICK__NODE_SUBTRACT, 5},
    {"*", HWPICK__NODE_MULTIPLY, 6},  {"/", HWPICK__NODE_DIVIDE, 6},
    {"%", HWPICK__NODE_REMAINDER, 6},
};

static const struct binary_operator *operator_of(enum hwpick__node_kind kind)
{
    static const struct binary_operator unary[] = {{"!", HWPICK__NODE_NOT, 7},
                                                   {"-", HWPICK__NODE_NEGATE, 7}};
    for (size_t i = 0; i < HWPICK__COUNT(binary_operators); i++)
        if (binary_operators[i].kind == kind)
            return &binary_operators[i];
    return &unary[kind == HWPICK__NODE_NEGATE];
}

const char *hwpick__node_spelling(enum hwpick__node_kind kind)
{
    return operator_of(kind)->spelling;
}

int hwpick__node_precedence(enum hwpick__node_kind kind)
{
    return operator_of(kind)->precedence;
}

static struct hwpick__expr *parse_binary(struct expr_parser *parser, int least_precedence);

static void skip_spaces(struct expr_parser *parser)
{
    while (hwpick__is_space(*parser->at))
        parser->at++;
}

static uint16_t current_column(const struct expr_parser *parser)
{
    return (uint16_t)(parser->at - parser->text + 1);
}

static struct hwpick__expr *syntax_error(unsigned column, const char *cause)
{
    hwpick__set_error("column %u: %s", column, cause);
    return NULL;
}

static struct hwpick__expr *unexpected(const struct expr_parser *parser, const char *expected)
{
    char c = *parser->at;
    if (!c)
        hwpick__set_error("column %u: expected %s, but the expression ends", current_column(parser),
                          expected);
    else if (c == '=')
        hwpick__set_error("column %u: expected %s, not '=' (the operator is '==')",
                          current_column(parser), expected);
    else if (strchr("&|^~", c) && parser->at[1] != c)
        hwpick__set_error("column %u: expected %s, not '%c' (there are no bit operators: n %% 16 "
                          "== 0 tests for a multiple, 4096 %% n == 0 for a power of two up to "
                          "4096, and && and || join conditions)",
                          current_column(parser), expected, c);
    else
        hwpick__set_error("column %u: expected %s, not '%.20s'%s", current_column(parser), expected,
                          parser->at, hwpick__saved_hint(hwpick__span_of(parser->at), 1));
    return NULL;
}

static struct hwpick__expr *node_create(struct expr_parser *parser, struct hwpick__expr contents)
{
    unsigned left = contents.left ? contents.left->height : 0;
    unsigned right = contents.right ? contents.right->height : 0;
    contents.height = (uint16_t)((left > right ? left : right) + 1);
    contents.dims |= (left ? contents.left->dims : 0) | (right ? contents.right->dims : 0);
    if (contents.height > MAX_EXPR_HEIGHT)
        return syntax_error(contents.column,
                            "the expression has too many operators in a row: the limit is 128");
    struct hwpick__expr *node = hwpick__arena_alloc(parser->arena, 1, sizeof *node);
    if (node)
        *node = contents;
    return node;
}

static struct hwpick__expr *literal_create(struct expr_parser *parser, uint16_t column,
                                           struct hwpick__value value)
{
    return node_create(parser, (struct hwpick__expr){.kind = HWPICK__NODE_LITERAL,
                                                     .type = value.type,
                                                     .column = column,
                                                     .number = value.number,
                                                     .string = value.string});
}

static struct hwpick__span take_word(struct expr_parser *parser)
{
    const char *start = parser->at;
    while (hwpick__is_alphanumeric(*parser->at) || *parser->at == '_' || *parser->at == '.')
        parser->at++;
    return (struct hwpick__span){start, (size_t)(parser->at - start)};
}

/* `word` has been taken, and stops at the sign of an exponent if there is one. */
static struct hwpick__expr *parse_real_literal(struct expr_parser *parser, uint16_t column,
                                               struct hwpick__span word)
{
    if (hwpick__lower(parser->at[-1]) == 'e' && (*parser->at == '-' || *parser->at == '+')) {
        parser->at++;
        word.len += 1 + take_word(parser).len;
    }
    struct hwpick__expr node = {
        .kind = HWPICK__NODE_LITERAL, .type = HWPICK__REAL, .column = column};
    if (hwpick__parse_real(word, &node.real))
        return node_create(parser, node);
    hwpick__set_error("column %u: '%.*s' is not a finite number", column, HWPICK__SHOW(word));
    return NULL;
}

/* With a point or an exponent, and no suffix. */
static bool looks_real(struct hwpick__span word)
{
    size_t plain = strspn(word.at, "0123456789.");
    return plain < word.len ? hwpick__lower(word.at[plain]) == 'e'
                            : hwpick__leading_digits(word) < word.len;
}

static struct hwpick__expr *parse_number(struct expr_parser *parser)
{
    uint16_t column = current_column(parser);
    struct hwpick__span word = take_word(parser);
    if (parser->dims && looks_real(word))
        return parse_real_literal(parser, column, word);
    bool hex = word.len > 2 && word.at[0] == '0' && word.at[1] == 'x';
    uint64_t number;
    if (!(hex ? hwpick__parse_hex(word, &number) : hwpick__parse_size(word, &number)) ||
        (number > INT64_MAX && !parser->dims)) {
        hwpick__set_error("column %u: '%.*s' is not a whole number below 2^%d (the suffixes are "
                          "Ki, Mi, Gi, Ti, k, M, G and T)",
                          column, HWPICK__SHOW(word), parser->dims ? 64 : 63);
        return NULL;
    }
    struct hwpick__expr *node = literal_create(parser, column, hwpick__number((int64_t)number));
    if (node)
        node->is_large = number > INT64_MAX;
    return node;
}

static struct hwpick__expr *parse_string(struct expr_parser *parser)
{
    uint16_t column = current_column(parser);
    const char *start = parser->at + 1;
    const char *end = strchr(start, *parser->at);
    if (!end)
        return syntax_error(column, "the string has no closing quote");
    parser->at = end + 1;
    const char *string = hwpick__arena_strndup(parser->arena, start, (size_t)(end - start));
    return string ? literal_create(parser, column, hwpick__string(string)) : NULL;
}

static struct hwpick__expr *unknown_name(const struct expr_parser *parser, unsigned column,
                                         struct hwpick__span word)
{
    for (size_t i = 0; parser->dims && i < parser->dims->count; i++) {
        const struct hwpick_dim *dim = &parser->dims->dims[i];
        for (size_t j = 0; j < dim->category_count; j++) {
            if (!hwpick__span_is_nocase(word, dim->categories[j]))
                continue;
            hwpick__set_error(
                "column %u: unknown name '%.*s'; a category needs quotes, as in %s == '%s'", column,
                HWPICK__SHOW(word), dim->name, dim->categories[j]);
            return NULL;
        }
    }
    struct hwpick__nearest nearest = {.typed = word};
    for (const struct hwpick__scope *scope = parser->scope; scope; scope = scope->outer) {
        enum hwpick__type type;
        const char *name;
        for (size_t i = 0; (name = scope->name(scope->user, i, &type)); i++)
            hwpick__nearest_offer(&nearest, name);
    }
    if (nearest.name)
        hwpick__set_error("column %u: unknown name '%.*s'; did you mean '%s'?", column,
                          HWPICK__SHOW(word), nearest.name);
    else
        hwpick__set_error("column %u: unknown name '%.*s'", column, HWPICK__SHOW(word));
    return NULL;
}

/* Fills in a name node's type, depth, index and spelling. Returns the scope that has it. */
static const struct hwpick__scope *resolve(const struct hwpick__scope *scope,
                                           struct hwpick__span word, struct hwpick__expr *node)
{
    for (; scope; scope = scope->outer, node->depth++) {
        for (size_t i = 0; (node->string = scope->name(scope->user, i, &node->type)); i++) {
            node->number = (int64_t)i;
            if (hwpick__span_is(word, node->string))
                return scope;
        }
    }
    return NULL;
}

bool hwpick__scope_lookup(const struct hwpick__scope *scope, const char *name,
                          struct hwpick__value *value)
{
    struct hwpick__expr node = {0};
    scope = resolve(scope, hwpick__span_of(name), &node);
    *value = scope ? scope->value(scope->user, (size_t)node.number) : hwpick__unknown();
    return scope != NULL;
}

static struct hwpick__expr *parse_name(struct expr_parser *parser)
{
    struct hwpick__expr node = {.kind = HWPICK__NODE_NAME, .column = current_column(parser)};
    struct hwpick__span word = take_word(parser);
    if (hwpick__span_is(word, "true") || hwpick__span_is(word, "false"))
        return literal_create(parser, node.column, hwpick__number(word.at[0] == 't'));
    if (!resolve(parser->scope, word, &node))
        return unknown_name(parser, node.column, word);
    if (parser->dims && node.depth == 0) {
        node.dim = &parser->dims->dims[node.number];
        node.dims = UINT32_C(1) << node.number;
    }
    /* The expression may outlive the scope that it was checked in. */
    node.string = hwpick__arena_strdup(parser->arena, node.string);
    return node.string ? node_create(parser, node) : NULL;
}

static struct hwpick__expr *parse_group(struct expr_parser *parser)
{
    parser->at++;
    struct hwpick__expr *inner = parse_binary(parser, 1);
    if (!inner)
        return NULL;
    if (*parser->at != ')')
        return unexpected(parser, "an operator or ')'");
    parser->at++;
    return inner;
}

static struct hwpick__expr *parse_operand(struct expr_parser *parser);

static struct hwpick__expr *parse_unary(struct expr_parser *parser)
{
    struct hwpick__expr node = {.kind = *parser->at == '!' ? HWPICK__NODE_NOT : HWPICK__NODE_NEGATE,
                                .type = HWPICK__NUMBER,
                                .column = current_column(parser)};
    parser->at++;
    node.left = parse_operand(parser);
    if (!node.left)
        return NULL;
    if (node.left->type == HWPICK__STRING)
        return syntax_error(node.column, "this operator does not apply to a string");
    if (node.kind == HWPICK__NODE_NEGATE)
        node.type = node.left->type;
    return node_create(parser, node);
}

static struct hwpick__expr *parse_operand(struct expr_parser *parser)
{
    skip_spaces(parser);
    char c = *parser->at;
    if (hwpick__is_digit(c) || (c == '.' && parser->dims && hwpick__is_digit(parser->at[1])))
        return parse_number(parser);
    if (hwpick__is_letter(c) || c == '_')
        return parse_name(parser);
    if (c == '"' || c == '\'')
        return parse_string(parser);
    if (c != '(' && c != '!' && c != '-')
        return unexpected(parser, "a name, number or string");
    if (++parser->nesting > MAX_EXPR_HEIGHT)
        return syntax_error(current_column(parser),
                            "the expression is nested too deeply: the limit is 128 operators");
    struct hwpick__expr *node = c == '(' ? parse_group(parser) : parse_unary(parser);
    parser->nesting--;
    return node;
}

static const struct binary_operator *peek_operator(struct expr_parser *parser)
{
    skip_spaces(parser);
    for (size_t i = 0; i < HWPICK__COUNT(binary_operators); i++) {
        const char *spelling = binary_operators[i].spelling;
        if (strncmp(parser->at, spelling, strlen(spelling)) == 0)
            return &binary_operators[i];
    }
    return NULL;
}

/* Of two strings that are compared. */
static bool is_category_of(const struct hwpick__expr *literal, const struct hwpick__expr *name)
{
    uint64_t index;
    if (!name->dim || literal->kind != HWPICK__NODE_LITERAL ||
        hwpick__dim_parse(name->dim, hwpick__span_of(literal->string), &index) == HWPICK_OK)
        return true;
    syntax_error(literal->column, hwpick_last_error());
    return false;
}

/* `string` is one side of the node. */
static struct hwpick__expr *misused_string(const struct hwpick__expr *node,
                                           const struct hwpick__expr *string)
{
    if (string->dim)
        hwpick__set_error("column %u: %s is a category, so compare it by name, as in %s == '%s'",
                          node->column, string->string, string->string, string->dim->categories[0]);
    else if (node->kind == HWPICK__NODE_EQ || node->kind == HWPICK__NODE_NE)
        syntax_error(node->column, "a string is compared with a number");
    else
        syntax_error(node->column, "strings can only be compared with == and !=");
    return NULL;
}

static struct hwpick__expr *binary_create(struct expr_parser *parser, struct hwpick__expr node)
{
    const struct hwpick__expr *left = node.left, *right = node.right;
    if (left->type == HWPICK__STRING || right->type == HWPICK__STRING) {
        if (left->type != right->type ||
            (node.kind != HWPICK__NODE_EQ && node.kind != HWPICK__NODE_NE))
            return misused_string(&node, left->type == HWPICK__STRING ? left : right);
        if (!is_category_of(left, right) || !is_category_of(right, left))
            return NULL;
    }
    if (node.kind >= HWPICK__NODE_ADD &&
        (left->type == HWPICK__REAL || right->type == HWPICK__REAL))
        node.type = HWPICK__REAL;
    if (node.kind == HWPICK__NODE_REMAINDER && node.type == HWPICK__REAL)
        return syntax_error(node.column, "% applies to whole numbers, not to reals");
    return node_create(parser, node);
}

static struct hwpick__expr *parse_binary(struct expr_parser *parser, int least_precedence)
{
    struct hwpick__expr *left = parse_operand(parser);
    const struct binary_operator *last = NULL;
    const struct binary_operator *next;
    while (left && (next = peek_operator(parser)) && next->precedence >= least_precedence) {
        struct hwpick__expr node = {
            .kind = next->kind, .type = HWPICK__NUMBER, .column = current_column(parser)};
        if (hwpick__node_compares(next->kind) && !next->spelling[1] &&
            parser->at[1] == parser->at[0])
            return syntax_error(node.column, "there are no shifts: write 1Mi for 1 << 20, n * 8 "
                                             "for n << 3 and n / 8 for n >> 3");
        /* C would accept "1 < n < 9", and find it always true. */
        if (last && last->precedence == next->precedence && hwpick__node_compares(next->kind))
            return syntax_error(node.column, "comparisons do not chain; join them with &&");
        last = next;
        parser->at += strlen(next->spelling);
        node.left = left;
        node.right = parse_binary(parser, next->precedence + 1);
        if (!node.right)
            return NULL;
        left = binary_create(parser, node);
    }
    return left;
}

static hwpick_status parse_condition(struct expr_parser parser, const struct hwpick__expr **out)
{
    *out = NULL;
    if (strlen(parser.text) > MAX_EXPR_BYTES)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "column %d: the expression is too long: the limit is %d bytes",
                            MAX_EXPR_BYTES, MAX_EXPR_BYTES);
    const struct hwpick__expr *root = parse_binary(&parser, 1);
    if (root && *parser.at)
        root = unexpected(&parser, "an operator");
    if (root && root->type == HWPICK__STRING)
        root = root->dim
                   ? misused_string(root, root)
                   : syntax_error(root->column, "a string is not a condition; compare it with ==");
    if (!root)
        return parser.arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_ERR_INVALID;
    *out = root;
    return HWPICK_OK;
}

hwpick_status hwpick__expr_parse(struct hwpick__arena *arena, const char *text,
                                 const struct hwpick__scope *scope, const struct hwpick__expr **out)
{
    return parse_condition((struct expr_parser){arena, scope, NULL, text, text, 0}, out);
}

static const char *dimension_name(const void *user, size_t index, enum hwpick__type *type)
{
    static const enum hwpick__type types[] = {[HWPICK_DIM_SIZE] = HWPICK__NUMBER,
                                              [HWPICK_DIM_CATEGORY] = HWPICK__STRING,
                                              [HWPICK_DIM_REAL] = HWPICK__REAL};
    const struct hwpick__dims *dims = user;
    if (index >= dims->count)
        return NULL;
    *type = types[dims->dims[index].kind];
    return dims->dims[index].name;
}

hwpick_status hwpick__expr_parse_call(struct hwpick__arena *arena, const char *text,
                                      const struct hwpick__dims *dims,
                                      const struct hwpick__scope *facts,
                                      const struct hwpick__expr **out)
{
    struct hwpick__dims names = *dims;
    const struct hwpick__scope scope = {dimension_name, NULL, &names, facts};
    return parse_condition((struct expr_parser){arena, &scope, dims, text, text, 0}, out);
}
