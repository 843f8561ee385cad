#include "set.h"

#include "base/file.h"

#include <math.h>
#include <stdio.h>

void *set_allocate(struct set *set, size_t count, size_t size)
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
    set->cells = set_allocate(set, (lines + 1) * set->column_count, sizeof *set->cells);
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

void set_read(struct set *set, const char *path)
{
    bench_require(hwpick__file_read(path, SIZE_MAX, &set->text));
    split_cells(set);
    read_header(set);
    set->calls = set_allocate(set, set->row_count, sizeof *set->calls);
    set->times_ns = set_allocate(set, set->row_count * set->variant_count, sizeof(double));
    for (size_t row = 0; row < set->row_count; row++) {
        for (size_t dim = 0; dim < set->dim_count; dim++)
            bench_require(hwpick__dim_parse(&set->dims.dims[dim], cell(set, row, dim),
                                            &set->calls[row][dim]));
        for (size_t i = 0; i < set->variant_count; i++)
            hwpick__parse_real(cell(set, row, set->dim_count + i),
                               &set->times_ns[row * set->variant_count + i]);
    }
}

double set_least_ns(const struct set *set, size_t row)
{
    double least = INFINITY;
    for (size_t i = 0; i < set->variant_count; i++) {
        double time_ns = set->times_ns[row * set->variant_count + i];
        least = time_ns > 0 ? fmin(least, time_ns) : least;
    }
    return least;
}

void set_release(struct set *set)
{
    hwpick__arena_release(&set->arena);
    hwpick__buffer_release(&set->text);
}

hwpick_op *set_create_op(const struct set *set, hwpick_context *context)
{
    hwpick_op *op;
    bench_require(hwpick_op_create(
        context, &op,
        HWPICK_OP(.name = "shapes", .dims = set->dims.text, .variants = set->variants,
                  .variant_count = set->variant_count, .variant_size = sizeof *set->variants)));
    return op;
}

bool set_find_all(glob_t *found)
{
    const char *corpus = getenv("HWPICK_CORPUS");
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/shapes/*.csv", corpus ? corpus : "../shared/data");
    if (glob(pattern, 0, NULL, found) == 0)
        return true;
    printf("skipped: nothing matches %s\n", pattern);
    return false;
}
