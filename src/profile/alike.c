#include "profile/alike.h"

#include "profile/nearest.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct alike_machine {
    const char *id;
    uint64_t updated_us;
    struct hwpick__buffer offer; /* Equal for machines that are alike. */
};

/* What decides whether an entry can lend. Facts are left out: they stale only their own series. */
static void describe_offer(const struct hwpick__entry *entry, struct hwpick__buffer *out)
{
    const struct hwpick_op_params *op = &entry->declaration;
    hwpick__buffer_printf(out, "op %s %s %" PRIu64 " %s %s\n", entry->app ? entry->app : "",
                          op->name, op->version, op->dims ? op->dims : "",
                          op->configuration ? op->configuration : "");
    char last[2 * HWPICK_MAX_NAME_BYTES] = "";
    for (const struct hwpick__series *series = entry->series; series; series = series->next) {
        char line[sizeof last];
        snprintf(line, sizeof line, "%s %" PRIu64 " %" PRIu64 " %d\n", series->variant,
                 series->version, series->idle_ns, series->points.count > 0);
        if (strcmp(line, last) != 0)
            hwpick__buffer_puts(out, line);
        memcpy(last, line, strlen(line) + 1);
    }
}

static int compare_alike_machines(const void *left, const void *right)
{
    const struct alike_machine *a = left;
    const struct alike_machine *b = right;
    int order = strcmp(a->offer.text, b->offer.text);
    if (!order)
        order = (a->updated_us < b->updated_us) - (a->updated_us > b->updated_us);
    return order ? order : strcmp(a->id, b->id);
}

/* Counts the machines that have timings, and describes them in `out` unless that is NULL. */
static size_t list_timed_machines(const struct hwpick__entry *entries, struct alike_machine *out)
{
    size_t count = 0;
    const char *last = "";
    for (const struct hwpick__entry *entry = entries; entry; entry = entry->next) {
        if (!hwpick__entry_has_timings(entry))
            continue;
        count += strcmp(entry->machine, last) != 0;
        last = entry->machine;
        if (!out)
            continue;
        struct alike_machine *machine = &out[count - 1];
        machine->id = entry->machine;
        if (entry->updated_us > machine->updated_us)
            machine->updated_us = entry->updated_us;
        describe_offer(entry, &machine->offer);
    }
    return count;
}

static void write_alike_lines(struct alike_machine *machines, size_t count, struct hwpick__pen *pen)
{
    struct hwpick__buffer *out = pen->out->text;
    qsort(machines, count, sizeof *machines, compare_alike_machines);
    for (size_t i = 0; i < count; i++) {
        if (!i || strcmp(machines[i].offer.text, machines[i - 1].offer.text) != 0)
            hwpick__buffer_puts(out, "\n" HWPICK__ALIKE_KEYWORD);
        hwpick__buffer_printf(out, " %s", machines[i].id);
    }
    hwpick__pen_end_line(pen, hwpick__line_place(HWPICK__ALIKE_KEYWORD, NULL, 0));
}

void hwpick__alike_write(const struct hwpick__entry *entries, struct hwpick__pen *pen)
{
    struct hwpick__buffer *out = pen->out->text;
    size_t count = list_timed_machines(entries, NULL);
    if (count <= HWPICK__MAX_LENDERS)
        return;
    struct alike_machine *machines = hwpick__alloc(count, sizeof *machines);
    if (!machines) {
        out->failed = true;
        return;
    }
    list_timed_machines(entries, machines);
    for (size_t i = 0; i < count; i++)
        out->failed |= machines[i].offer.failed;
    if (!out->failed)
        write_alike_lines(machines, count, pen);
    for (size_t i = 0; i < count; i++)
        hwpick__buffer_release(&machines[i].offer);
    free(machines);
}

/* Gives how near it is, or 0 if the line has nothing to lend: a machine that is on it has all that
 * the others have. */
static unsigned nearest_on_line(struct hwpick__span line, struct hwpick__span machine,
                                struct hwpick__span *nearest)
{
    unsigned most_parts = 0;
    for (struct hwpick__span id; hwpick__span_word(&line, &id);) {
        if (hwpick__span_equals(id, machine))
            return 0;
        unsigned parts = hwpick__shared_parts(machine, id);
        if (parts > most_parts && id.len <= HWPICK_MAX_NAME_BYTES) {
            most_parts = parts;
            *nearest = id;
        }
    }
    return most_parts;
}

static void keep_if_near(struct hwpick__lender_ids *kept, struct hwpick__span id, unsigned parts)
{
    size_t at = kept->count;
    while (at && kept->shared_parts[at - 1] < parts)
        at--;
    if (at == HWPICK__MAX_LENDERS)
        return;
    kept->count += kept->count < HWPICK__MAX_LENDERS;
    size_t later = kept->count - at - 1;
    memmove(kept->ids + at + 1, kept->ids + at, later * sizeof *kept->ids);
    memmove(kept->shared_parts + at + 1, kept->shared_parts + at,
            later * sizeof *kept->shared_parts);
    memcpy(kept->ids[at], id.at, id.len);
    kept->ids[at][id.len] = '\0';
    kept->shared_parts[at] = parts;
}

bool hwpick__alike_choose(struct hwpick__span header, const char *machine,
                          struct hwpick__lender_ids *out)
{
    bool indexed = false;
    out->count = 0;
    for (struct hwpick__span line, nearest; hwpick__span_next(&header, '\n', &line);) {
        if (!hwpick__span_skip(&line, HWPICK__ALIKE_KEYWORD " "))
            continue;
        indexed = true;
        unsigned parts = nearest_on_line(line, hwpick__span_of(machine), &nearest);
        if (parts)
            keep_if_near(out, nearest, parts);
    }
    return indexed;
}
