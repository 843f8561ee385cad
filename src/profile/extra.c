#include "profile/extra.h"

#include "base/alloc.h"
#include "profile/list.h"
#include "profile/points.h"

#include <string.h>

uint64_t hwpick__line_place(const char *keyword, const char *subject, uint64_t number)
{
    return hwpick__mix(hwpick__mix_string(hwpick__mix_string(0, keyword), subject), number);
}

bool hwpick__extra_push(struct hwpick__extra **list, const char *lead, struct hwpick__span text,
                        size_t key_len)
{
    size_t lead_len = strlen(lead);
    struct hwpick__extra *extra = hwpick__alloc(1, sizeof *extra + lead_len + text.len + 1);
    if (!extra)
        return false;
    memcpy(extra->text, lead, lead_len + 1);
    memcpy(extra->text + lead_len, text.at, text.len);
    extra->key_len = lead_len + key_len;
    extra->next = *list;
    *list = extra;
    return true;
}

size_t hwpick__extras_move(struct hwpick__extra **list, struct hwpick__extra **from, uint64_t place)
{
    size_t count = 0;
    for (; *from; count++) {
        struct hwpick__extra *extra = *from;
        *from = extra->next;
        extra->place = place;
        extra->next = *list;
        *list = extra;
    }
    return count;
}

static int compare_extra_keys(const void *left, const void *right)
{
    const struct hwpick__extra *a = left;
    const struct hwpick__extra *b = right;
    /* A line's fields come before the records under it. */
    int order = hwpick__then(hwpick__order_of(a->place, b->place), b->text[0] - a->text[0]);
    size_t shared = a->key_len < b->key_len ? a->key_len : b->key_len;
    order = hwpick__then(order, memcmp(a->text, b->text, shared));
    return hwpick__then(order, hwpick__order_of(a->key_len, b->key_len));
}

static void *join_extras(void *left, void *right)
{
    struct hwpick__extra *a = left;
    struct hwpick__extra *b = right;
    bool b_stays =
        hwpick__then(hwpick__order_of(a->updated_us, b->updated_us), strcmp(a->text, b->text)) < 0;
    free(b_stays ? a : b);
    return b_stays ? b : a;
}

static const struct hwpick__list_kind extra_list = {compare_extra_keys, join_extras};

void hwpick__extras_settle(struct hwpick__extra **list, uint64_t updated_us)
{
    for (struct hwpick__extra *extra = *list; extra; extra = extra->next)
        extra->updated_us = updated_us;
    *list = hwpick__list_sort(&extra_list, *list);
}

struct hwpick__extra *hwpick__extras_merge(struct hwpick__extra *a, struct hwpick__extra *b)
{
    return hwpick__list_merge(&extra_list, a, b);
}

void hwpick__extras_destroy(struct hwpick__extra *list)
{
    while (list) {
        struct hwpick__extra *next = list->next;
        free(list);
        list = next;
    }
}

struct hwpick__pen hwpick__pen_open(struct hwpick__output *out, const struct hwpick__extra *extras)
{
    struct hwpick__pen pen = {out, NULL, 0};
    size_t count = 0;
    for (const struct hwpick__extra *extra = extras; extra; extra = extra->next)
        count++;
    pen.extras = count ? hwpick__alloc(count, sizeof(void *)) : NULL;
    out->text->failed |= count && !pen.extras;
    for (; pen.extras && extras; extras = extras->next)
        pen.extras[pen.extra_count++] = extras;
    return pen;
}

void hwpick__pen_close(struct hwpick__pen *pen)
{
    free(pen->extras);
    pen->extras = NULL;
    pen->extra_count = 0;
}

static size_t first_extra_from(const struct hwpick__pen *pen, uint64_t place)
{
    size_t low = 0;
    for (size_t high = pen->extra_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pen->extras[middle]->place < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool hwpick__pen_has_extra(const struct hwpick__pen *pen, uint64_t place)
{
    size_t at = first_extra_from(pen, place);
    return at < pen->extra_count && pen->extras[at]->place == place;
}

void hwpick__pen_end_line(struct hwpick__pen *pen, uint64_t place)
{
    for (size_t at = first_extra_from(pen, place);
         at < pen->extra_count && pen->extras[at]->place == place; at++) {
        hwpick__buffer_puts(pen->out->text, pen->extras[at]->text);
        pen->out->records++;
    }
    hwpick__buffer_add(pen->out->text, "\n", 1);
}
