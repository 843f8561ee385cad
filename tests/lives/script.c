/* A life from its seed: the program, its faults and what befalls each start. */
#include "lives.h"

static unsigned any_rival(const struct script *script, uint64_t *random)
{
    return 1 + one_of(random, script->variant_count - 1);
}

static struct calls from_a_size(const struct script *script, uint64_t *random)
{
    uint64_t top[] = {script->starts[EVENTFUL_STARTS].top_n, script->top_m};
    return (struct calls){SIZE_FROM,
                          (uint64_t)log_between(random, 16, (double)size_of(script, top))};
}

static struct calls about_a_round_size(const struct script *script, uint64_t *random)
{
    unsigned octaves = (unsigned)log2((double)script->starts[EVENTFUL_STARTS].top_n);
    uint64_t round = UINT64_C(16) << one_of(random, octaves - 4);
    return (struct calls){N_EXACTLY, round - 1 + one_of(random, 3)};
}

/* Like a 16-bit counter under "n < 1000", or a vector loop under "n >= 64". */
static struct calls outside_the_rule(const struct variant *variant, uint64_t *random)
{
    double margin = log_between(random, 1, 64);
    if (variant->when_below)
        return (struct calls){SIZE_FROM, (uint64_t)((double)variant->when_below * margin)};
    return (struct calls){SIZE_BELOW, (uint64_t)((double)variant->when_from / margin)};
}

static void make_wrong(const struct script *script, struct variant *variant, uint64_t *random)
{
    bool guarded = variant->valid.kind == EVERY_CALL && (variant->when_from || variant->when_below);
    if (guarded && chance(random, variant->when_below ? 0.7 : 0.25))
        variant->wrong = outside_the_rule(variant, random);
    else if (chance(random, 0.25))
        variant->wrong = (struct calls){EVERY_CALL, 0};
    else if (chance(random, 0.6))
        variant->wrong = about_a_round_size(script, random);
    else
        variant->wrong = from_a_size(script, random);
}

static void add_faults(struct script *script, uint64_t *random)
{
    struct variant *variants = script->builds[0].variants;
    double budget_ns = (double)script->budget_ns;
    for (unsigned i = 0; i < script->variant_count; i++) {
        if (chance(random, 0.1))
            variants[i].setup_ns = budget_ns * log_between(random, 0.2, 5);
        if (chance(random, 0.1))
            variants[i].first_call_ns = budget_ns * log_between(random, 0.2, 5);
        if (i && chance(random, 0.15))
            make_wrong(script, &variants[i], random);
    }
    if (chance(random, 0.1)) {
        struct variant *variant = &variants[any_rival(script, random)];
        variant->fails = (chance(random, 0.6) ? from_a_size : about_a_round_size)(script, random);
    }
    if (chance(random, 0.05)) {
        struct variant *variant = &variants[any_rival(script, random)];
        variant->crashes = (chance(random, 0.6) ? from_a_size : about_a_round_size)(script, random);
    }
}

/* The rules stay as they were, and a version is seldom raised. */
static void rebuild(const struct script *script, struct build *build, uint64_t *random)
{
    struct variant *changed = &build->variants[one_of(random, script->variant_count)];
    if (chance(random, 0.6)) {
        changed->curve.overhead_ns *= log_between(random, 0.5, 2);
        changed->curve.rate_ns *= log_between(random, 0.4, 2.5);
    }
    for (unsigned i = 1; i < script->variant_count; i++) {
        struct variant *variant = &build->variants[i];
        if (chance(random, 0.5))
            variant->wrong = variant->fails = variant->crashes = (struct calls){NO_CALL, 0};
        if (chance(random, 0.1))
            make_wrong(script, variant, random);
    }
    changed->version += chance(random, 0.15);
    build->version += chance(random, 0.1);
}

