/* How well routes fitted to published timings of scattered calls choose on calls that the fit never
 * saw. Nothing here is timed, so the figures are the same on every machine. */
#include "timing.h"

#include "base/dims.h"
#include "base/file.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MAX_SETS = 64 };

/* A row a call: its dimensions, then a column "t:NAME" for each variant. */
struct set {
    struct hwpick__buffer text;
    struct hwpick__arena arena;
    struct hwpick__span *cells; /* The header's first. */
    size_t row_count, column_count, dim_count, variant_count;
    struct hwpick__dims dims;
    struct hwpick_variant variants[HWPICK_MAX_VARIANTS];
    uint64_t (*calls)[HWPICK_MAX_DIMS];
    double *times_ns; /* By row and variant. 0: it cannot run there. */
};

static void *allocate(struct set *set, size_t count, size_t size)
{
    void *block = hwpick__arena_alloc(&set->arena, count, size);
    bench_require(block ? HWPICK_OK : HWPICK_ERR_NO_MEMORY);
    return block;
}

static struct hwpick__span cell(const struct set *set, size_t row, size_t column)
{
    return hwpick__span_trim(set->cells[(row + 1) * set->column_count + column]);
}

static void split_cells(struct set *set)
{
    struct hwpick__span rest = hwpick__text_of(&set->text), line;
    size_t lines = 0;
    set->column_count = 1;
    for (size_t i = 0; i < rest.len; i++) {
        set->column_count += !lines && rest.at[i] == ',';
        lines += rest.at[i] == '\n';
    }
    set->cells = allocate(set, (lines + 1) * set->column_count, sizeof *set->cells);
    for (lines = 0; hwpick__span_next(&rest, '\n', &line); lines++)
        for (size_t column = 0; column < set->column_count; column++)
            hwpick__span_next(&line, ',', &set->cells[lines * set->column_count + column]);
    set->row_count = lines - 1;
}

/* A column of whole numbers is a size, one of other numbers a real, and any other a category. */
static void declare_dim(const struct set *set, size_t column, struct hwpick__buffer *out)
{
    bool whole = true, numeric = true;
    for (size_t row = 0; row < set->row_count; row++) {
        uint64_t size;
        double real;
        whole &= hwpick__parse_u64(cell(set, row, column), &size);
        numeric &= hwpick__parse_real(cell(set, row, column), &real);
    }
    hwpick__buffer_printf(out, " %.*s%s", HWPICK__SHOW(set->cells[column]),
                          whole     ? ""
                          : numeric ? ":real"
                                    : ":{");
    for (size_t row = 0; !numeric && row < set->row_count; row++) {
        size_t first = 0;
        while (!hwpick__span_equals(cell(set, first, column), cell(set, row, column)))
            first++;
        if (first == row)
            hwpick__buffer_printf(out, "%s%.*s", row ? "," : "",
                                  HWPICK__SHOW(cell(set, row, column)));
    }
    hwpick__buffer_puts(out, numeric ? "" : "}");
}

static void read_header(struct set *set)
{
    struct hwpick__buffer dims = {0};
    for (size_t column = 0; column < set->column_count && set->variant_count < HWPICK_MAX_VARIANTS;
         column++) {
        struct hwpick__span name = hwpick__span_trim(set->cells[column]);
        if (hwpick__span_skip(&name, "t:"))
            set->variants[set->variant_count++].name =
                hwpick__arena_strndup(&set->arena, name.at, name.len);
        else
            declare_dim(set, set->dim_count++, &dims);
    }
    bench_require(hwpick__dims_parse(&set->arena, dims.text, &set->dims));
    hwpick__buffer_release(&dims);
}

static void read_set(struct set *set, const char *path)
{
    bench_require(hwpick__file_read(path, SIZE_MAX, &set->text));
    split_cells(set);
    read_header(set);
    set->calls = allocate(set, set->row_count, sizeof *set->calls);
    set->times_ns = allocate(set, set->row_count * set->variant_count, sizeof(double));
    for (size_t row = 0; row < set->row_count; row++) {
        for (size_t dim = 0; dim < set->dim_count; dim++)
            bench_require(hwpick__dim_parse(&set->dims.dims[dim], cell(set, row, dim),
                                            &set->calls[row][dim]));
        for (size_t i = 0; i < set->variant_count; i++)
            hwpick__parse_real(cell(set, row, set->dim_count + i),
                               &set->times_ns[row * set->variant_count + i]);
    }
}

static hwpick_op *fit_even_rows(struct set *set, hwpick_context *context)
{
    struct hwpick_timing *timings =
        allocate(set, (set->row_count / 2 + 1) * set->variant_count, sizeof *timings);
    size_t count = 0;
    for (size_t row = 0; row < set->row_count; row += 2) {
        for (size_t i = 0; i < set->variant_count; i++) {
            double time_ns = set->times_ns[row * set->variant_count + i];
            timings[count] = (struct hwpick_timing){.time_ns = time_ns, .variant = i};
            memcpy(timings[count].sizes, set->calls[row], sizeof *set->calls);
            count += time_ns > 0;
        }
    }
    hwpick_op *op;
    bench_require(hwpick_op_create(
        context, &op,
        HWPICK_OP(.name = "shapes", .dims = set->dims.text, .variants = set->variants,
                  .variant_count = set->variant_count, .variant_size = sizeof *set->variants)));
    bench_require(hwpick_op_import(op, timings, count, sizeof *timings));
    return op;
}

static double least_time_ns(const struct set *set, size_t row)
{
    double least = INFINITY;
    for (size_t i = 0; i < set->variant_count; i++) {
        double time_ns = set->times_ns[row * set->variant_count + i];
        least = time_ns > 0 ? fmin(least, time_ns) : least;
    }
    return least;
}

/* The baseline: one order for all calls, by each variant's mean loss on the rows that were fitted.
 */
static void order_variants(const struct set *set, double *losses)
{
    for (size_t i = 0; i < set->variant_count; i++) {
        double sum = 0, count = 0;
        for (size_t row = 0; row < set->row_count; row += 2) {
            double time_ns = set->times_ns[row * set->variant_count + i];
            sum += time_ns > 0 ? log(time_ns / least_time_ns(set, row)) : 0;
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
                      least_time_ns(set, row));
        fixed += log(times_ns[first] / least_time_ns(set, row));
        count++;
    }
    return (struct scores){exp(routed / count), exp(fixed / count)};
}

static struct scores bench_set(const char *path)
{
    struct set set = {0};
    read_set(&set, path);
    hwpick_context *context;
    bench_require(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    const hwpick_op *op = fit_even_rows(&set, context);
    struct scores unseen = score_rows(&set, op, 1);
    printf("%-22s %6zu %5zu %9zu %8.3f %12.3f %13.3f\n", strrchr(path, '/') + 1, set.row_count,
           set.dim_count, set.variant_count, unseen.routed, unseen.fixed,
           score_rows(&set, op, 0).routed);
    hwpick_close(context);
    hwpick__arena_release(&set.arena);
    hwpick__buffer_release(&set.text);
    return unseen;
}

int main(void)
{
    const char *corpus = getenv("HWPICK_CORPUS");
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/shapes/*.csv", corpus ? corpus : "../shared/data");
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0) {
        printf("skipped: nothing matches %s\n", pattern);
        return 0;
    }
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
