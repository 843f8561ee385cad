/* Between the dice and a look. Time is mostly in a few dear calls, where a look also costs least,
 * so those are favoured. This runs on cold caches, and so takes no lock and calls no library. */
#include "route/op.h"

#include <string.h>

static uint32_t bits_of_float(float number)
{
    uint32_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

static float float_of_bits(uint32_t bits)
{
    float number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* A float's bits are its logarithm, to within a tenth of an octave. */
static float rough_log2(uint64_t size)
{
    return (float)bits_of_float((float)(int64_t)(size >> 1) * 2 + 1) * 0x1p-23f - 127;
}

static float rough_exp2(float octaves)
{
    octaves = octaves < -30 ? -30 : octaves < 30 ? octaves : 30;
    return float_of_bits((uint32_t)((octaves + 127) * 0x1p23f));
}

void hwpick__desk_set_odds(struct hwpick__desk *desk, const struct hwpick__odds *odds)
{
    HWPICK__STORE_RELAXED(&desk->least_odds, bits_of_float(odds->least));
    HWPICK__STORE_RELAXED(&desk->odds_origin, bits_of_float(odds->origin));
    for (size_t dim = 0; dim < desk->op->dims.count; dim++)
        HWPICK__STORE_RELAXED(&desk->odds_slopes[dim], bits_of_float(odds->slopes[dim]));
}

float hwpick__desk_odds(const struct hwpick__desk *desk, const uint64_t *sizes, size_t size_count)
{
    float least = float_of_bits(HWPICK__LOAD_RELAXED(&desk->least_odds));
    if (!(least > 0 && least < 1))
        return 1;
    float octaves = float_of_bits(HWPICK__LOAD_RELAXED(&desk->odds_origin));
    for (size_t dim = 0; dim < size_count; dim++)
        octaves +=
            float_of_bits(HWPICK__LOAD_RELAXED(&desk->odds_slopes[dim])) * rough_log2(sizes[dim]);
    float odds = least + rough_exp2(octaves);
    return odds < 1 ? odds : 1;
}
