/* Which calls the commands are run for. */
#include "calibrate.h"

static bool parse_sizes(struct hwpick__span range, struct hwpick_workload *workload, size_t dim)
{
    uint64_t *fields[] = {&workload->min[dim], &workload->max[dim], &workload->multiple[dim]};
    size_t count = 0;
    for (struct hwpick__span piece; hwpick__span_next(&range, ':', &piece); count++)
        if (count == HWPICK__COUNT(fields) ||
            !hwpick__parse_size(hwpick__span_trim(piece), fields[count]))
            return false;
    uint64_t multiple = workload->multiple[dim] ? workload->multiple[dim] : 1;
    workload->multiple[dim] = multiple;
    workload->max[dim] -= workload->max[dim] % multiple;
    if (count < 2 || !workload->max[dim] || workload->min[dim] > workload->max[dim])
        return false;
    workload->min[dim] += (multiple - workload->min[dim] % multiple) % multiple;
    return true;
}

static bool parse_reals(struct hwpick__span range, struct hwpick_workload *workload, size_t dim)
{
    struct hwpick__span low_text, high_text;
    double low, high;
    if (!hwpick__split_field(range, &low_text, &high_text) || !hwpick__parse_real(low_text, &low) ||
        !hwpick__parse_real(high_text, &high))
        return false;
    workload->min[dim] = hwpick_real(low);
    workload->max[dim] = hwpick_real(high);
    return low <= high;
}

static hwpick_status parse_range(const struct hwpick__dims *dims, size_t dim,
                                 struct hwpick__span range, struct hwpick_workload *workload)
{
    static const char *const forms[] = {
        [HWPICK_DIM_SIZE] = "LO:HI, such as 1:64Mi, with a size above 0 from LO up to HI",
        [HWPICK_DIM_CATEGORY] = "* for all of a category's values, which --where may narrow",
        [HWPICK_DIM_REAL] = "LO:HI, such as 0.001:0.5, with finite numbers from LO up to HI",
    };
    hwpick_dim_kind kind = dims->dims[dim].kind;
    bool fits = kind == HWPICK_DIM_SIZE   ? parse_sizes(range, workload, dim)
                : kind == HWPICK_DIM_REAL ? parse_reals(range, workload, dim)
                                          : hwpick__span_is(hwpick__span_trim(range), "*");
    return fits ? HWPICK_OK
                : HWPICK__FAIL(HWPICK_ERR_INVALID, "--sizes takes %s, not '%.*s' for %s",
                               forms[kind], HWPICK__SHOW(range), dims->dims[dim].name);
}

/* There is one for each dimension, or for each that is not a category. */
static hwpick_status parse_ranges(const struct hwpick__dims *dims, const char *text,
                                  struct hwpick_workload *workload)
{
    struct hwpick__span rest = hwpick__span_of(text), range;
    size_t count = 0, category_count = 0;
    for (struct hwpick__span all = rest; hwpick__span_next(&all, ',', &range);)
        count++;
    for (size_t dim = 0; dim < dims->count; dim++)
        category_count += dims->dims[dim].kind == HWPICK_DIM_CATEGORY;
    if (count != dims->count && count + category_count != dims->count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID,
                            "--sizes gives %zu range%s for the dimensions '%.600s': --dims names "
                            "one for each range",
                            count, count == 1 ? "" : "s", dims->text);
    hwpick_status status = HWPICK_OK;
    for (size_t dim = 0; status == HWPICK_OK && dim < dims->count; dim++) {
        bool is_category = dims->dims[dim].kind == HWPICK_DIM_CATEGORY;
        if (is_category)
            workload->max[dim] = dims->dims[dim].category_count - 1;
        if ((!is_category || count == dims->count) && hwpick__span_next(&rest, ',', &range))
            status = parse_range(dims, dim, range, workload);
    }
    return status;
}

hwpick_status ranges_read(struct declaration *declaration,
                          const struct calibrate_settings *settings,
                          struct hwpick_workload *workload)
{
    workload->where = settings->where;
    if (!settings->calls)
        return parse_ranges(&declaration->dims, settings->sizes, workload);
    struct call_table table = {
        .path = settings->calls, .decimal = settings->decimal, .dims = &declaration->dims};
    struct call_list list;
    hwpick_status status = call_list_read(table, NULL, &declaration->arena, &list);
    workload->calls = list.calls;
    workload->call_count = list.count;
    return status;
}
