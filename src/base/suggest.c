/* The name to suggest for a misspelt one. */
#include "base/text.h"

#include <string.h>

enum { MAX_COMPARED = 64 };

/* Edits needed, ignoring case, with a swap of neighbours counted as one. */
static size_t edit_distance(struct hwpick__span a, struct hwpick__span b)
{
    size_t n = a.len < MAX_COMPARED ? a.len : MAX_COMPARED;
    size_t m = b.len < MAX_COMPARED ? b.len : MAX_COMPARED;
    size_t rows[3][MAX_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= m; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= n; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= m; j++) {
            size_t best = above[j - 1] + (hwpick__lower(a.at[i - 1]) != hwpick__lower(b.at[j - 1]));
            size_t gap = (above[j] < row[j - 1] ? above[j] : row[j - 1]) + 1;
            bool swapped =
                i > 1 && j > 1 && a.at[i - 1] == b.at[j - 2] && a.at[i - 2] == b.at[j - 1];
            if (swapped && two_above[j - 2] + 1 < best)
                best = two_above[j - 2] + 1;
            row[j] = gap < best ? gap : best;
        }
    }
    return rows[n % 3][m];
}

void hwpick__nearest_offer(struct hwpick__nearest *nearest, const char *name)
{
    size_t distance = edit_distance(nearest->typed, hwpick__span_of(name));
    /* "avx2" for "cpu.avx2" is one slip, not four. */
    const char *dot = strchr(name, '.');
    if (dot) {
        size_t bare = edit_distance(nearest->typed, hwpick__span_of(dot + 1)) + 1;
        distance = bare < distance ? bare : distance;
    }
    if (!nearest->name || distance < nearest->distance) {
        nearest->name = name;
        nearest->distance = distance;
    }
}
