/* Where CPUs report a feature, for code that must ask without the library. */
#include "machine/cpu/feature.h"

#include <hwpick/cpu.h>

static void add_feature_bits(struct hwpick_feature_bits *bits, size_t index)
{
    const struct hwpick__feature *feature = &hwpick__features[index];
    if (feature->word)
        bits->cpuid[feature->word - 1] |= UINT32_C(1) << feature->bit;
    if (feature->families & HWPICK__ARM)
        bits->hwcap[feature->hwcap / 64] |= UINT64_C(1) << feature->hwcap % 64;
    bits->xcr0 |= feature->condition == HWPICK__OS_SAVES_YMM     ? XSTATE_YMM
                  : feature->condition == HWPICK__OS_SAVES_ZMM   ? XSTATE_ZMM
                  : feature->condition == HWPICK__OS_SAVES_TILES ? XSTATE_TILES
                  : feature->condition == HWPICK__OS_SAVES_APX   ? XSTATE_APX
                                                                 : 0;
    struct hwpick__span rest = hwpick__span_of(hwpick__feature_needs(index));
    for (struct hwpick__span name; hwpick__span_next(&rest, ' ', &name);)
        if (hwpick__feature_find(name) < hwpick__feature_count)
            add_feature_bits(bits, hwpick__feature_find(name));
}

bool hwpick_feature_bits_add(struct hwpick_feature_bits *bits, const char *fact)
{
    struct hwpick__span name = hwpick__span_of(fact);
    size_t index =
        hwpick__span_skip(&name, "cpu.") ? hwpick__feature_find(name) : hwpick__feature_count;
    if (!bits || index == hwpick__feature_count)
        return false;
    add_feature_bits(bits, index);
    bits->not_on_x86 |= !(hwpick__features[index].families & HWPICK__X86);
    bits->not_on_arm |= !(hwpick__features[index].families & HWPICK__ARM);
    return true;
}
