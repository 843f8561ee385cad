#include "keys.h"

#include <math.h>

const char *const key_kind_names[KEY_KINDS] = {"random", "nearly sorted", "few-valued"};

static uint32_t draw(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 32);
}

size_t keys_draw_length(uint64_t *state)
{
    return (size_t)(MIN_KEYS * pow((double)MAX_KEYS / MIN_KEYS, draw(state) / 0x1p32));
}

void keys_fill(uint32_t *keys, size_t n, enum key_kind kind, uint64_t *state)
{
    uint32_t base = draw(state) / 2 + 0x100000;
    for (size_t i = 0; i < n; i++) {
        uint32_t bits = draw(state);
        if (kind == RANDOM_KEYS)
            keys[i] = bits;
        else if (kind ==
                 NEARLY_SORTED_KEYS) /* Times, of which one in 32 is up to 16 places late. */
            keys[i] = base + (uint32_t)i * 1000 - (bits >> 27 ? 0 : bits % 16000);
        else /* Four labels. */
            keys[i] = (base + (bits >> 30)) * 2654435761U;
    }
}
