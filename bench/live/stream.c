/* A stream from its seed. Its first variants are a ladder: each starts later and runs faster than
 * the one before. The others are rivals of some rung. Unless the rules are to be perfect, the
 * thresholds are then misjudged and every variant gets quirks that no rule mentions. */
#include "stream.h"

#include "stats/random.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const family_names[FAMILIES] = {"plain",     "perfect",  "slow",  "perfect-slow",
                                            "quadratic", "overhead", "setup", "cliff"};
const char *const traffic_names[TRAFFICS] = {"distinct", "zipf", "single", "growing"};

static const double awful = 1000;

static double unit(struct stream *stream)
{
    return hwpick__random_unit(&stream->random);
}

static bool chance(struct stream *stream, double share)
{
    return unit(stream) < share;
}

static unsigned between(struct stream *stream, unsigned least, unsigned most)
{
    return least + (unsigned)(unit(stream) * (most - least + 1));
}

static double log_between(struct stream *stream, double least, double most)
{
    return least * pow(most / least, unit(stream));
}

static bool is_perfect(const struct stream *stream)
{
    return stream->family == FAMILY_PERFECT || stream->family == FAMILY_PERFECT_SLOW;
}

/* Whether one variant goes from best to awful, which takes a wide range of sizes. */
static bool is_wide(const struct stream *stream)
{
    return stream->family == FAMILY_QUADRATIC || stream->family == FAMILY_OVERHEAD ||
           stream->family == FAMILY_CLIFF;
}

static void name_dims(struct stream *stream)
{
    static const char *const lists[] = {
        "", "", ":{c0,c1}", ":{c0,c1,c2}", ":{c0,c1,c2,c3}", ":{c0,c1,c2,c3,c4}"};
    size_t len = 0;
    for (unsigned d = 0; d < stream->dim_count; d++)
        len += (size_t)snprintf(
            stream->dims_text + len, sizeof stream->dims_text - len, "%s%c%s", d ? ", " : "",
            'a' + (int)d,
            stream->dims[d].kind == HWPICK_DIM_REAL ? ":real" : lists[stream->dims[d].categories]);
}

static void draw_dims(struct stream *stream)
{
    bool needs_size = is_wide(stream) || stream->traffic != TRAFFIC_SINGLE;
    stream->dim_count = needs_size || chance(stream, 0.6) ? between(stream, 1, MAX_DIMS) : 0;
    stream->top_ns = log_between(stream, is_wide(stream) ? 1e6 : 300, 1e8);
    stream->span = stream->top_work = 1;
    stream->multiple = chance(stream, 0.5) ? 8 : 1;
    if (!stream->dim_count)
        return;
    stream->span = log_between(stream, is_wide(stream) ? 1e4 : 3, stream->top_ns / 100);
    stream->work_dims = between(stream, 1, stream->dim_count < 3 ? stream->dim_count : 3);
    for (unsigned d = 0; d < stream->work_dims; d++) {
        stream->dims[d].log_span = log(stream->span) / stream->work_dims;
        /* Large enough that calls which are drawn afresh seldom repeat. */
        stream->dims[d].low = ceil(fmax(8, pow(1e7 / stream->span, 1.0 / stream->work_dims)));
        stream->top_work *= stream->dims[d].low * exp(stream->dims[d].log_span);
    }
    for (unsigned d = stream->work_dims; d < stream->dim_count; d++) {
        stream->dims[d].kind = (hwpick_dim_kind)between(stream, 0, 2);
        if (stream->dims[d].kind == HWPICK_DIM_CATEGORY)
            stream->dims[d].categories = between(stream, 2, MAX_CATEGORIES);
        stream->dims[d].low = 1;
        stream->dims[d].log_span = log(log_between(stream, 4, 256));
    }
    name_dims(stream);
}

