#include "profile/tree.h"

#include "profile/list.h"
#include "profile/points.h"

#include <string.h>

void hwpick__stored_tree_set_key(struct hwpick__stored_tree *stored)
{
    uint64_t key = hwpick__mix(0, stored->expected_calls);
    for (size_t i = 0; i < stored->root_count; i++) {
        const struct hwpick__root *root = &stored->roots[i];
        key = hwpick__mix_string(hwpick__mix_string(key, root->variant), root->valid);
        key = hwpick__mix(hwpick__mix(key, root->series), root->elsewhere);
    }
    stored->key = key;
}

static int compare_name_with_root(const void *name, const void *root)
{
    return strcmp(name, ((const struct hwpick__root *)root)->variant);
}

const struct hwpick__root *hwpick__stored_tree_root(const struct hwpick__stored_tree *stored,
                                                    const char *variant)
{
    return bsearch(variant, stored->roots, stored->root_count, sizeof *stored->roots,
                   compare_name_with_root);
}

static size_t renumber_ranks(uint8_t *out, const uint8_t *ranks, size_t count,
                             const unsigned *numbers)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned number = numbers[ranks[i]];
        out[kept] = (uint8_t)number;
        kept += number != HWPICK_NO_VARIANT;
    }
    return kept;
}

static void close_up_ranks(struct hwpick__tree *out, const struct hwpick__tree *tree,
                           const unsigned *numbers)
{
    out->rank_count = out->order_count =
        renumber_ranks(out->ranks, tree->ranks, tree->order_count, numbers);
    for (size_t i = 0; i < out->fork_count; i++) {
        struct hwpick__fork *fork = &out->forks[i];
        if (fork->kind != HWPICK__FORK_LEAF)
            continue;
        fork->rank_count = (uint16_t)renumber_ranks(
            out->ranks + out->rank_count, tree->ranks + fork->otherwise, fork->rank_count, numbers);
        fork->otherwise = (uint32_t)out->rank_count;
        out->rank_count += fork->rank_count;
    }
}

static bool copy_forks(struct hwpick__tree *out, const struct hwpick__tree *tree, size_t rank_room)
{
    *out = *tree;
    out->forks = hwpick__alloc(tree->fork_count, sizeof *out->forks);
    out->ranks = out->forks ? hwpick__alloc(rank_room, 1) : NULL;
    if (!out->forks || !out->ranks) {
        hwpick__tree_release(out);
        return false;
    }
    memcpy(out->forks, tree->forks, tree->fork_count * sizeof *out->forks);
    return true;
}

hwpick_status hwpick__tree_compact(struct hwpick__tree *out, const struct hwpick__tree *tree,
                                   const unsigned *numbers)
{
    size_t rank_count = tree->order_count;
    for (size_t i = 0; i < tree->fork_count; i++)
        rank_count += tree->forks[i].kind == HWPICK__FORK_LEAF ? tree->forks[i].rank_count : 0;
    if (!copy_forks(out, tree, rank_count))
        return HWPICK_ERR_NO_MEMORY;
    close_up_ranks(out, tree, numbers);
    return HWPICK_OK;
}

hwpick_status hwpick__tree_renumber(struct hwpick__tree *out, const struct hwpick__tree *tree,
                                    const unsigned *numbers, size_t number_count)
{
    if (!copy_forks(out, tree, tree->rank_count))
        return HWPICK_ERR_NO_MEMORY;
    size_t kept = 0;
    while (kept < number_count && numbers[kept] != HWPICK_NO_VARIANT)
        kept++;
    if (kept < number_count) {
        close_up_ranks(out, tree, numbers);
        return HWPICK_OK;
    }
    const uint8_t *from = tree->ranks;
    for (uint8_t *to = out->ranks, *end = to + tree->rank_count; to < end; to++)
        *to = (uint8_t)numbers[*from++];
    return HWPICK_OK;
}

static uint64_t shape_digest(const struct hwpick__tree *tree)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < tree->fork_count; i++) {
        const struct hwpick__fork *fork = &tree->forks[i];
        digest = hwpick__mix(hwpick__mix(digest, fork->otherwise), fork->kind);
        if (fork->kind != HWPICK__FORK_LEAF)
            digest = hwpick__mix(hwpick__mix(digest, fork->limit), fork->dim * 256u + fork->other);
    }
    for (size_t i = 0; i < tree->rank_count; i++)
        digest = hwpick__mix(digest, tree->ranks[i]);
    return digest;
}

static int compare_tree_keys(const void *a, const void *b)
{
    return hwpick__order_of(((const struct hwpick__stored_tree *)a)->key,
                            ((const struct hwpick__stored_tree *)b)->key);
}

static void *join_trees(void *left, void *right)
{
    struct hwpick__stored_tree *a = left;
    struct hwpick__stored_tree *b = right;
    int age = hwpick__then(hwpick__order_of(a->tree.forks != NULL, b->tree.forks != NULL),
                           hwpick__order_of(a->updated_us, b->updated_us));
    /* Two machines' arithmetic may grow different trees on the same series. */
    if (!age && a->tree.forks && b->tree.forks)
        age = hwpick__order_of(shape_digest(&a->tree), shape_digest(&b->tree));
    struct hwpick__stored_tree *newer = age < 0 ? b : a;
    struct hwpick__stored_tree *older = age < 0 ? a : b;
    newer->extras = hwpick__extras_merge(newer->extras, older->extras);
    older->extras = NULL;
    hwpick__trees_destroy(older);
    return newer;
}

static const struct hwpick__list_kind tree_list = {compare_tree_keys, join_trees};

struct hwpick__stored_tree *hwpick__trees_sort(struct hwpick__stored_tree *list)
{
    return hwpick__list_sort(&tree_list, list);
}

struct hwpick__stored_tree *hwpick__trees_merge(struct hwpick__stored_tree *a,
                                                struct hwpick__stored_tree *b)
{
    return hwpick__list_merge(&tree_list, a, b);
}

void hwpick__trees_destroy(struct hwpick__stored_tree *list)
{
    while (list) {
        struct hwpick__stored_tree *next = list->next;
        hwpick__tree_release(&list->tree);
        hwpick__extras_destroy(list->extras);
        hwpick__arena_release(&list->arena);
        free(list->roots);
        free(list);
        list = next;
    }
}

static void drop_oldest_tree(struct hwpick__stored_tree **list)
{
    struct hwpick__stored_tree **oldest = list;
    for (struct hwpick__stored_tree **link = list; *link; link = &(*link)->next)
        if ((*link)->updated_us < (*oldest)->updated_us)
            oldest = link;
    struct hwpick__stored_tree *dropped = *oldest;
    if (!dropped)
        return;
    *oldest = dropped->next;
    dropped->next = NULL;
    hwpick__trees_destroy(dropped);
}

void hwpick__trees_prune(struct hwpick__stored_tree **list,
                         bool (*keeps)(const struct hwpick__stored_tree *stored, const void *user),
                         const void *user)
{
    struct hwpick__stored_tree *rest = *list;
    *list = NULL;
    for (size_t count = 0; rest;) {
        struct hwpick__stored_tree *stored = rest;
        rest = stored->next;
        stored->next = NULL;
        if (keeps && !keeps(stored, user)) {
            hwpick__trees_destroy(stored);
            continue;
        }
        *list = hwpick__trees_merge(*list, stored);
        if (++count > HWPICK__MAX_STORED_TREES)
            drop_oldest_tree(list);
    }
}
