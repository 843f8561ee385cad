#include "profile/basis.h"

#include "profile/declaration.h"
#include "profile/match.h"

#include <math.h>
#include <string.h>

static double overhead_ns(const struct hwpick__basis *basis, const struct hwpick__series *series)
{
    return basis->expected_calls ? (double)series->setup_ps / 1000 / (double)basis->expected_calls
                                 : 0;
}

uint64_t hwpick__basis_digest(const struct hwpick__basis *basis)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        const struct hwpick__series *series = basis->timings[i];
        if (!series)
            continue;
        digest = hwpick__mix_string(hwpick__mix(digest, i + 1), basis->op->variants[i].valid);
        digest = hwpick__mix(digest, hwpick__series_digest(series));
        digest = hwpick__mix(digest, series->setup_ps ? basis->expected_calls : 0);
    }
    return digest;
}

static bool reference_is_sparse(const struct hwpick__basis *basis)
{
    enum { CALLS_A_DIMENSION = 30 };
    return basis->timings[0] &&
           basis->timings[0]->points.count < CALLS_A_DIMENSION * basis->model.dims->count;
}

static hwpick_status fill_model(struct hwpick__model *model, const struct hwpick__basis *basis)
{
    double budget_ns = 0;
    bool rough = false;
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        const struct hwpick__series *series = basis->timings[i];
        if (!series)
            continue;
        double paid_ns = (double)series->budget_ns * hwpick__tree_effort(series->coverage.starts);
        budget_ns = fmax(budget_ns, series->budget_ns ? paid_ns : INFINITY);
        rough |= series->marks & HWPICK__MARK_ROUGH &&
                 (series->coverage.starts <= 2 || reference_is_sparse(basis));
        struct hwpick__point point = {0};
        for (struct hwpick__packed rest = series->points; hwpick__packed_take(&rest, &point);)
            if (!hwpick__model_add(model, i, &point))
                return HWPICK_ERR_NO_MEMORY;
        hwpick__model_set_overhead(model, i, overhead_ns(basis, series));
    }
    hwpick__model_set_budget(model, budget_ns, rough);
    return hwpick__model_fit(model);
}

hwpick_status hwpick__basis_model(struct hwpick__store *store, const struct hwpick__basis *basis,
                                  struct hwpick__model **out)
{
    *out = NULL;
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        hwpick_status status =
            basis->timings[i] ? hwpick__store_read_points(store, basis->timings[i]) : HWPICK_OK;
        if (status != HWPICK_OK)
            return status;
    }
    *out = hwpick__model_create(&basis->model);
    hwpick_status status = *out ? fill_model(*out, basis) : HWPICK_ERR_NO_MEMORY;
    if (status != HWPICK_OK) {
        hwpick__model_destroy(*out);
        *out = NULL;
    }
    return status;
}

static bool tree_serves(const struct hwpick__stored_tree *stored, const struct hwpick__basis *basis)
{
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        const struct hwpick__series *series = basis->timings[i];
        const struct hwpick_variant *variant = &basis->op->variants[i];
        if (!series)
            continue;
        const struct hwpick__root *root = hwpick__stored_tree_root(stored, variant->name);
        if (!root || root->series != hwpick__series_digest(series) ||
            hwpick__compare_strings(root->valid, variant->valid) != 0 ||
            (series->setup_ps && stored->expected_calls != basis->expected_calls))
            return false;
    }
    return true;
}

/* A run may keep another tree for the same live points. */
static bool is_better_tree(const struct hwpick__stored_tree *stored,
                           const struct hwpick__stored_tree *best,
                           const struct hwpick__basis *basis)
{
    if (basis->live && stored->root_count == best->root_count)
        return stored->updated_us > best->updated_us;
    return stored->root_count < best->root_count;
}

struct hwpick__stored_tree *hwpick__basis_find(const struct hwpick__basis *basis,
                                               struct hwpick__stored_tree *list)
{
    struct hwpick__stored_tree *best = NULL;
    for (; list; list = list->next)
        if ((!best || is_better_tree(list, best, basis)) && tree_serves(list, basis))
            best = list;
    return best;
}

/* Growing */

static struct hwpick__entry *twin_in(const struct hwpick__store *store, int list,
                                     const struct hwpick__entry *entry)
{
    return hwpick__stretches_find(&store->stretches[list], entry);
}

/* Shipped and borrowed series are in no file that a save writes to. */
static bool may_be_saved(const struct hwpick__store *store, const struct hwpick__entry *entry)
{
    return !store || twin_in(store, HWPICK__FRESH, entry) == entry ||
           twin_in(store, HWPICK__LOADED, entry) == entry;
}