static struct clause clause_of(const struct stream *stream, struct clause clause)
{
    static const char *const products[] = {"1", "a", "a * b", "a * b * c"};
    char *text = clause.text;
    size_t size = sizeof clause.text;
    if (clause.kind == ALWAYS || clause.kind == NEVER)
        snprintf(text, size, "%s", clause.kind == ALWAYS ? "true" : "false");
    else if (clause.kind == WORK_FROM || clause.kind == WORK_BELOW)
        snprintf(text, size, "%s %s %" PRIu64, products[stream->work_dims],
                 clause.kind == WORK_FROM ? ">=" : "<", clause.value);
    else if (clause.kind == ALIGNED)
        snprintf(text, size, "a %% %" PRIu64 " == 0", clause.value);
    else
        snprintf(text, size, "%c %s 'c%" PRIu64 "'", 'a' + (int)clause.dim,
                 clause.kind == IS ? "==" : "!=", clause.value);
    return clause;
}

#define CLAUSE(...) clause_of(stream, (struct clause){__VA_ARGS__})

static uint64_t work_at(const struct stream *stream, double x)
{
    return (uint64_t)ceil(x * stream->top_work);
}

static bool holds(const struct clause *clause, const uint64_t *sizes, uint64_t work)
{
    switch (clause->kind) {
    case NEVER:
        return false;
    case WORK_FROM:
        return work >= clause->value;
    case WORK_BELOW:
        return work < clause->value;
    case ALIGNED:
        return sizes[0] % clause->value == 0;
    case IS:
        return sizes[clause->dim] == clause->value;
    case IS_NOT:
        return sizes[clause->dim] != clause->value;
    default:
        return true;
    }
}

/* A condition on a category if there is one, and else on alignment. */
static struct clause draw_niche(struct stream *stream, bool wide)
{
    for (unsigned d = 0; d < stream->dim_count; d++)
        if (stream->dims[d].categories && chance(stream, 0.7))
            return CLAUSE(.kind = wide ? IS_NOT : IS, .dim = d,
                          .value = between(stream, 0, stream->dims[d].categories - 1));
    if (!stream->dim_count)
        return CLAUSE(.kind = ALWAYS);
    return CLAUSE(.kind = ALIGNED, .value = wide ? 2 : 8);
}

static struct way *add_way(struct stream *stream, const char *kind, double fixed, double linear)
{
    struct way *way = &stream->ways[stream->way_count];
    *way = (struct way){.fixed = fixed, .linear = linear, .step = 1, .unaligned = 1};
    snprintf(way->name, sizeof way->name, "%s%u", kind, stream->way_count++);
    for (unsigned d = 0; d < MAX_DIMS; d++)
        for (unsigned i = 0; i < MAX_CATEGORIES; i++)
            way->effects[d][i] = 1;
    return way;
}

static void add_ladder(struct stream *stream, unsigned rungs)
{
    struct way *last = add_way(stream, "rung", unit(stream) / stream->span, 1);
    for (unsigned i = 1; i < rungs; i++) {
        double crossover = pow(stream->span, (i - unit(stream)) / (rungs - 1) - 1);
        double linear = last->linear / log_between(stream, 1.2, 4);
        last = add_way(stream, "rung", last->fixed + (last->linear - linear) * crossover, linear);
        if (!is_perfect(stream))
            crossover *= log_between(stream, 0.05, 20);
        last->when = CLAUSE(.kind = WORK_FROM, .value = work_at(stream, crossover));
        if (chance(stream, 0.75))
            last->valid = CLAUSE(.kind = ALWAYS);
    }
    double top = last->fixed + last->linear;
    for (unsigned i = 0; i < rungs; i++) {
        stream->ways[i].fixed /= top;
        stream->ways[i].linear /= top;
    }
}

static double ladder_cost(const struct stream *stream, unsigned rungs, double x)
{
    double least = INFINITY;
    for (unsigned i = 0; i < rungs; i++)
        least = fmin(least, stream->ways[i].fixed + stream->ways[i].linear * x);
    return least;
}

