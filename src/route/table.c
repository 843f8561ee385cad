#include "route/table.h"

#include "route/op.h"

#include <string.h>

/* One block: this, the rows, then the map's ranges. */
struct hwpick__table {
    struct hwpick__table *next;
    /* If set, the map and the one row are empty, so every pick reaches the library. */
    const struct hwpick__table *out_of_order, *in_order;
    struct hwpick__map map;
    struct hwpick_private_index index;
    struct hwpick_private_row rows[];
};

/* Past the rows that the index reaches, the inline pick walks. Beyond this many, the library's
 * binary search is faster. */
enum { MAX_WALKED_ROWS = 12 };

#define FOUR_OF(value) value, value, value, value

static const struct {
    struct hwpick_private_index index;
    struct hwpick_private_row row;
} fallback = {{{FOUR_OF(FOUR_OF(FOUR_OF(sizeof(struct hwpick_private_index))))}},
              {{UINT64_MAX}, {0}, UINT64_MAX}};

static bool maps_equal(const struct hwpick__map *a, const struct hwpick__map *b)
{
    for (size_t level = 0; level < HWPICK_MAX_DIMS; level++)
        if (a->counts[level] != b->counts[level] ||
            memcmp(a->ranges[level], b->ranges[level], a->counts[level] * sizeof **a->ranges) != 0)
            return false;
    return true;
}

static void fill_row(struct hwpick_private_row *row, const struct hwpick__map *map, size_t index)
{
    const struct hwpick__range *source = &map->ranges[1][index];
    row->last_y = source->last;
    for (size_t i = 0; i < source->count && i < HWPICK__COUNT(row->below); i++) {
        const struct hwpick__range *range = &map->ranges[0][source->first + i];
        row->below[i] = range->last + (range->last < UINT64_MAX);
        row->variant[i] = (uint8_t)range->first;
    }
}

/* Points each small second dimension at its row. Returns the last row used. */
static size_t fill_pick_index(struct hwpick_private_index *index, const struct hwpick__map *map)
{
    size_t row = 0;
    for (size_t y = 0; y < HWPICK__COUNT(index->row_offset); y++) {
        row += map->ranges[1][row].last < y;
        index->row_offset[y] = (uint16_t)(sizeof *index + row * sizeof(struct hwpick_private_row));
    }
    return row;
}

static struct hwpick__table *table_create(const struct hwpick__map *map)
{
    /* The inline picks see the plane where the third dimension is 0. */
    size_t plane_rows = map->ranges[2][0].count;
    struct hwpick_private_index index;
    size_t most_rows = fill_pick_index(&index, map) + MAX_WALKED_ROWS;
    size_t row_count = plane_rows < most_rows ? plane_rows : most_rows;
    size_t range_count = map->counts[0] + map->counts[1] + map->counts[2];
    struct hwpick__table *table = hwpick__alloc(1, sizeof *table + row_count * sizeof *table->rows +
                                                       range_count * sizeof **map->ranges);
    if (!table)
        return NULL;
    table->index = index;
    for (size_t i = 0; i < row_count - (row_count < plane_rows); i++)
        fill_row(&table->rows[i], map, i);
    table->rows[row_count - 1].last_y = UINT64_MAX;

    struct hwpick__range *ranges = (struct hwpick__range *)(void *)(table->rows + row_count);
    for (size_t level = 0; level < HWPICK_MAX_DIMS; level++) {
        table->map.ranges[level] = ranges;
        table->map.counts[level] = map->counts[level];
        memcpy(ranges, map->ranges[level], map->counts[level] * sizeof *ranges);
        ranges += map->counts[level];
    }
    return table;
}

hwpick_status hwpick__table_intern(struct hwpick__table **list, const struct hwpick__map *map,
                                   const struct hwpick__table **out)
{
    while (*list && !maps_equal(&(*list)->map, map))
        list = &(*list)->next;
    if (!*list)
        *list = table_create(map);
    *out = *list;
    return *out ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

hwpick_status hwpick__table_pair(struct hwpick__table **list,
                                 const struct hwpick__table *out_of_order,
                                 const struct hwpick__table *in_order,
                                 const struct hwpick__table **out)
{
    if (out_of_order == in_order) {
        *out = in_order;
        return HWPICK_OK;
    }
    while (*list && ((*list)->out_of_order != out_of_order || (*list)->in_order != in_order))
        list = &(*list)->next;
    if (!*list) {
        struct hwpick__table *pair = hwpick__alloc(1, sizeof *pair + sizeof *pair->rows);
        if (!pair)
            return HWPICK_ERR_NO_MEMORY;
        pair->out_of_order = out_of_order;
        pair->in_order = in_order;
        pair->index = fallback.index;
        pair->rows[0].last_y = UINT64_MAX;
        *list = pair;
    }
    *out = *list;
    return HWPICK_OK;
}

void hwpick__tables_destroy(struct hwpick__table *list)
{
    while (list) {
        struct hwpick__table *next = list->next;
        free(list);
        list = next;
    }
}

const struct hwpick_private_index *hwpick__table_index(const struct hwpick__table *table)
{
    return table ? &table->index : &fallback.index;
}

/* The table for the core that the caller is on. NULL: the first variant serves every call. */
static inline const struct hwpick__table *current_table(const hwpick_op *op)
{
    const struct hwpick_private_index *index =
        op ? HWPICK__LOAD_ACQUIRE(&op->index) : &fallback.index;
    if (index == &fallback.index)
        return NULL;
    const struct hwpick__table *table =
        (const void *)((const char *)index - offsetof(struct hwpick__table, index));
    if (!table->in_order)
        return table;
    hwpick_core_order order = hwpick_private_core(op->router->cores);
    if (!order)
        order = hwpick__cores_peek(op->router->cores);
    return order == HWPICK_CORE_IN_ORDER ? table->in_order : table->out_of_order;
}

unsigned hwpick_private_pick(const hwpick_op *op, uint64_t x, uint64_t y)
{
    const struct hwpick__table *table = current_table(op);
    if (!table)
        return 0;
    /* Every pick by core comes here, and the inline search has not seen this table's rows. */
    if (y <= table->rows[0].last_y) {
        HWPICK_PRIVATE_SEARCH(table->rows, x);
    }
    return hwpick__map_find(&table->map, (const uint64_t[HWPICK_MAX_DIMS]){x, y});
}

unsigned hwpick_pick_n(const hwpick_op *op, const uint64_t *sizes, size_t size_count)
{
    const struct hwpick__table *table = current_table(op);
    if (!table)
        return 0;
    uint64_t all[HWPICK_MAX_DIMS];
    for (size_t axis = 0; axis < HWPICK_MAX_DIMS; axis++)
        all[axis] = sizes && axis < size_count ? sizes[axis] : 0;
    return hwpick__map_find(&table->map, all);
}
