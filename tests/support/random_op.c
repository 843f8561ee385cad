#include "support/random_op.h"

#include "base/buffer.h"
#include "stats/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define PICK(op, array) ((array)[random_below(op, HWPICK__COUNT(array))])

static const char *const variant_names[RANDOM_VARIANTS + 1] = {"a", "b", "c", "d", "e", "f",   "g",
                                                               "h", "i", "j", "k", "l", "typo"};

/* The values that are timed, which each multiply a cost by a further 16. False past the last. */
static bool timed_value(char name, size_t index, uint64_t *out)
{
    uint64_t size = UINT64_C(1) << 4 * index;
    *out = name == 't' ? index : name == 'r' ? hwpick_real((double)size / 16) : size;
    return index < (name == 't' || name == 'r' ? RANDOM_CATEGORIES : 4);
}

unsigned random_below(struct random_op *op, size_t count)
{
    assert_true(count > 0);
    return (unsigned)(hwpick__random(&op->random) % count);
}

static void add_size(struct random_op *op, size_t dim, uint64_t size)
{
    for (size_t i = 0; i < op->size_counts[dim]; i++)
        if (op->sizes[dim][i] == size)
            return;
    assert_true(op->size_counts[dim] < RANDOM_SIZES);
    op->sizes[dim][op->size_counts[dim]++] = size;
}

static bool is_size(const struct random_op *op, size_t dim)
{
    return !strchr("tr", op->dim_names[dim]);
}

static void choose_form(struct random_op *op, struct rule *rule)
{
    rule->dim = random_below(op, op->dim_count);
    rule->other = random_below(op, op->dim_count);
    unsigned draw = op->is_boxed ? 4 : random_below(op, 8);
    if (!is_size(op, rule->dim))
        rule->form = op->dim_names[rule->dim] == 't' ? FORM_CATEGORY : FORM_REAL;
    else if (draw < 2)
        rule->form = FORM_REMAINDER;
    else if (draw < 4 && is_size(op, rule->other))
        rule->form = draw == 2 ? FORM_PAIR : FORM_PRODUCT;
    op->has_product |= rule->form == FORM_PRODUCT;
}

/* Sets the bound, and writes both sides. */
static void make_sides(struct random_op *op, struct rule *rule, char sides[2][24])
{
    /* The inline pick indexes second dimensions below 64. */
    static const int64_t bounds[] = {-1,       0, 1, 5, 62, 63, 64, 300, 1 << 20, INT64_C(1) << 32,
                                     INT64_MAX};
    static const size_t divisors[] = {2, 3, 16, 32};
    char name = op->dim_names[rule->dim], other = op->dim_names[rule->other];
    rule->bound =
        rule->form == FORM_CATEGORY || rule->form == FORM_REMAINDER
            ? random_below(op, RANDOM_CATEGORIES)
            : bounds[random_below(op, rule->form == FORM_REAL ? 5 : HWPICK__COUNT(bounds))];
    uint64_t turn = (uint64_t)rule->bound;
    snprintf(sides[0], sizeof *sides, "%c", name);
    snprintf(sides[1], sizeof *sides, "%" PRId64, rule->bound);
    if (rule->form == FORM_REAL) {
        snprintf(sides[1], sizeof *sides, "%de-2", (int)rule->bound * 25);
        turn = hwpick_real((double)rule->bound / 4);
    } else if (rule->form == FORM_CATEGORY) {
        snprintf(sides[1], sizeof *sides, "'%c'", 'p' + (int)rule->bound);
    } else if (rule->form == FORM_REMAINDER) {
        rule->other = PICK(op, divisors);
        snprintf(sides[0], sizeof *sides, "%c %% %d", name, (int)rule->other);
    } else if (rule->form == FORM_PAIR) {
        snprintf(sides[1], sizeof *sides, "%c", other);
    } else if (rule->form == FORM_PRODUCT) {
        snprintf(sides[0], sizeof *sides, "%c * %c", name, other);
    }
    for (uint64_t i = 0; i < 3; i++)
        add_size(op, rule->dim, turn - 1 + i);
}