static void add_rival(struct stream *stream, unsigned rungs)
{
    const struct way *rung = &stream->ways[between(stream, 0, rungs - 1)];
    double factor = log_between(stream, is_perfect(stream) ? 1.02 : 0.5, 6);
    struct way *way = add_way(stream, "rival", rung->fixed * factor, rung->linear * factor);
    way->when = CLAUSE(.kind = NEVER);
    way->valid = chance(stream, 0.3) ? draw_niche(stream, true) : CLAUSE(.kind = ALWAYS);
    if (stream->masked && chance(stream, 0.5))
        way->refused = unit(stream) / 2;
    if (is_perfect(stream) || chance(stream, 0.6))
        return;
    way->when = chance(stream, 0.3) ? (struct clause){0} : draw_niche(stream, false);
    if (chance(stream, 0.5))
        way->valid = (struct clause){0};
}

static void add_quirks(struct stream *stream, struct way *way)
{
    for (unsigned d = 0; d < stream->dim_count; d++) {
        if (!chance(stream, d < stream->work_dims ? 0.2 : 0.5))
            continue;
        for (unsigned i = 0; i < MAX_CATEGORIES; i++)
            way->effects[d][i] = log_between(stream, 0.6, 1.7);
    }
    if (chance(stream, 0.25)) {
        way->step_x = pow(stream->span, -unit(stream));
        way->step = log_between(stream, 1.2, 3);
    }
    if (stream->dim_count && chance(stream, 0.2))
        way->unaligned = log_between(stream, 1.1, 2);
    if (stream->masked && way != stream->ways && chance(stream, 0.2))
        way->refused = unit(stream) / 2;
}

/* The rules never send it a call on which it is awful, but they do not forbid one. */
static void add_awful(struct stream *stream, unsigned rungs)
{
    double low_x = 1 / stream->span;
    const struct way *first = &stream->ways[0], *last = &stream->ways[rungs - 1];
    struct way *way = add_way(stream, "awful", last->fixed * awful, last->linear * awful);
    struct clause useful = CLAUSE(.kind = NEVER);
    if (stream->family == FAMILY_QUADRATIC) {
        way->fixed = 0;
        way->linear = ladder_cost(stream, rungs, low_x) / low_x / 2;
        way->quadratic = awful;
        useful = CLAUSE(.kind = WORK_BELOW, .value = work_at(stream, first->linear / 2 / awful));
    } else if (stream->family == FAMILY_OVERHEAD) {
        way->fixed = awful * ladder_cost(stream, rungs, low_x);
        way->linear = last->linear / 4;
        useful = CLAUSE(.kind = WORK_FROM, .value = work_at(stream, 2 * way->fixed));
    } else if (stream->family == FAMILY_CLIFF) {
        way->fixed = first->fixed / 2;
        way->linear = last->linear / 2;
        way->step_x = pow(stream->span, -unit(stream) / 2);
        way->step = 2 * awful;
        useful = CLAUSE(.kind = WORK_BELOW, .value = work_at(stream, way->step_x / 2));
    }
    way->when = chance(stream, 0.5) ? useful : CLAUSE(.kind = NEVER);
    way->valid = CLAUSE(.kind = ALWAYS);
}

static void draw_ways(struct stream *stream)
{
    bool has_awful =
        is_wide(stream) || stream->family == FAMILY_SLOW || stream->family == FAMILY_PERFECT_SLOW;
    unsigned count = (unsigned)log_between(stream, 2, MAX_VARIANTS + 1) - has_awful;
    unsigned rungs = stream->dim_count ? between(stream, 1, count < 4 ? count : 4) : 1;
    unsigned awful_at = has_awful ? between(stream, rungs, count) : UINT32_MAX;
    stream->masked = chance(stream, 0.25);
    add_ladder(stream, rungs);
    while (stream->way_count < count + has_awful) {
        if (stream->way_count == awful_at)
            add_awful(stream, rungs);
        else
            add_rival(stream, rungs);
    }
    for (unsigned v = 0; v < stream->way_count && !is_perfect(stream); v++)
        if (v != awful_at)
            add_quirks(stream, &stream->ways[v]);
}

