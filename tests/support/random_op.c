#include "support/random_op.h"

#include "base/buffer.h"
#include "stats/random.h"

#include <inttypes.h>

#define PICK(op, array) ((array)[random_below(op, HWPICK__COUNT(array))])

static const char *const variant_names[RANDOM_VARIANTS + 1] = {"a", "b", "c", "d", "e", "f",   "g",
                                                               "h", "i", "j", "k", "l", "typo"};
static const uint64_t timed_sizes[] = {1, 16, 256, 4096};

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

static void make_comparison(struct random_op *op, struct rule *rule, struct hwpick__buffer *text)
{
    static const char *const symbols[][2] = {{"<", ">"},   {"<=", ">="}, {">", "<"},
                                             {">=", "<="}, {"==", "=="}, {"!=", "!="}};
    /* The inline pick indexes second dimensions below 64. */
    static const int64_t bounds[] = {-1,       0, 1, 5, 62, 63, 64, 300, 1 << 20, INT64_C(1) << 32,
                                     INT64_MAX};
    const char *const *symbol = PICK(op, symbols);
    rule->symbol = symbol[0];
    rule->dim = random_below(op, op->dim_count);
    rule->bound = PICK(op, bounds);
    for (uint64_t size = (uint64_t)rule->bound - 1, i = 0; i < 3; i++)
        add_size(op, rule->dim, size + i);
    char name = "xyz"[rule->dim];
    if (random_below(op, 2))
        hwpick__buffer_printf(text, "%c %s %" PRId64, name, symbol[0], rule->bound);
    else
        hwpick__buffer_printf(text, "%" PRId64 " %s %c", rule->bound, symbol[1], name);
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
    if (!random_below(op, index ? 10 : 2))
        return;
    struct hwpick__buffer text = {0};
    op->rules[index] = make_rule(op, 2, &text);
    op->variants[index].when = hwpick__arena_strdup(&op->arena, text.text);
    hwpick__buffer_release(&text);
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
    static const char *const dims[] = {NULL, "x", "x, y", "x, y, z"};
    *op = (struct random_op){.random = seed, .dim_count = seed % HWPICK__COUNT(dims)};
    op->params =
        *HWPICK_OP(.name = "op", .dims = dims[op->dim_count], HWPICK_VARIANTS(op->variants),
                   HWPICK_SWITCHES(op->switches), .override_variable = "APP_DISPATCH");
    op->params.variant_count = 1 + random_below(op, op->dim_count == 3 ? 5 : RANDOM_VARIANTS);
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++) {
        add_size(op, dim, 0);
        for (size_t i = 0; dim < op->dim_count && i <= HWPICK__COUNT(timed_sizes); i++)
            add_size(op, dim, i ? timed_sizes[i - 1] : UINT64_MAX);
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

double random_op_time_ns(const struct random_op *op, unsigned variant, const uint64_t *dims)
{
    double time_ns = op->fixed_ns[variant];
    for (size_t dim = 0; dim < op->dim_count; dim++) {
        size_t at = 0;
        while (at + 1 < HWPICK__COUNT(timed_sizes) && timed_sizes[at] < dims[dim])
            at++;
        if (at && dims[dim] < timed_sizes[at])
            return 0;
        time_ns += op->each_ns[variant][dim] * (double)timed_sizes[at];
    }
    return time_ns;
}

/* Returns how many timings it adds. */
static size_t time_variant(struct random_op *op, unsigned variant, struct hwpick_timing *timings)
{
    const size_t side = HWPICK__COUNT(timed_sizes);
    op->timed[variant] = true;
    op->fixed_ns[variant] = 1 << random_below(op, 14);
    size_t count = 1;
    for (size_t dim = 0; dim < op->dim_count; dim++, count *= side)
        op->each_ns[variant][dim] = (1 << random_below(op, 8)) / 16.0;
    for (size_t i = 0; i < count; i++) {
        timings[i] = (struct hwpick_timing){.variant = variant};
        for (size_t dim = 0, rest = i; dim < op->dim_count; dim++, rest /= side)
            timings[i].sizes[dim] = timed_sizes[rest % side];
        timings[i].time_ns = random_op_time_ns(op, variant, timings[i].sizes);
    }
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

bool random_op_point(const struct random_op *op, size_t index, uint64_t dims[HWPICK_MAX_DIMS])
{
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; index /= op->size_counts[dim++])
        dims[dim] = op->sizes[dim][index % op->size_counts[dim]];
    return index == 0;
}
