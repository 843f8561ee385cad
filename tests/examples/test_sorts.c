/* The sorting example's variants against qsort(), on its own keys and on awkward ones. */
#include "support/test.h"

#include "keys.h"
#include "sorts.h"

#include <stdlib.h>
#include <string.h>

enum { ALL_LARGEST = KEY_KINDS, EXTREMES, FALLING, ORGAN_PIPE, PATTERNS };

static void fill(uint32_t *keys, uint32_t n, unsigned pattern)
{
    uint64_t state = n;
    keys_fill(keys, n, pattern < KEY_KINDS ? pattern : RANDOM_KEYS, &state);
    for (uint32_t i = 0; i < n && pattern >= KEY_KINDS; i++) {
        const uint32_t choices[] = {UINT32_MAX, keys[i] >> 31 ? UINT32_MAX : 0, n - i,
                                    i < n / 2 ? i : n - i};
        keys[i] = choices[pattern - KEY_KINDS];
    }
}

static int compare_keys(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* The blocks are exact, so that a sanitizer sees a step outside them. */
static void check_variants(uint32_t n, unsigned pattern)
{
    size_t bytes = n * sizeof(uint32_t);
    uint32_t *expected = malloc(bytes + !n), *keys = malloc(bytes + !n),
             *spare = malloc(bytes + !n);
    if (!expected || !keys || !spare)
        abort();
    fill(expected, n, pattern);
    qsort(expected, n, sizeof *expected, compare_keys);
    for (size_t variant = 0; variant < sort_op_params.variant_count; variant++) {
        fill(keys, n, pattern);
        sorts[variant](keys, n, spare);
        assert_memory_equal(keys, expected, bytes);
    }
    free(expected);
    free(keys);
    free(spare);
}

static void every_variant_sorts_as_qsort_does(void **state)
{
    (void)state;
    for (unsigned pattern = 0; pattern < PATTERNS; pattern++) {
        for (uint32_t n = 0; n < 3000; n += n < 70 ? 1 : n / 2)
            check_variants(n, pattern);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_variant_sorts_as_qsort_does)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