/* `progress` is how far the sizes have grown, from 0 to 1. Negative: they lie anywhere. */
static void draw_shape(struct stream *stream, double progress, uint64_t *sizes)
{
    for (unsigned d = 0; d < stream->dim_count; d++) {
        double place = unit(stream);
        if (progress >= 0 && d < stream->work_dims)
            place = 0.9 * progress + 0.1 * place;
        if (stream->dims[d].kind == HWPICK_DIM_SIZE)
            sizes[d] = (uint64_t)(stream->dims[d].low * exp(place * stream->dims[d].log_span));
        else if (stream->dims[d].kind == HWPICK_DIM_REAL)
            sizes[d] = hwpick_real(place);
        else
            sizes[d] = (uint64_t)(place * place * stream->dims[d].categories);
    }
    if (stream->dim_count && chance(stream, 0.5))
        sizes[0] -= sizes[0] % stream->multiple;
}

static void draw_shapes(struct stream *stream)
{
    if (stream->traffic != TRAFFIC_ZIPF && stream->traffic != TRAFFIC_SINGLE)
        return;
    stream->shape_count = stream->traffic == TRAFFIC_SINGLE ? 1 : between(stream, 100, MAX_SHAPES);
    double exponent = 0.8 + 0.6 * unit(stream), sum = 0;
    for (unsigned i = 0; i < stream->shape_count; i++) {
        draw_shape(stream, -1, stream->shapes[i]);
        stream->shape_odds[i] = sum += pow(i + 1, -exponent);
    }
}

static const uint64_t *known_shape(struct stream *stream)
{
    unsigned low = 0, high = stream->shape_count - 1;
    double odds = unit(stream) * stream->shape_odds[high];
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (stream->shape_odds[middle] <= odds)
            low = middle + 1;
        else
            high = middle;
    }
    return stream->shapes[low];
}

/* Where a size or a real lies in its range, from 0 to 1. */
static double place_of(const struct stream *stream, unsigned d, uint64_t value)
{
    if (stream->dims[d].kind == HWPICK_DIM_REAL)
        return hwpick_real_value(value);
    return log((double)value / stream->dims[d].low) / stream->dims[d].log_span;
}

static void apply_effects(const struct stream *stream, unsigned d, struct stream_call *call)
{
    uint64_t value = call->sizes[d];
    bool category = stream->dims[d].kind == HWPICK_DIM_CATEGORY;
    double place = category ? 0 : place_of(stream, d, value);
    /* What is not part of the work also changes every variant's time alike. */
    double shared = d < stream->work_dims ? 1 : category ? 0.8 + 0.2 * (double)value : 0.7 + place;
    for (unsigned v = 0; v < stream->way_count; v++) {
        const double *ends = stream->ways[v].effects[d];
        double own = category ? ends[value] : ends[0] + place * (ends[1] - ends[0]);
        call->cost_ns[v] *= shared * own;
    }
}

void stream_next(struct stream *stream, unsigned number, struct stream_call *call)
{
    double progress = stream->traffic == TRAFFIC_GROWING ? (double)number / stream->calls : -1;
    if (stream->shape_count)
        memcpy(call->sizes, known_shape(stream), sizeof call->sizes);
    else
        draw_shape(stream, progress, call->sizes);
    uint64_t work = 1;
    for (unsigned d = 0; d < stream->work_dims; d++)
        work *= call->sizes[d];
    double x = (double)work / stream->top_work;
    call->usable = 0;
    for (unsigned v = 0; v < stream->way_count; v++) {
        const struct way *way = &stream->ways[v];
        call->allowed[v] = way->refused == 0 || !chance(stream, way->refused);
        const struct clause *guard = way->valid.kind == UNSTATED ? &way->when : &way->valid;
        call->usable |= (unsigned)(call->allowed[v] && holds(guard, call->sizes, work)) << v;
        call->cost_ns[v] = stream->top_ns * (way->fixed + x * (way->linear + x * way->quadratic)) *
                           (x > way->step_x ? way->step : 1) *
                           (call->sizes[0] % 8 ? way->unaligned : 1);
    }
    for (unsigned d = 0; d < stream->dim_count; d++)
        apply_effects(stream, d, call);
}

