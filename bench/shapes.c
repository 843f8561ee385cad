/* How well routes fitted to published timings of scattered calls choose on calls that the fit never
 * saw. Nothing here is timed, so the figures are the same on every machine. */
#include "set.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static hwpick_op *fit_even_rows(struct set *set, hwpick_context *context)
{
    struct hwpick_timing *timings =
        set_allocate(set, (set->row_count / 2 + 1) * set->variant_count, sizeof *timings);
    size_t count = 0;
    for (size_t row = 0; row < set->row_count; row += 2) {
        for (size_t i = 0; i < set->variant_count; i++) {
            double time_ns = set->times_ns[row * set->variant_count + i];
            timings[count] = (struct hwpick_timing){.time_ns = time_ns, .variant = i};
            memcpy(timings[count].sizes, set->calls[row], sizeof *set->calls);
            count += time_ns > 0;
        }
    }
    hwpick_op *op = set_create_op(set, context);
    bench_require(hwpick_op_import(op, timings, count, sizeof *timings));
    return op;
}

/* The baseline: one order for all calls, by each variant's mean loss on the rows that were fitted.
 */
static void order_variants(const struct set *set, double *losses)
{
    for (size_t i = 0; i < set->variant_count; i++) {
        double sum = 0, count = 0;
        for (size_t row = 0; row < set->row_count; row += 2) {
            double time_ns = set->times_ns[row * set->variant_count + i];
            sum += time_ns > 0 ? log(time_ns / set_least_ns(set, row)) : 0;
            count += time_ns > 0;
        }
        losses[i] = count > 0 ? sum / count : 1e9;
    }
}

struct scores {
    double routed, fixed;
};

static struct scores score_rows(const struct set *set, const hwpick_op *op, size_t first_row)
{
    double losses[HWPICK_MAX_VARIANTS], routed = 0, fixed = 0, count = 0;
    order_variants(set, losses);
    for (size_t row = first_row; row < set->row_count; row += 2) {
        const double *times_ns = set->times_ns + row * set->variant_count;
        bool timed[HWPICK_MAX_VARIANTS];
        size_t first = HWPICK_NO_VARIANT;
        for (size_t i = 0; i < set->variant_count; i++) {
            timed[i] = times_ns[i] > 0;
            first =
                timed[i] && (first == HWPICK_NO_VARIANT || losses[i] < losses[first]) ? i : first;
        }
        if (first == HWPICK_NO_VARIANT)
            continue;
        routed += log(times_ns[hwpick_pick_among(op, set->calls[row], set->dim_count, timed)] /
                      set_least_ns(set, row));
        fixed += log(times_ns[first] / set_least_ns(set, row));
        count++;
    }
    return (struct scores){exp(routed / count), exp(fixed / count)};
}

static struct scores bench_set(const char *path)
{
    struct set set = {0};
    set_read(&set, path);
    hwpick_context *context;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    const hwpick_op *op = fit_even_rows(&set, context);
    struct scores unseen = score_rows(&set, op, 1);
    printf("%-22s %6zu %5zu %9zu %8.3f %12.3f %13.3f\n", strrchr(path, '/') + 1, set.row_count,
           set.dim_count, set.variant_count, unseen.routed, unseen.fixed,
           score_rows(&set, op, 0).routed);
    hwpick_close(context);
    set_release(&set);
    return unseen;
}

int main(void)
{
    glob_t found;
    if (!set_find_all(&found))
        return 0;
    double routed[MAX_SETS], fixed[MAX_SETS];
    size_t count = found.gl_pathc < MAX_SETS ? found.gl_pathc : MAX_SETS;
    printf("%-22s  calls  dims  variants   routed  fixed order  fitted calls\n", "set");
    for (size_t i = 0; i < count; i++) {
        struct scores scores = bench_set(found.gl_pathv[i]);
        routed[i] = scores.routed;
        fixed[i] = scores.fixed;
    }
    globfree(&found);
    double mean = bench_geometric_mean(routed, count);
    printf("%-45s %8.3f %12.3f\n", "geometric mean", mean, bench_geometric_mean(fixed, count));
    return bench_verdict("chosen time / best time", mean, 1.045) ? 0 : 1;
}