static int compare_roots(const void *a, const void *b)
{
    return strcmp(((const struct hwpick__root *)a)->variant,
                  ((const struct hwpick__root *)b)->variant);
}

static bool name_roots(struct hwpick__stored_tree *stored, const struct hwpick__store *store,
                       const struct hwpick__basis *basis, const struct hwpick__entry *home)
{
    stored->roots = hwpick__alloc(basis->op->variant_count, sizeof *stored->roots);
    for (size_t i = 0; stored->roots && i < basis->op->variant_count; i++) {
        const struct hwpick__series *series = basis->timings[i];
        if (!series)
            continue;
        const struct hwpick__entry *entry = series->entry;
        bool at_home = entry == home || (entry && home && may_be_saved(store, entry) &&
                                         hwpick__entry_compare_keys(entry, home) == 0);
        stored->roots[stored->root_count++] = (struct hwpick__root){
            hwpick__arena_strdup(&stored->arena, basis->op->variants[i].name),
            hwpick__series_digest(series),
            hwpick__arena_strdup(&stored->arena, basis->op->variants[i].valid), !at_home};
        stored->expected_calls = series->setup_ps ? basis->expected_calls : stored->expected_calls;
    }
    if (!stored->roots || stored->arena.failed)
        return false;
    qsort(stored->roots, stored->root_count, sizeof *stored->roots, compare_roots);
    hwpick__stored_tree_set_key(stored);
    return true;
}

static hwpick_status store_grown_tree(struct hwpick__stored_tree *stored,
                                      const struct hwpick__basis *basis,
                                      const struct hwpick__tree *grown)
{
    unsigned numbers[HWPICK_MAX_VARIANTS];
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        const struct hwpick__root *root =
            hwpick__stored_tree_root(stored, basis->op->variants[i].name);
        numbers[i] = root ? (unsigned)(root - stored->roots) : HWPICK_NO_VARIANT;
    }
    if (!basis->live)
        return hwpick__tree_renumber(&stored->tree, grown, numbers, basis->op->variant_count);
    /* That nothing was learnt is worth storing too. */
    struct hwpick__fork leaf = {.kind = HWPICK__FORK_LEAF};
    struct hwpick__tree bare = {.forks = &leaf, .fork_count = 1, .ranks = &leaf.dim};
    return hwpick__tree_compact(&stored->tree, grown->fork_count ? grown : &bare, numbers);
}

static hwpick_status make_stored_tree(const struct hwpick__store *store,
                                      const struct hwpick__basis *basis,
                                      const struct hwpick__entry *home,
                                      const struct hwpick__tree *tree,
                                      struct hwpick__stored_tree **out)
{
    struct hwpick__stored_tree *stored = hwpick__alloc(1, sizeof *stored);
    hwpick_status status = stored && name_roots(stored, store, basis, home)
                               ? store_grown_tree(stored, basis, tree)
                               : HWPICK_ERR_NO_MEMORY;
    *out = status == HWPICK_OK ? stored : NULL;
    if (status != HWPICK_OK)
        hwpick__trees_destroy(stored);
    return status;
}

static hwpick_status grow_on_model(struct hwpick__store *store, const struct hwpick__basis *basis,
                                   struct hwpick__tree *out)
{
    struct hwpick__model *model;
    hwpick_status status = hwpick__basis_model(store, basis, &model);
    if (status == HWPICK_OK)
        status = hwpick__tree_grow(out, model);
    hwpick__model_destroy(model);
    return status;
}

hwpick_status hwpick__basis_grow_live(const struct hwpick__basis *basis, uint64_t run_calls,
                                      struct hwpick__tree *out)
{
    struct hwpick__learner *learner =
        hwpick__learner_create(basis->model.dims, basis->op->variant_count);
    if (!learner)
        return HWPICK_ERR_NO_MEMORY;
    bool seeded = true;
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        struct hwpick__packed rest =
            basis->timings[i] ? basis->timings[i]->points : (struct hwpick__packed){0};
        for (struct hwpick__point point; seeded && hwpick__packed_next(&rest, &point);)
            seeded = hwpick__learner_seed(learner, i, &point);
        if (basis->timings[i])
            hwpick__learner_recall(learner, i, (double)basis->timings[i]->setup_ps / 1000, NULL);
    }
    if (run_calls)
        hwpick__learner_expect(learner, (double)run_calls);
    if (!seeded)
        hwpick__set_error("out of memory");
    hwpick_status status = seeded ? hwpick__learner_settle(learner, out) : HWPICK_ERR_NO_MEMORY;
    hwpick__learner_destroy(learner);
    return status;
}