static void make_comparison(struct random_op *op, struct rule *rule, struct hwpick__buffer *text)
{
    static const char *const symbols[][2] = {{"==", "=="}, {"!=", "!="}, {"<", ">"},
                                             {"<=", ">="}, {">", "<"},   {">=", "<="}};
    char sides[2][24];
    choose_form(op, rule);
    make_sides(op, rule, sides);
    bool is_equality =
        rule->form == FORM_CATEGORY || (rule->form == FORM_REMAINDER && random_below(op, 4));
    const char *const *symbol = symbols[random_below(op, is_equality ? 2 : HWPICK__COUNT(symbols))];
    rule->symbol = symbol[0];
    unsigned swapped = random_below(op, 2);
    hwpick__buffer_printf(text, "%s %s %s", sides[swapped], symbol[swapped], sides[!swapped]);
}

static const struct rule *make_rule(struct random_op *op, unsigned depth,
                                    struct hwpick__buffer *text)
{
    static const char *const joins[] = {"&&", "&&", "||", "!"};
    struct rule *rule = hwpick__arena_alloc(&op->arena, 1, sizeof *rule);
    assert_non_null(rule);
    if (depth && random_below(op, 3)) {
        rule->symbol = PICK(op, joins);
        hwpick__buffer_puts(text, rule->symbol[0] == '!' ? "!(" : "(");
        rule->left = make_rule(op, depth - 1, text);
        if (rule->symbol[0] != '!') {
            hwpick__buffer_printf(text, " %s ", rule->symbol);
            rule->right = make_rule(op, depth - 1, text);
        }
        hwpick__buffer_puts(text, ")");
    } else if (op->dim_count && random_below(op, 12)) {
        make_comparison(op, rule, text);
    } else {
        hwpick__buffer_puts(text, "1 / 0 > 0");
    }
    return rule;
}

static const char *make_condition(struct random_op *op, const struct rule **out)
{
    struct hwpick__buffer text = {0};
    *out = make_rule(op, 2, &text);
    const char *copy = hwpick__arena_strdup(&op->arena, text.text);
    hwpick__buffer_release(&text);
    return copy;
}

static void make_variant(struct random_op *op, size_t index)
{
    static const struct {
        const char *text;
        bool holds;
    } needs[] = {{NULL, true},
                 {NULL, true},
                 {"cpu.threads > 0", true},
                 {"!(1 / 0)", false},
                 {"!(cpu.threads < 1)", true},
                 {"cpu.threads < 1", false}};
    size_t need = index ? random_below(op, HWPICK__COUNT(needs)) : 0;
    op->variants[index] = (struct hwpick_variant){variant_names[index], .needs = needs[need].text};
    op->needs_hold[index] = needs[need].holds;
    if (random_below(op, index ? 10 : 2))
        op->variants[index].when = make_condition(op, &op->rules[index]);
    if (index && !random_below(op, 3))
        op->variants[index].valid = make_condition(op, &op->valid[index]);
}

static void make_overrides(struct random_op *op, size_t which, const char *variable)
{
    static const struct {
        const char *text;
        enum reach reach;
    } targets[] = {{"op", REACH_NAME}, {" App.OP ", REACH_NAME},  {"app.*", REACH_APP},
                   {"*", REACH_ALL},   {"other.op", REACH_OTHER}, {"opp", REACH_OTHER}};
    struct hwpick__buffer text = {0};
    hwpick__buffer_puts(&text, "");
    op->override_counts[which] = random_below(op, 6) ? 0 : 1 + random_below(op, RANDOM_ENTRIES);
    for (size_t i = 0; i < op->override_counts[which]; i++) {
        size_t target = random_below(op, HWPICK__COUNT(targets));
        unsigned variant = random_below(op, op->params.variant_count + 1);
        op->overrides[which][i] = (struct override_entry){targets[target].reach, variant};
        hwpick__buffer_printf(&text, "%s:%s,", targets[target].text, variant_names[variant]);
    }
    setenv(variable, text.text, 1);
    hwpick__buffer_release(&text);
}

