#include "profile/regrow.h"

#include "expr/guard.h"
#include "profile/basis.h"
#include "profile/declaration.h"
#include "profile/list.h"
#include "profile/live.h"
#include "profile/match.h"

#include <string.h>

/* A series that fits the declaration. */
struct seed {
    const struct hwpick__series *series;
    size_t variant, position;
    bool used;
};

struct regrowth {
    struct hwpick__entry *entry;
    struct hwpick__arena arena;
    struct hwpick__dims dims;
    const struct hwpick__guard **valid;
    struct seed *seeds; /* Newest first. */
    size_t seed_count;
    struct hwpick__stored_tree *undated; /* What earlier merges grew. */
};

static bool regrowth_valid(void *user, size_t variant, const uint64_t *call)
{
    return hwpick__guard_holds(((const struct regrowth *)user)->valid[variant], call);
}

static hwpick_status compile_validity(struct regrowth *work)
{
    const struct hwpick_op_params *op = &work->entry->declaration;
    work->valid = hwpick__arena_alloc(&work->arena, op->variant_count, sizeof(void *));
    hwpick_status status = work->valid ? hwpick__dims_parse(&work->arena, op->dims, &work->dims)
                                       : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < op->variant_count; i++)
        if (op->variants[i].valid)
            status = hwpick__guard_create(&work->arena, op->variants[i].valid, &work->dims, NULL,
                                          &work->valid[i]);
    return status;
}

static int compare_seeds(const void *left, const void *right)
{
    const struct seed *a = left;
    const struct seed *b = right;
    return hwpick__then(hwpick__order_of(b->series->updated_us, a->series->updated_us),
                        hwpick__order_of(a->position, b->position));
}

static hwpick_status list_seeds(struct regrowth *work)
{
    const struct hwpick_op_params *op = &work->entry->declaration;
    size_t most = 0;
    for (const struct hwpick__series *series = work->entry->series; series; series = series->next)
        most++;
    work->seeds = hwpick__arena_alloc(&work->arena, most, sizeof *work->seeds);
    if (!work->seeds)
        return HWPICK_ERR_NO_MEMORY;
    for (const struct hwpick__series *series = work->entry->series; series; series = series->next) {
        unsigned variant = hwpick__declaration_find(op, hwpick__span_of(series->variant));
        if (!series->points.count || variant == HWPICK_NO_VARIANT ||
            strcmp(op->variants[variant].name, series->variant) != 0 ||
            !hwpick__series_fits(series, op, variant, NULL))
            continue;
        work->seeds[work->seed_count] = (struct seed){series, variant, work->seed_count, false};
        work->seed_count++;
    }
    qsort(work->seeds, work->seed_count, sizeof *work->seeds, compare_seeds);
    return HWPICK_OK;
}

static void add_seed_if_free(struct seed *seed, const struct hwpick__series **timings, size_t count)
{
    if (timings[seed->variant])
        return;
    for (size_t i = 0; seed->series->condition_count && i < count; i++)
        if (timings[i] && hwpick__series_facts_clash(timings[i], seed->series))
            return;
    timings[seed->variant] = seed->series;
    seed->used = true;
}

/* Takes from the undated trees one that was grown on just this basis, or gives NULL. */
static struct hwpick__stored_tree *take_undated(struct regrowth *work,
                                                const struct hwpick__basis *basis)
{
    size_t count = 0;
    for (size_t i = 0; i < basis->op->variant_count; i++)
        count += basis->timings[i] != NULL;
    struct hwpick__stored_tree *found = hwpick__basis_find(basis, work->undated);
    if (!found || found->root_count != count)
        return NULL;
    struct hwpick__stored_tree **link = &work->undated;
    while (*link != found)
        link = &(*link)->next;
    *link = found->next;
    found->next = NULL;
    return found;
}