hwpick_status hwpick__basis_grow(struct hwpick__store *store, const struct hwpick__basis *basis,
                                 const struct hwpick__entry *home, struct hwpick__stored_tree **out)
{
    *out = NULL;
    struct hwpick__tree grown = {0};
    hwpick_status status = basis->live
                               ? hwpick__basis_grow_live(basis, basis->expected_calls, &grown)
                               : grow_on_model(store, basis, &grown);
    if (status == HWPICK_OK && (grown.fork_count || basis->live))
        status = make_stored_tree(store, basis, home, &grown, out);
    hwpick__tree_release(&grown);
    return status;
}

/* Keeping */

/* Where a tree for the basis belongs: with series that may be saved, the app's own first. */
static struct hwpick__entry *home_of_basis(const struct hwpick__store *store,
                                           const struct hwpick__basis *basis)
{
    struct hwpick__entry *home = NULL;
    const struct hwpick__entry *last = NULL;
    int best = 0;
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        struct hwpick__entry *entry = basis->timings[i] ? basis->timings[i]->entry : NULL;
        if (!entry || entry == last)
            continue;
        last = entry;
        int merit = 1 + 2 * may_be_saved(store, entry) + (entry->app != NULL);
        home = merit > best ? entry : home;
        best = merit > best ? merit : best;
    }
    return home;
}

/* NULL: out of memory. */
static struct hwpick__entry *entry_for_trees(struct hwpick__store *store,
                                             const struct hwpick__entry *home)
{
    struct hwpick__entry *entry = hwpick__stretches_find(&store->grown_stretches, home);
    if (entry || !hwpick__entry_push(&entry, home->machine))
        return entry;
    entry->app = hwpick__arena_strdup(&entry->arena, home->app);
    entry->build = hwpick__arena_strdup(&entry->arena, home->build);
    entry->live = home->live;
    if (hwpick__declaration_copy(&entry->arena, &entry->declaration, &home->declaration) !=
        HWPICK_OK) {
        hwpick__entries_destroy(entry);
        return NULL;
    }
    hwpick__stretches_join(&store->grown_stretches, &store->grown, entry);
    return entry;
}

static uint64_t newest_tree_us(const struct hwpick__entry *entry, uint64_t newest_us)
{
    for (const struct hwpick__stored_tree *stored = entry->trees; stored; stored = stored->next)
        newest_us = stored->updated_us > newest_us ? stored->updated_us : newest_us;
    return newest_us;
}

/* Tools that read the profile must obey the `valid` that the program now has. An entry that any app
 * may use keeps one that this program does not give. */
static bool adopt_validity(struct hwpick__entry *keeper, const struct hwpick__entry *home,
                           const struct hwpick_op_params *op)
{
    if (hwpick__compare_strings(keeper->declaration.dims, op->dims) != 0)
        return true;
    for (size_t i = 0; i < keeper->declaration.variant_count; i++) {
        struct hwpick_variant *stored = (struct hwpick_variant *)&keeper->declaration.variants[i];
        for (size_t k = 0; i && k < op->variant_count; k++) {
            const struct hwpick_variant *declared = &op->variants[k];
            if (strcmp(stored->name, declared->name) != 0 || !(declared->valid || keeper->app) ||
                hwpick__compare_strings(stored->valid, declared->valid) == 0)
                continue;
            stored->valid = hwpick__arena_strdup(&keeper->arena, declared->valid);
            keeper->updated_us = hwpick__date_after(home->updated_us);
        }
    }
    return !keeper->arena.failed;
}

/* Takes `stored` over, whatever the result. */
static hwpick_status keep_tree(struct hwpick__store *store, struct hwpick__entry *home,
                               const struct hwpick_op_params *op,
                               struct hwpick__stored_tree *stored)
{
    struct hwpick__entry *keeper = may_be_saved(store, home) ? entry_for_trees(store, home) : home;
    if (!keeper || (keeper != home && !adopt_validity(keeper, home, op))) {
        hwpick__trees_destroy(stored);
        return HWPICK_ERR_NO_MEMORY;
    }
    const struct hwpick__entry *homes[HWPICK__TREE_HOMES] = {
        home, twin_in(store, HWPICK__LOADED, home), twin_in(store, HWPICK__FRESH, home)};
    uint64_t newest_us = newest_tree_us(keeper, 0);
    for (size_t i = 0; i < HWPICK__TREE_HOMES; i++)
        newest_us = homes[i] ? newest_tree_us(homes[i], newest_us) : newest_us;
    stored->updated_us = hwpick__date_after(newest_us);
    keeper->trees = hwpick__trees_merge(keeper->trees, stored);
    keeper->seal = 0;
    keeper->saver = NULL;
    hwpick__entry_prune_trees(keeper, homes);
    return HWPICK_OK;
}