static void add_events(const struct script *script, struct events *events, uint64_t *random)
{
    double budget_ns = (double)script->budget_ns;
    if (chance(random, 0.25)) {
        events->pause_ns = budget_ns * between(random, 1, 5);
        if (chance(random, 0.6))
            events->pause_at_ns = between(random, 1, budget_ns);
        else
            events->pause_at_step = (uint64_t)log_between(random, 1, 10000);
    }
    if (chance(random, 0.1)) {
        double span_ns = budget_ns + events->pause_ns;
        for (unsigned i = 0; i < script->variant_count; i++) {
            const struct variant *variant = &script->builds[events->build].variants[i];
            span_ns += variant->setup_ns + variant->first_call_ns;
        }
        events->kill_at_ns = between(random, 1, span_ns);
    }
    if (chance(random, 0.1))
        events->fail_once_at_ns = between(random, 1, budget_ns);
    if (chance(random, 0.05))
        events->failing = one_of(random, script->variant_count);
}

static void spare_variant(struct variant *variant, unsigned hardships)
{
    if (!(hardships & WRONG_ANSWERS))
        variant->wrong.kind = NO_CALL;
    if (!(hardships & FAILURES))
        variant->fails.kind = NO_CALL;
    if (!(hardships & CRASHES))
        variant->crashes.kind = NO_CALL;
    if (!(hardships & SLOW_STARTS))
        variant->setup_ns = variant->first_call_ns = 0;
}

static void spare(struct script *script, unsigned hardships)
{
    if (!(hardships & NOISE))
        script->noise = 0;
    for (unsigned build = 0; build < BUILDS; build++)
        for (unsigned i = 0; i < script->variant_count; i++)
            spare_variant(&script->builds[build].variants[i], hardships);
    for (struct events *events = script->starts; events < script->starts + MOST_STARTS; events++) {
        if (!(hardships & PAUSES))
            events->pause_ns = 0;
        if (!(hardships & KILLS))
            events->kill_at_ns = 0;
        if (!(hardships & FAILURES)) {
            events->fail_once_at_ns = 0;
            events->failing = HWPICK_NO_VARIANT;
        }
        if (!(hardships & REBUILDS))
            events->build = 0;
        if (!(hardships & WIDENING))
            events->top_n = script->starts[EVENTFUL_STARTS].top_n;
    }
}

static void choose_ranges(struct script *script, uint64_t *random)
{
    if (chance(random, 0.2))
        script->form = chance(random, 0.5) ? TWO_SIZES : SIZE_AND_CATEGORY;
    if (script->form == TWO_SIZES)
        script->top_m = UINT64_C(16) << one_of(random, 4);
    script->least_n = chance(random, 0.8) ? one_of(random, 2) : 2 + one_of(random, 13);
    double octaves = between(random, 11, script->form == TWO_SIZES ? 16 : 23);
    uint64_t top_n = (uint64_t)exp2(chance(random, 0.7) ? floor(octaves) : octaves);
    unsigned widened = chance(random, 0.2) ? 1 + one_of(random, BUILDS - 1) : 0;
    uint64_t narrow_n = top_n >> (1 + one_of(random, 5));
    for (unsigned start = 0; start < MOST_STARTS; start++)
        script->starts[start] = (struct events){.top_n = start < widened ? narrow_n : top_n,
                                                .failing = HWPICK_NO_VARIANT};
}

void write_script(struct script *script, uint64_t seed, unsigned hardships)
{
    *script = (struct script){.seed = seed};
    uint64_t random = hwpick__random(&seed);
    /* From 5 to 200 ms, and half are under 13. */
    script->budget_ns = (uint64_t)(5 * pow(40, pow(hwpick__random_unit(&random), 2))) * HWPICK_MS;
    script->noise = between(&random, 0, 0.05);
    choose_ranges(script, &random);
    invent_variants(script, &random, script->starts[EVENTFUL_STARTS].top_n);
    add_faults(script, &random);
    for (unsigned start = 0, build = 0; start < MOST_STARTS; start++) {
        if (start && start < BUILDS && chance(&random, 0.12)) {
            script->builds[build + 1] = script->builds[build];
            rebuild(script, &script->builds[++build], &random);
        }
        script->starts[start].build = build;
        if (start < EVENTFUL_STARTS)
            add_events(script, &script->starts[start], &random);
    }
    spare(script, hardships);
}
