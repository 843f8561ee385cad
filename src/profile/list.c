#include "profile/list.h"

#include <string.h>

static void *next_in_list(const void *node)
{
    void *next;
    memcpy(&next, node, sizeof next);
    return next;
}

static void link_in_list(void *node, void *next)
{
    memcpy(node, &next, sizeof next);
}

static void *take_from_list(void **list)
{
    void *first = *list;
    *list = next_in_list(first);
    link_in_list(first, NULL);
    return first;
}

void *hwpick__list_merge(const struct hwpick__list_kind *kind, void *a, void *b)
{
    void *merged = NULL;
    void *tail = &merged;
    while (a && b) {
        int order = kind->compare_keys(a, b);
        void *node = take_from_list(order <= 0 ? &a : &b);
        if (order == 0)
            node = kind->join(node, take_from_list(&b));
        link_in_list(tail, node);
        tail = node;
    }
    link_in_list(tail, a ? a : b);
    return merged;
}

void *hwpick__list_sort(const struct hwpick__list_kind *kind, void *list)
{
    if (!list || !next_in_list(list))
        return list;
    void *halves[2] = {NULL, NULL};
    for (size_t i = 0; list; i++) {
        void *node = take_from_list(&list);
        link_in_list(node, halves[i % 2]);
        halves[i % 2] = node;
    }
    return hwpick__list_merge(kind, hwpick__list_sort(kind, halves[0]),
                              hwpick__list_sort(kind, halves[1]));
}