hwpick_status hwpick__basis_keep(struct hwpick__store *store, const struct hwpick__basis *basis,
                                 const struct hwpick__tree *tree)
{
    struct hwpick__entry *home = home_of_basis(store, basis);
    if (!home)
        return HWPICK_OK;
    struct hwpick__stored_tree *stored;
    hwpick_status status = make_stored_tree(store, basis, home, tree, &stored);
    return status == HWPICK_OK ? keep_tree(store, home, basis->op, stored) : status;
}

/* Finding */

struct tree_find {
    struct hwpick__entry *entry;
    struct hwpick__stored_tree *stored;
};

static void look_for_tree(struct tree_find *best, struct hwpick__entry *entry,
                          const struct hwpick__basis *basis)
{
    if (!entry->trees || strcmp(entry->declaration.name, basis->op->name) != 0 ||
        !hwpick__entry_has_dims(entry, basis->op))
        return;
    struct hwpick__stored_tree *stored = hwpick__basis_find(basis, entry->trees);
    if (stored && (!best->stored || is_better_tree(stored, best->stored, basis)))
        *best = (struct tree_find){entry, stored};
}

static struct tree_find find_tree(const struct hwpick__store *store,
                                  const struct hwpick__basis *basis)
{
    struct tree_find best = {0};
    const struct hwpick__entry *last = NULL;
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        struct hwpick__entry *entry = basis->timings[i] ? basis->timings[i]->entry : NULL;
        if (entry && entry != last)
            look_for_tree(&best, entry, basis);
        last = entry ? entry : last;
    }
    struct hwpick__entry *grown = NULL;
    for (size_t passed = 0;
         store && (grown = hwpick__stretches_next(&store->grown_stretches, basis->op->name, grown,
                                                  &passed));)
        look_for_tree(&best, grown, basis);
    return best;
}

static bool is_another_tree(const struct hwpick__stored_tree *stored, const void *lost)
{
    return stored != lost;
}

static hwpick_status copy_for_basis(const struct hwpick__stored_tree *stored,
                                    const struct hwpick__basis *basis, struct hwpick__tree *out)
{
    unsigned numbers[HWPICK_MAX_VARIANTS];
    for (size_t i = 0; i < stored->root_count; i++)
        numbers[i] = HWPICK_NO_VARIANT;
    for (unsigned i = 0; i < basis->op->variant_count; i++)
        if (basis->timings[i])
            numbers[hwpick__stored_tree_root(stored, basis->op->variants[i].name) - stored->roots] =
                i;
    hwpick_status status = hwpick__tree_renumber(out, &stored->tree, numbers, stored->root_count);
    if (status == HWPICK_OK && basis->live && !out->rank_count) {
        hwpick__tree_release(out);
        *out = (struct hwpick__tree){0};
    }
    return status;
}

static bool has_any_timings(const struct hwpick__basis *basis)
{
    size_t i = 0;
    while (i < basis->op->variant_count && !basis->timings[i])
        i++;
    return i < basis->op->variant_count;
}

hwpick_status hwpick__basis_tree(struct hwpick__store *store, const struct hwpick__basis *basis,
                                 struct hwpick__tree *out)
{
    *out = (struct hwpick__tree){0};
    if (!has_any_timings(basis))
        return HWPICK_OK;
    for (struct tree_find found; (found = find_tree(store, basis)).stored;) {
        hwpick_status status = hwpick__store_read_forks(store, found.entry, found.stored);
        if (status != HWPICK_OK)
            return status;
        if (found.stored->tree.forks)
            return copy_for_basis(found.stored, basis, out);
        hwpick__trees_prune(&found.entry->trees, is_another_tree, found.stored);
    }

    struct hwpick__entry *home = home_of_basis(store, basis);
    struct hwpick__stored_tree *stored;
    hwpick_status status = hwpick__basis_grow(store, basis, home, &stored);
    if (stored)
        status = copy_for_basis(stored, basis, out);
    if (stored && status == HWPICK_OK && store && home)
        status = keep_tree(store, home, basis->op, stored);
    else
        hwpick__trees_destroy(stored);
    if (status != HWPICK_OK)
        hwpick__tree_release(out);
    return status;
}
