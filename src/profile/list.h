/* Linked lists that are kept sorted by key. A node starts with its `next` pointer. Merging moves
 * nodes from one list to another, so it cannot fail. */
#ifndef HWPICK_PROFILE_LIST_H
#define HWPICK_PROFILE_LIST_H

#include <stdint.h>

struct hwpick__list_kind {
    int (*compare_keys)(const void *a, const void *b);
    /* Makes one node of two that have one key and are in no list, the same in either order. */
    void *(*join)(void *a, void *b);
};

/* These take over their lists. */
void *hwpick__list_merge(const struct hwpick__list_kind *kind, void *a, void *b);
void *hwpick__list_sort(const struct hwpick__list_kind *kind, void *list);

static inline int hwpick__order_of(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* The first of two comparisons that finds a difference. */
static inline int hwpick__then(int order, int tie_break)
{
    return order ? order : tie_break;
}

#endif