/* The seed, with the newest series of each other variant that can hold beside it. */
static hwpick_status grow_from_seed(struct regrowth *work, struct seed *seed)
{
    struct hwpick__entry *entry = work->entry;
    const struct hwpick_op_params *op = &entry->declaration;
    const struct hwpick__series *timings[HWPICK_MAX_VARIANTS] = {NULL};
    add_seed_if_free(seed, timings, op->variant_count);
    for (size_t i = 0; i < work->seed_count; i++)
        add_seed_if_free(&work->seeds[i], timings, op->variant_count);
    struct hwpick__basis basis = {op,
                                  timings,
                                  op->expected_calls,
                                  {&work->dims, op->variant_count, regrowth_valid, work, NULL},
                                  false};
    if (hwpick__basis_find(&basis, entry->trees))
        return HWPICK_OK;
    struct hwpick__stored_tree *stored = take_undated(work, &basis);
    hwpick_status status = stored ? HWPICK_OK : hwpick__basis_grow(NULL, &basis, entry, &stored);
    entry->trees = hwpick__trees_merge(entry->trees, stored);
    return status;
}

static void set_undated_aside(struct regrowth *work)
{
    for (struct hwpick__stored_tree **link = &work->entry->trees; *link;) {
        struct hwpick__stored_tree *stored = *link;
        if (stored->updated_us) {
            link = &stored->next;
            continue;
        }
        *link = stored->next;
        stored->next = NULL;
        work->undated = hwpick__trees_merge(work->undated, stored);
    }
}

static size_t count_trees(const struct hwpick__stored_tree *list)
{
    size_t count = 0;
    for (; list; list = list->next)
        count++;
    return count;
}

static hwpick_status grow_for_summary(struct hwpick__entry *entry, const struct hwpick__dims *dims,
                                      const struct hwpick__series *first)
{
    const struct hwpick_op_params *op = &entry->declaration;
    const struct hwpick__series *live[HWPICK_MAX_VARIANTS];
    bool any = false;
    for (size_t i = 0; i < op->variant_count; i++) {
        const struct hwpick__series *series = hwpick__summary_find(first, op->variants[i].name);
        live[i] = series && hwpick__series_fits(series, op, i, NULL) ? series : NULL;
        any |= live[i] != NULL;
    }
    struct hwpick__basis basis = {.op = op, .timings = live, .model.dims = dims, .live = true};
    if (!any || hwpick__basis_find(&basis, entry->trees))
        return HWPICK_OK;
    struct hwpick__stored_tree *stored;
    hwpick_status status = hwpick__basis_grow(NULL, &basis, entry, &stored);
    entry->trees = hwpick__trees_merge(entry->trees, stored);
    return status;
}

static hwpick_status regrow_live(struct hwpick__entry *entry)
{
    struct hwpick__arena arena = {0};
    struct hwpick__dims dims;
    hwpick_status status = hwpick__dims_parse(&arena, entry->declaration.dims, &dims);
    for (const struct hwpick__series *first = entry->series; first && status == HWPICK_OK;
         first = hwpick__summary_next(first))
        status = grow_for_summary(entry, &dims, first);
    hwpick__trees_prune(&entry->trees, NULL, NULL);
    hwpick__arena_release(&arena);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_OK;
}

hwpick_status hwpick__entry_regrow(struct hwpick__entry *entry)
{
    if (!entry->series && !entry->trees)
        return HWPICK_OK;
    if (entry->live)
        return regrow_live(entry);
    struct regrowth work = {.entry = entry};
    set_undated_aside(&work);
    hwpick_status status = compile_validity(&work);
    if (status == HWPICK_OK)
        status = list_seeds(&work);
    size_t tried = 0;
    for (size_t i = 0; status == HWPICK_OK && i < work.seed_count; i++)
        if (!work.seeds[i].used && tried++ < HWPICK__MAX_STORED_TREES &&
            count_trees(entry->trees) < HWPICK__MAX_STORED_TREES)
            status = grow_from_seed(&work, &work.seeds[i]);
    hwpick__trees_destroy(work.undated);
    hwpick__arena_release(&work.arena);
    return status == HWPICK_ERR_NO_MEMORY ? status : HWPICK_OK;
}
