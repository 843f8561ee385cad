/* The first build's variants: random cost curves, and the rules of an author who knows them
 * roughly. */
#include "lives.h"

enum { STEPS_AN_OCTAVE = 4, MOST_STRETCHES = 160 };

static unsigned fastest(const struct variant *variants, unsigned count, double size)
{
    unsigned best = 0;
    for (unsigned i = 1; i < count; i++)
        if (curve_ns(&variants[i].curve, size) < curve_ns(&variants[best].curve, size))
            best = i;
    return best;
}

static double least_ns(const struct variant *variants, unsigned count, double size)
{
    return curve_ns(&variants[fastest(variants, count, size)].curve, size);
}

static void pass_through(struct curve *curve, double size, double ns)
{
    curve->rate_ns = 1;
    curve->rate_ns = (ns - curve->overhead_ns) / (curve_ns(curve, size) - curve->overhead_ns);
}

static struct curve any_curve(uint64_t *random, double top)
{
    struct curve curve = {.step_size = log_between(random, 64, top),
                          .m_power = between(random, -0.15, 0.15)};
    curve.step = chance(random, 0.3) ? between(random, 1.2, 2.5) : 1;
    for (unsigned i = 0; i < CATEGORIES; i++)
        curve.by_category[i] = log_between(random, 0.7, 1.4);
    return curve;
}

/* At the top of the range, a call takes from a 20th to a 1,000th of the budget. */
static struct curve reference_curve(uint64_t *random, double top, double budget_ns)
{
    struct curve curve = any_curve(random, top);
    curve.shape = chance(random, 0.5) ? LINEAR : chance(random, 0.6) ? N_LOG_N : QUADRATIC;
    curve.overhead_ns = log_between(random, 50, 1000);
    pass_through(&curve, top, budget_ns / log_between(random, 20, 1000));
    return curve;
}

/* One that crosses the best of the earlier ones, or runs close beside one of them. */
static struct curve rival_curve(uint64_t *random, double top, const struct variant *earlier,
                                unsigned count)
{
    struct curve curve = any_curve(random, top);
    double crossing = log_between(random, 8, top), ns = least_ns(earlier, count, crossing);
    double kind = hwpick__random_unit(random);
    if (kind < 0.6) {
        curve.shape = chance(random, 0.8) ? LINEAR : N_LOG_N;
        curve.overhead_ns = ns * between(random, 0.3, 0.95);
    } else if (kind < 0.85) {
        curve.shape = QUADRATIC;
        curve.overhead_ns = least_ns(earlier, count, 1) * between(random, 0.3, 0.8);
    } else {
        const struct curve *peer = &earlier[one_of(random, count)].curve;
        curve.shape = peer->shape;
        curve.overhead_ns = peer->overhead_ns * log_between(random, 0.7, 1.5);
        curve.rate_ns = peer->rate_ns * log_between(random, 0.7, 1.5);
        return curve;
    }
    pass_through(&curve, crossing, ns);
    return curve;
}

static struct calls any_validity(const struct script *script, uint64_t *random, double top)
{
    if (!chance(random, 0.25))
        return (struct calls){EVERY_CALL, 0};
    if (script->form == SIZE_AND_CATEGORY && chance(random, 0.5))
        return (struct calls){NOT_CATEGORY, one_of(random, CATEGORIES)};
    if (chance(random, 0.5))
        return (struct calls){N_MULTIPLE, UINT64_C(2) << one_of(random, 4)};
    if (chance(random, 0.5))
        return (struct calls){SIZE_FROM, (uint64_t)log_between(random, 4, top / 4)};
    return (struct calls){SIZE_BELOW, (uint64_t)log_between(random, 64, top)};
}

/* Sizes over which one variant is the fastest. The last has no end. */
struct stretch {
    unsigned variant;
    double from, octaves;
};

/* The author has each border wrong by up to a factor of two, but has their order right. */
static unsigned guess_stretches(const struct script *script, uint64_t *random, double top,
                                struct stretch *stretches)
{
    unsigned count = 0;
    for (unsigned step = 0; step <= log2(top * BEYOND) * STEPS_AN_OCTAVE; step++) {
        double size = exp2((double)step / STEPS_AN_OCTAVE);
        unsigned best = fastest(script->builds[0].variants, script->variant_count, size);
        if (!count) {
            stretches[count++] = (struct stretch){.variant = best};
        } else if (stretches[count - 1].variant != best) {
            double from = fmax(size * log_between(random, 0.5, 2), stretches[count - 1].from + 2);
            stretches[count++] = (struct stretch){.variant = best, .from = from};
        }
        stretches[count - 1].octaves += 1.0 / STEPS_AN_OCTAVE;
    }
    return count;
}

/* A variant gets its longest stretch. Its rule needs no end if later variants take all the rest. */
static void write_rule(struct variant *variant, unsigned index, const struct stretch *stretches,
                       unsigned count, double top)
{
    unsigned own = count;
    for (unsigned i = 0; i < count; i++)
        if (stretches[i].variant == index &&
            (own == count || stretches[i].octaves > stretches[own].octaves))
            own = i;
    variant->when_from = (uint64_t)(own < count ? stretches[own].from : top * BEYOND * 4);
    for (unsigned i = own + 1; i < count; i++)
        if (stretches[i].variant < index)
            variant->when_below = (uint64_t)stretches[own + 1].from;
}

void invent_variants(struct script *script, uint64_t *random, uint64_t top_n)
{
    struct variant *variants = script->builds[0].variants;
    double top = (double)size_of(script, (uint64_t[]){top_n, script->top_m});
    script->variant_count = 2 + one_of(random, MOST_VARIANTS - 1);
    variants[0].curve = reference_curve(random, top, (double)script->budget_ns);
    variants[0].valid.kind = EVERY_CALL;
    for (unsigned i = 1; i < script->variant_count; i++) {
        variants[i].curve = rival_curve(random, top, variants, i);
        variants[i].valid = any_validity(script, random, top);
    }
    struct stretch stretches[MOST_STRETCHES];
    unsigned count = guess_stretches(script, random, top, stretches);
    for (unsigned i = 1; i < script->variant_count; i++)
        write_rule(&variants[i], i, stretches, count, top);
}