static double mean_best_ns(struct stream *stream)
{
    enum { SAMPLES = 500 };
    double sum_ns = 0;
    for (unsigned i = 0; i < SAMPLES; i++) {
        struct stream_call call = {0};
        stream_next(stream, stream->calls / SAMPLES * i, &call);
        double best_ns = INFINITY;
        for (unsigned v = 0; v < stream->way_count; v++)
            if (call.usable >> v & 1)
                best_ns = fmin(best_ns, call.cost_ns[v]);
        sum_ns += best_ns;
    }
    return sum_ns / SAMPLES;
}

void stream_create(struct stream *stream)
{
    stream->random = stream->seed;
    stream->calls = (unsigned)log_between(stream, 5, 21) * PERIODS * BLOCK_CALLS;
    stream->noise = log_between(stream, 0.01, 0.2);
    stream->stalls = log_between(stream, 2e-5, 1e-3);
    draw_dims(stream);
    draw_ways(stream);
    draw_shapes(stream);
    stream->mean_ns = mean_best_ns(stream);
    stream->gap_ns = chance(stream, 0.5) ? stream->mean_ns * log_between(stream, 0.1, 10) : 0;
    for (unsigned v = 0; v < stream->way_count && stream->family == FAMILY_SETUP; v++)
        if (v == stream->way_count - 1 || chance(stream, 0.6))
            stream->ways[v].setup_ns = stream->mean_ns * log_between(stream, 10, 1000);
}

static void describe_way(const struct stream *stream, const struct way *way)
{
    printf("  %-8s %.3g + %.3g x", way->name, way->fixed * stream->top_ns,
           way->linear * stream->top_ns);
    if (way->quadratic > 0)
        printf(" + %.3g x^2", way->quadratic * stream->top_ns);
    if (way->step > 1)
        printf("; times %.2f beyond x = %.2g", way->step, way->step_x);
    if (way->unaligned > 1)
        printf("; times %.2f unless 8 divides a", way->unaligned);
    for (unsigned d = 0; d < stream->dim_count; d++) {
        unsigned count = stream->dims[d].categories ? stream->dims[d].categories : 2;
        if (way->effects[d][0] == 1)
            continue;
        printf("; by %c", 'a' + (int)d);
        for (unsigned i = 0; i < count; i++)
            printf(" %.2f", way->effects[d][i]);
    }
    if (way->setup_ns > 0)
        printf("; set-up %.3g", way->setup_ns);
    if (way->refused > 0)
        printf("; not allowed in %.0f%%", 100 * way->refused);
    if (way->when.kind != UNSTATED)
        printf("; when %s", way->when.text);
    if (way->valid.kind != UNSTATED)
        printf("; valid %s", way->valid.text);
    putchar('\n');
}

void stream_describe(const struct stream *stream)
{
    printf("seed %u: %s, %s, %u calls of about %.3g ns, %.3g ns apart\n", stream->seed,
           family_names[stream->family], traffic_names[stream->traffic], stream->calls,
           stream->mean_ns, stream->gap_ns);
    printf("noise %.1f%%, one stall in %.0f calls\n", 100 * stream->noise, 1 / stream->stalls);
    printf("dimensions: %s\n", stream->dim_count ? stream->dims_text : "none");
    printf("times in ns, where x is the product of the first %u over %.3g, from %.2g to 1:\n",
           stream->work_dims, stream->top_work, 1 / stream->span);
    for (unsigned v = 0; v < stream->way_count; v++)
        describe_way(stream, &stream->ways[v]);
}