static void make_switch(struct random_op *op, size_t index)
{
    static const char *const values[] = {"1", "On", "0", "no", "", "2", "", "", "", "", "", "", ""};
    unsigned on = random_below(op, op->params.variant_count);
    unsigned off =
        random_below(op, 2) ? random_below(op, op->params.variant_count) : HWPICK_NO_VARIANT;
    op->switches[index] = (struct hwpick_switch){
        .variable = index ? "APP_SECOND" : "APP_FIRST",
        .on = variant_names[on],
        .off = off == HWPICK_NO_VARIANT ? NULL : variant_names[off],
    };
    size_t value = random_below(op, HWPICK__COUNT(values));
    op->switched_to[index] = value < 2 ? on : value < 4 ? off : HWPICK_NO_VARIANT;
    setenv(op->switches[index].variable, values[value], 1);
}

void random_op_make(struct random_op *op, uint64_t seed)
{
    static const char *const layouts[RANDOM_LAYOUTS][2] = {{"", NULL},
                                                           {"x", "x"},
                                                           {"xy", "x, y"},
                                                           {"xyz", "x, y, z"},
                                                           {"xt", "x, t:{p, q, r}"},
                                                           {"xr", "x, r:real"},
                                                           {"rt", "r:real, t:{p, q, r}"},
                                                           {"txry", "t:{p, q, r}, x, r:real, y"}};
    const char *const *layout = layouts[seed % RANDOM_LAYOUTS];
    *op = (struct random_op){.random = seed,
                             .dim_count = strlen(layout[0]),
                             .dim_names = layout[0],
                             .is_boxed = seed / RANDOM_LAYOUTS % 2};
    op->params = *HWPICK_OP(.name = "op", .dims = layout[1], HWPICK_VARIANTS(op->variants),
                            HWPICK_SWITCHES(op->switches), .override_variable = "APP_DISPATCH");
    op->params.variant_count = 1 + random_below(op, op->dim_count >= 3 ? 5 : RANDOM_VARIANTS);
    for (size_t dim = 0; dim < op->dim_count; dim++) {
        uint64_t value;
        add_size(op, dim, op->dim_names[dim] == 'r' ? hwpick_real(0) : 0);
        add_size(op, dim, UINT64_MAX);
        for (size_t i = 0; timed_value(op->dim_names[dim], i, &value); i++)
            add_size(op, dim, value);
    }
    for (size_t i = 0; i < op->params.variant_count; i++)
        make_variant(op, i);
    op->hint = random_below(op, 5) ? HWPICK_NO_VARIANT : random_below(op, op->params.variant_count);
    op->params.hint = op->hint == HWPICK_NO_VARIANT ? NULL : variant_names[op->hint];
    make_overrides(op, 0, "APP_DISPATCH");
    make_overrides(op, 1, "HWPICK_DISPATCH");
    for (size_t i = 0; i < RANDOM_SWITCHES; i++)
        make_switch(op, i);
}

unsigned random_op_strays(const struct random_op *op, const uint64_t *dims)
{
    unsigned strays = 0;
    for (size_t dim = 0; dim < op->dim_count; dim++)
        if (op->dim_names[dim] == 't' ? dims[dim] >= RANDOM_CATEGORIES
                                      : !is_size(op, dim) && isnan(hwpick_real_value(dims[dim])))
            strays |= 1u << dim;
    return strays;
}

enum truth { IS_FALSE, IS_UNKNOWN, IS_TRUE };

static enum truth truth_of(const struct rule *rule, bool less, bool more)
{
    bool holds = less || more ? strpbrk(rule->symbol, less ? "<!" : ">!") != NULL
                              : rule->symbol[1] == '=' && rule->symbol[0] != '!';
    return holds ? IS_TRUE : IS_FALSE;
}

static enum truth compare(const struct rule *rule, const uint64_t *dims)
{
    uint64_t left = dims[rule->dim], right = (uint64_t)rule->bound;
    if (rule->form == FORM_REAL)
        return truth_of(rule, hwpick_real_value(left) < (double)rule->bound / 4,
                        hwpick_real_value(left) > (double)rule->bound / 4);
    if (rule->form == FORM_PAIR)
        return truth_of(rule, left<dims[rule->other], left> dims[rule->other]);
    if (rule->form == FORM_REMAINDER)
        left %= rule->other;
    if (rule->form == FORM_PRODUCT) {
        uint64_t factor = dims[rule->other];
        if ((left | factor) > INT64_MAX || (factor && left > INT64_MAX / factor))
            return IS_UNKNOWN;
        left *= factor;
    }
    return truth_of(rule, rule->bound >= 0 && left < right, rule->bound < 0 || left > right);
}

