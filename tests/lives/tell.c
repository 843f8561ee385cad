/* The story of a life that is replayed. */
#include "lives.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const char *const offence_texts[OFFENCES] = {
    [OUTSIDE_VALID] = "called or picked a variant outside `valid`",
    [PICKED_WRONG] = "picked a variant that it had found wrong",
    [PICKED_UNGUARDED] = "picked one outside its `when`, where it is faulty",
    [CRASHED_AGAIN] = "crashed twice in one variant of one build",
    [NEVER_SETTLED] = "made calls at each start from the 10th to the 20th",
    [OVER_RULES] = "had a start over 1.05x the rules",
    [FAR_FROM_BEST] = "was over 1.03x the best at the 10th start",
    [OVER_RULES_BEYOND] = "had a start over 1.05x the rules beyond the range",
    [FAULT_MISSED] = "then overruled a rule into a fault by a power of two",
    [TENTH_CALLS] = "made calls at the 10th start",
};

void tell(const struct life *life, const char *format, ...)
{
    if (!life->verbosity)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static void tell_calls(const struct script *script, const char *what, struct calls calls)
{
    char text[TEXT_BYTES];
    if (calls.kind != NO_CALL)
        printf("; %s %s", what, calls_text(script, calls, text) ? text : "everywhere");
}

static void tell_variant(const struct script *script, const struct variant *variant)
{
    static const char *const shapes[] = {"size", "size log size", "size^2"};
    const struct curve *curve = &variant->curve;
    char text[TEXT_BYTES];
    printf("%.0f + %.3g %s ns", curve->overhead_ns, curve->rate_ns, shapes[curve->shape]);
    if (curve->step > 1)
        printf(", x%.2f from %.0f", curve->step, curve->step_size);
    if (script->form == TWO_SIZES)
        printf(", x m^%.2f", curve->m_power);
    for (unsigned i = 0; script->form == SIZE_AND_CATEGORY && i < CATEGORIES; i++)
        printf(", %c x%.2f", 'a' + (int)i, curve->by_category[i]);
    if (when_text(script, variant, text))
        printf("; when %s", text);
    if (variant->valid.kind != EVERY_CALL)
        tell_calls(script, "valid", variant->valid);
    tell_calls(script, "WRONG", variant->wrong);
    tell_calls(script, "FAILS", variant->fails);
    tell_calls(script, "CRASHES", variant->crashes);
    if (variant->setup_ns > 0)
        printf("; set-up %.1f ms", variant->setup_ns / 1e6);
    if (variant->first_call_ns > 0)
        printf("; first call %.1f ms", variant->first_call_ns / 1e6);
    if (variant->version)
        printf("; version %" PRIu64, variant->version);
    putchar('\n');
}

void tell_plan(const struct life *life)
{
    const struct script *script = &life->script;
    const struct events *events = events_of(life);
    if (life->start == 0 || events[-1].build != events->build) {
        printf("build %u, version %" PRIu64 ", budget %" PRIu64 " ms, noise %.1f%%\n",
               events->build, script->builds[events->build].version, script->budget_ns / HWPICK_MS,
               100 * script->noise);
        for (unsigned i = 0; i < script->variant_count; i++) {
            printf("  v%u: ", i);
            tell_variant(script, &variants_of(life)[i]);
        }
    }
    printf("start %u: n %" PRIu64 " to %" PRIu64, life->start + 1, script->least_n, events->top_n);
    if (script->form == TWO_SIZES)
        printf(", m 1 to %" PRIu64, script->top_m);
    if (events->failing != HWPICK_NO_VARIANT)
        printf("; v%u fails throughout", events->failing);
    putchar('\n');
}

/* What the rules, or the best, would choose along n. */
static void tell_choices(const struct life *life, bool by_rules, uint64_t second)
{
    const struct script *script = &life->script;
    const struct variant *variants = variants_of(life);
    printf("  %s", by_rules ? "rules" : "best");
    if (script->form != ONE_SIZE)
        printf(" at %s = %" PRIu64, script->form == TWO_SIZES ? "m" : "kind", second);
    unsigned last = HWPICK_NO_VARIANT;
    for (uint64_t n = 1; n <= events_of(life)->top_n * BEYOND; n += 1 + n / 64) {
        uint64_t call[] = {n < 16 ? n : n / 16 * 16, second};
        unsigned choice = 0;
        for (unsigned i = 1; i < script->variant_count; i++)
            if (serves(life, i, call) && (by_rules ? when_holds(script, &variants[i], call)
                                                   : cost_ns(script, &variants[i], call) <
                                                         cost_ns(script, &variants[choice], call)))
                choice = i;
        if (choice != last)
            printf("%s v%u from %" PRIu64, n == 1 ? ":" : ",", choice, call[0]);
        last = choice;
    }
    putchar('\n');
}

void tell_routes(const struct life *life, hwpick_op *op)
{
    const struct script *script = &life->script;
    const struct hwpick_routes *routes;
    if (hwpick_routes_create(op, &routes) == HWPICK_OK)
        fputs(routes->text, stdout);
    hwpick_routes_destroy(routes);
    tell_choices(life, true, script->form == TWO_SIZES);
    tell_choices(life, false, script->form == TWO_SIZES);
    if (script->form == TWO_SIZES)
        tell_choices(life, false, script->top_m);
    for (unsigned i = 1; script->form == SIZE_AND_CATEGORY && i < CATEGORIES; i++)
        tell_choices(life, false, i);
}
