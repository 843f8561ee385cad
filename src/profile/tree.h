/* A tree as a profile holds it, with all that it was grown from. */
#ifndef HWPICK_PROFILE_TREE_H
#define HWPICK_PROFILE_TREE_H

#include "model/model.h"
#include "profile/extra.h"

/* Room for two kinds of core under a few sets of conditions. */
enum { HWPICK__MAX_STORED_TREES = 8 };

/* A series that a tree was grown on. */
struct hwpick__root {
    const char *variant;
    uint64_t series; /* Its hwpick__series_digest(). */
    const char *valid;
    uint64_t elsewhere; /* 1: it is in another entry, or in shipped text. */
};

struct hwpick__stored_tree {
    struct hwpick__stored_tree *next;
    struct hwpick__arena arena;
    uint64_t key; /* A digest of the roots and `expected_calls`. */

    struct hwpick__root *roots; /* Sorted by variant. A rank is an index into these. */
    size_t root_count;
    uint64_t expected_calls; /* 0 unless a root has a set-up cost. */

    uint64_t updated_us;      /* 0: a merge grew it. */
    struct hwpick__tree tree; /* With no forks, a start passed over them. */
    struct hwpick__extra *extras;
};

void hwpick__stored_tree_set_key(struct hwpick__stored_tree *stored);
/* NULL if it has none for the variant. */
const struct hwpick__root *hwpick__stored_tree_root(const struct hwpick__stored_tree *stored,
                                                    const char *variant);

/* Copies a tree with each rank r changed to numbers[r], or left out if that is HWPICK_NO_VARIANT.
 * Its leaves must not share ranks. */
hwpick_status hwpick__tree_renumber(struct hwpick__tree *out, const struct hwpick__tree *tree,
                                    const unsigned *numbers, size_t number_count);

/* The same for any tree: its leaves may share ranks, or leave some unused. */
hwpick_status hwpick__tree_compact(struct hwpick__tree *out, const struct hwpick__tree *tree,
                                   const unsigned *numbers);

/* These take over their lists. Of two trees with one key, the newer stays. */
struct hwpick__stored_tree *hwpick__trees_sort(struct hwpick__stored_tree *list);
struct hwpick__stored_tree *hwpick__trees_merge(struct hwpick__stored_tree *a,
                                                struct hwpick__stored_tree *b);
void hwpick__trees_destroy(struct hwpick__stored_tree *list);

/* Destroys the trees that `keeps` refuses, and then all but the HWPICK__MAX_STORED_TREES newest.
 * `keeps` may be NULL. */
void hwpick__trees_prune(struct hwpick__stored_tree **list,
                         bool (*keeps)(const struct hwpick__stored_tree *stored, const void *user),
                         const void *user);

#endif
