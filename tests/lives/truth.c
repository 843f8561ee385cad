/* What a script says of a call, worked out without the library. */
#include "lives.h"

#include <inttypes.h>
#include <stdio.h>

uint64_t size_of(const struct script *script, const uint64_t *call)
{
    return script->form == TWO_SIZES ? call[0] * call[1] : call[0];
}

bool among(const struct script *script, struct calls calls, const uint64_t *call)
{
    switch (calls.kind) {
    case SIZE_FROM:
        return size_of(script, call) >= calls.value;
    case SIZE_BELOW:
        return size_of(script, call) < calls.value;
    case N_EXACTLY:
        return call[0] == calls.value;
    case N_MULTIPLE:
        return call[0] % calls.value == 0;
    case NOT_CATEGORY:
        return call[1] != calls.value;
    default:
        return calls.kind == EVERY_CALL;
    }
}

bool when_holds(const struct script *script, const struct variant *variant, const uint64_t *call)
{
    uint64_t size = size_of(script, call);
    return size >= variant->when_from && (!variant->when_below || size < variant->when_below);
}

double curve_ns(const struct curve *curve, double size)
{
    double items = size;
    if (curve->shape != LINEAR)
        items *= curve->shape == QUADRATIC ? size : log2(size + 2);
    return curve->overhead_ns +
           curve->rate_ns * items * (size >= curve->step_size ? curve->step : 1);
}

double cost_ns(const struct script *script, const struct variant *variant, const uint64_t *call)
{
    const struct curve *curve = &variant->curve;
    double ns = curve_ns(curve, (double)size_of(script, call));
    if (script->form == TWO_SIZES)
        return ns * pow((double)call[1] / sqrt((double)script->top_m), curve->m_power);
    return script->form == SIZE_AND_CATEGORY ? ns * curve->by_category[call[1]] : ns;
}

static const char *size_text(const struct script *script)
{
    return script->form == TWO_SIZES ? "n * m" : "n";
}

const char *calls_text(const struct script *script, struct calls calls, char *text)
{
    switch (calls.kind) {
    case SIZE_FROM:
    case SIZE_BELOW:
        snprintf(text, TEXT_BYTES, "%s %s %" PRIu64, size_text(script),
                 calls.kind == SIZE_FROM ? ">=" : "<", calls.value);
        return text;
    case N_EXACTLY:
        snprintf(text, TEXT_BYTES, "n == %" PRIu64, calls.value);
        return text;
    case N_MULTIPLE:
        snprintf(text, TEXT_BYTES, "n %% %" PRIu64 " == 0", calls.value);
        return text;
    case NOT_CATEGORY:
        snprintf(text, TEXT_BYTES, "kind != '%c'", 'a' + (int)calls.value);
        return text;
    default:
        return NULL;
    }
}

const char *when_text(const struct script *script, const struct variant *variant, char *text)
{
    if (!variant->when_below) {
        struct calls from = {variant->when_from ? SIZE_FROM : EVERY_CALL, variant->when_from};
        return calls_text(script, from, text);
    }
    if (!variant->when_from)
        return calls_text(script, (struct calls){SIZE_BELOW, variant->when_below}, text);
    snprintf(text, TEXT_BYTES, "%s >= %" PRIu64 " && %s < %" PRIu64, size_text(script),
             variant->when_from, size_text(script), variant->when_below);
    return text;
}
