#include "route/table.h"

#include "base/width.h"

#include <math.h>
#include <string.h>

/* With more dimensions than this deciding, most of their cells would say "any". */
enum { MOST_DIM_COLUMNS = 4, MOST_COLUMNS = MOST_DIM_COLUMNS + 5 };

void hwpick__deciding_write(const struct hwpick__dims *dims, uint64_t deciding,
                            struct hwpick__buffer *out)
{
    hwpick__buffer_puts(out, "decided by:");
    for (size_t i = 0; i < dims->count; i++)
        if (deciding >> i & 1)
            hwpick__buffer_printf(out, " %s%s", dims->dims[i].name, deciding >> i > 1 ? "," : "");
    hwpick__buffer_puts(out, deciding ? "\n" : " no dimension\n");
}

static const char *size_side_text(struct hwpick__arena *arena, uint64_t min, uint64_t max)
{
    if (max == UINT64_MAX)
        return hwpick__arena_printf(arena, "%s and up", hwpick__size_text(min).text);
    if (min == max)
        return hwpick__arena_strdup(arena, hwpick__size_text(min).text);
    return hwpick__arena_printf(arena, "%s to %s", hwpick__size_text(min).text,
                                hwpick__size_text(max).text);
}

/* A real's bound is often just beside a round one, `outside`, and is then told by that. */
static bool take_rounder(uint64_t inside, uint64_t outside, struct hwpick__number_text *out)
{
    struct hwpick__number_text other = hwpick__real_text(hwpick_real_value(outside));
    *out = hwpick__real_text(hwpick_real_value(inside));
    bool is_rounder =
        isfinite(hwpick_real_value(outside)) && strlen(other.text) < strlen(out->text);
    *out = is_rounder ? other : *out;
    return is_rounder;
}

static const char *real_side_text(struct hwpick__arena *arena, uint64_t min, uint64_t max)
{
    struct hwpick__number_text low, high;
    bool above = take_rounder(min, min - 1, &low), below = take_rounder(max, max + 1, &high);
    if (!min)
        return hwpick__arena_printf(arena, "%s %s", below ? "below" : "up to", high.text);
    if (max == UINT64_MAX)
        return hwpick__arena_printf(arena, "%s%s%s", above ? "above " : "", low.text,
                                    above ? "" : " and up");
    if (min == max)
        return hwpick__arena_strdup(arena, hwpick__real_text(hwpick_real_value(min)).text);
    return hwpick__arena_printf(arena, "%s%s to %s%s", above ? "above " : "", low.text,
                                below ? "below " : "", high.text);
}

/* NULL if it may be anything. */
static const char *side_text(struct hwpick__arena *arena, const struct hwpick__dims *dims,
                             const struct hwpick__listed *item, size_t dim)
{
    uint64_t min = item->route.min[dim], max = item->route.max[dim];
    if (!min && max == UINT64_MAX)
        return item->categories[dim];
    return dims->dims[dim].kind == HWPICK_DIM_REAL ? real_side_text(arena, min, max)
                                                   : size_side_text(arena, min, max);
}

const char *hwpick__calls_text(struct hwpick__arena *arena, const struct hwpick__dims *dims,
                               const struct hwpick__listed *item)
{
    if (item->stray)
        return item->stray;
    struct hwpick__arena scratch = {0};
    struct hwpick__buffer text = {0};
    for (size_t dim = 0; dim < dims->count; dim++) {
        const char *side = side_text(&scratch, dims, item, dim);
        if (side)
            hwpick__buffer_printf(&text, "%s%s %s", text.len ? ", " : "", dims->dims[dim].name,
                                  side);
    }
    if (item->where)
        hwpick__buffer_printf(&text, "%s%s", text.len ? ", " : "", item->where);
    arena->failed |= text.failed || scratch.failed;
    const char *copy = text.len ? hwpick__arena_strdup(arena, text.text) : "every call";
    hwpick__buffer_release(&text);
    hwpick__arena_release(&scratch);
    return copy;
}