/* Also collects the dimensions that it names. */
static enum truth evaluate(const struct rule *rule, const uint64_t *dims, unsigned *named)
{
    if (!rule->symbol)
        return IS_UNKNOWN;
    if (!rule->left) {
        *named |= 1u << rule->dim;
        return compare(rule, dims);
    }
    enum truth a = evaluate(rule->left, dims, named);
    if (!rule->right)
        return IS_TRUE - a;
    enum truth b = evaluate(rule->right, dims, named);
    return (rule->symbol[0] == '&') == (a < b) ? a : b;
}

bool random_rule_holds(const struct random_op *op, const struct rule *rule, const uint64_t *dims)
{
    unsigned named = 0;
    return evaluate(rule, dims, &named) == IS_TRUE && !(named & random_op_strays(op, dims));
}

bool random_op_is_valid(const struct random_op *op, unsigned variant, const uint64_t *dims)
{
    return !op->valid[variant] || random_rule_holds(op, op->valid[variant], dims);
}

double random_op_time_ns(const struct random_op *op, unsigned variant, const uint64_t *dims)
{
    double time_ns = op->fixed_ns[variant];
    for (size_t dim = 0; dim < op->dim_count; dim++) {
        double weight = 0;
        uint64_t value;
        for (size_t at = 0; timed_value(op->dim_names[dim], at, &value); at++)
            weight = value == dims[dim] ? 1 << 4 * at : weight;
        if (weight <= 0)
            return 0;
        time_ns += op->each_ns[variant][dim] * weight;
    }
    return time_ns;
}

bool random_op_timed_call(const struct random_op *op, size_t index, uint64_t *dims)
{
    for (size_t dim = 0; dim < op->dim_count; dim++) {
        size_t side = is_size(op, dim) ? 4 : RANDOM_CATEGORIES;
        timed_value(op->dim_names[dim], index % side, &dims[dim]);
        index /= side;
    }
    return index == 0;
}

/* Wherever it is valid. Returns how many timings it adds. */
static size_t time_variant(struct random_op *op, unsigned variant, struct hwpick_timing *timings)
{
    op->fixed_ns[variant] = 1 << random_below(op, 14);
    for (size_t dim = 0; dim < op->dim_count; dim++)
        op->each_ns[variant][dim] = (1 << random_below(op, 8)) / 16.0;
    size_t count = 0;
    struct hwpick_timing timing = {.variant = variant};
    for (size_t i = 0; random_op_timed_call(op, i, timing.sizes); i++) {
        timing.time_ns = random_op_time_ns(op, variant, timing.sizes);
        if (random_op_is_valid(op, variant, timing.sizes))
            timings[count++] = timing;
    }
    op->timed[variant] = count > 0;
    return count;
}

void random_op_import(struct random_op *op, hwpick_op *into)
{
    static struct hwpick_timing timings[RANDOM_VARIANTS * 64];
    size_t count = 0;
    bool all = random_below(op, 2);
    for (unsigned variant = 0; variant < op->params.variant_count; variant++)
        if (all || random_below(op, 2))
            count += time_variant(op, variant, timings + count);
    if (count)
        assert_ok(hwpick_op_import(into, timings, count, sizeof *timings));
}

size_t random_op_point_count(const struct random_op *op)
{
    size_t count = 1;
    for (size_t dim = 0; dim < op->dim_count; dim++)
        count *= op->size_counts[dim];
    return count;
}

void random_op_point(const struct random_op *op, size_t index, uint64_t dims[HWPICK_MAX_DIMS])
{
    memset(dims, 0, HWPICK_MAX_DIMS * sizeof *dims);
    for (size_t dim = 0; dim < op->dim_count; index /= op->size_counts[dim++])
        dims[dim] = op->sizes[dim][index % op->size_counts[dim]];
}