struct table_plan {
    const struct hwpick_op_params *op;
    const struct hwpick__dims *dims;
    uint32_t dim_columns; /* Bit i: dimension i has one. */
    bool has_where, has_calls;
    struct hwpick__arena arena;
};

static const char *margin_text(struct table_plan *plan, const struct hwpick_route *route)
{
    if (route->runner_up == HWPICK_NO_VARIANT)
        return "-";
    const char *rival = plan->op->variants[route->runner_up].name;
    if (route->tie)
        return hwpick__arena_printf(&plan->arena, "tie with %s", rival);
    bool behind = route->margin < 1;
    return hwpick__arena_printf(
        &plan->arena, "%sx %s %s",
        hwpick__decimal_text(behind ? 1 / route->margin : route->margin, 2).text,
        behind ? "behind" : "over", rival);
}

/* The outermost dimension comes first, as the routes are sorted. A NULL item gives the titles.
 * Returns how many cells there are. */
static size_t route_cells(struct table_plan *plan, const struct hwpick__listed *item,
                          const char **cells)
{
    const struct hwpick_route *route = item ? &item->route : NULL;
    size_t count = 0;
    if (plan->op->flags & HWPICK_OP_BY_CORE)
        cells[count++] = item ? hwpick_core_order_name(route->core) : "core";
    for (size_t dim = plan->dims->count; dim-- > 0;) {
        if (!(plan->dim_columns >> dim & 1))
            continue;
        const char *side =
            item ? side_text(&plan->arena, plan->dims, item, dim) : plan->dims->dims[dim].name;
        cells[count++] = side ? side : "any";
    }
    cells[count++] = item ? plan->op->variants[route->variant].name : "variant";
    cells[count++] = !item ? "source" : route->live ? "learnt" : hwpick_source_name(route->source);
    cells[count++] = item ? margin_text(plan, route) : "margin";
    if (plan->has_calls)
        cells[count++] = item ? route->calls_text : "calls";
    else if (plan->has_where)
        cells[count++] = !item ? "where" : item->where ? item->where : "-";
    return count;
}

static void write_cells(const char *const *cells, size_t lines, size_t columns,
                        struct hwpick__buffer *out)
{
    size_t widths[MOST_COLUMNS] = {0};
    for (size_t i = 0; i < lines * columns; i++)
        if (hwpick__text_width(cells[i]) > widths[i % columns])
            widths[i % columns] = hwpick__text_width(cells[i]);
    for (size_t i = 0; i < lines * columns; i++) {
        if (i % columns + 1 < columns)
            hwpick__buffer_printf(out, "%s%*s  ", HWPICK__PAD(cells[i], widths[i % columns]));
        else
            hwpick__buffer_printf(out, "%s\n", cells[i]);
    }
}

void hwpick__table_write(const struct hwpick_op_params *op, const struct hwpick__dims *dims,
                         uint32_t deciding, struct hwpick__listed *const *items, size_t count,
                         struct hwpick__buffer *out)
{
    bool is_plain = hwpick__dims_are_plain(dims);
    size_t deciders = 0;
    for (size_t dim = 0; dim < dims->count; dim++)
        deciders += deciding >> dim & 1;
    struct table_plan plan = {.op = op, .dims = dims, .has_calls = deciders > MOST_DIM_COLUMNS};
    plan.dim_columns = is_plain ? UINT32_MAX : plan.has_calls ? 0 : deciding;
    for (size_t i = 0; i < count; i++)
        plan.has_where |= items[i]->where != NULL;

    const char **cells = hwpick__arena_alloc(&plan.arena, count + 1, MOST_COLUMNS * sizeof *cells);
    size_t columns = cells ? route_cells(&plan, NULL, cells) : 0;
    for (size_t i = 0; cells && i < count; i++)
        route_cells(&plan, items[i], cells + (i + 1) * columns);
    out->failed |= plan.arena.failed;
    if (cells && !plan.arena.failed)
        write_cells(cells, count + 1, columns, out);
    if (!is_plain)
        hwpick__deciding_write(dims, deciding, out);
    hwpick__arena_release(&plan.arena);
}
