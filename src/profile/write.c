/* Writing a profile's frame, and the hints that let a reader pass over its parts. */
#include "profile/alike.h"
#include "profile/device.h"
#include "profile/kernel.h"
#include "profile/list.h"
#include "profile/write_op.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Bisection reads through the sections that it lands in, which is slow for larger ones. */
enum { LARGE_SECTION_BYTES = 32768 };

void hwpick__entry_write(const struct hwpick__entry *entry, struct hwpick__output *out)
{
    struct hwpick__pen pen = hwpick__pen_open(out, entry->extras);
    if (entry->kernel)
        hwpick__kernel_write(entry->kernel, &pen);
    else if (entry->device)
        hwpick__device_write(entry->device, &pen);
    else if (hwpick__entry_is_op(entry))
        hwpick__write_op(entry, &pen);
    hwpick__pen_close(&pen);
}

static void write_sealed_op(struct hwpick__entry *entry, struct hwpick__output *out)
{
    struct hwpick__buffer *text = out->text;
    size_t start = text->len;
    size_t earlier_records = out->records;
    if (entry->carried.at) {
        hwpick__buffer_add(text, entry->carried.at, entry->carried.len);
        out->records += entry->carried_records;
    } else {
        hwpick__entry_write(entry, out);
    }
    if (text->failed)
        return;
    struct hwpick__span written = {text->text + start, text->len - start};
    size_t records = out->records - earlier_records;
    if (!entry->carried.at)
        entry->seal = hwpick__seal_checksum(written, entry->machine, records);
    char line[96];
    snprintf(line, sizeof line, HWPICK__SEAL_HINT " %zu %zu %" PRIu64 "%s\n", written.len, records,
             entry->seal, entry->is_old ? " old" : "");
    hwpick__write_insert(text, start, hwpick__span_of(line));
}

static const struct hwpick__extra *loose_extras(const struct hwpick__entry *entry)
{
    return entry->kernel || entry->device || hwpick__entry_is_op(entry) ? NULL : entry->extras;
}

/* Returns the first entry of the next section. */
static struct hwpick__entry *write_section(struct hwpick__entry *entry, struct hwpick__output *out)
{
    const char *machine = entry->machine;
    struct hwpick__pen pen = hwpick__pen_open(out, loose_extras(entry));
    hwpick__buffer_printf(out->text, "\nmachine %s", machine);
    hwpick__pen_end_line(&pen, hwpick__line_place("machine", NULL, 0));
    hwpick__pen_close(&pen);
    for (; entry && strcmp(entry->machine, machine) == 0; entry = entry->next) {
        if (hwpick__entry_is_op(entry))
            write_sealed_op(entry, out);
        else
            hwpick__entry_write(entry, out);
    }
    return entry;
}

/* Their directory, if they need one, goes at `directory_at`. */
static void write_sections(struct hwpick__entry *entries, size_t directory_at,
                           struct hwpick__output *out)
{
    struct hwpick__buffer directory = {0};
    bool needed = false;
    while (entries) {
        const char *machine = entries->machine;
        size_t start = out->text->len;
        entries = write_section(entries, out);
        needed |= out->text->len - start > LARGE_SECTION_BYTES;
        hwpick__buffer_printf(&directory, HWPICK__SECTION_HINT " %s %zu\n", machine,
                              out->text->len - start);
    }
    out->text->failed |= directory.failed;
    if (needed)
        hwpick__write_insert(out->text, directory_at, hwpick__text_of(&directory));
    hwpick__buffer_release(&directory);
}

static int compare_kinship(const struct hwpick__entry *a, const struct hwpick__entry *b)
{
    int order = hwpick__then(hwpick__order_of(a->live, b->live),
                             hwpick__compare_strings(a->declaration.dims, b->declaration.dims));
    return order ? order
                 : hwpick__compare_strings(a->declaration.configuration,
                                           b->declaration.configuration);
}

static int compare_kin_newest_first(const void *left, const void *right)
{
    const struct hwpick__entry *a = *(const struct hwpick__entry *const *)left;
    const struct hwpick__entry *b = *(const struct hwpick__entry *const *)right;
    int order = hwpick__then(compare_kinship(a, b), hwpick__order_of(b->updated_us, a->updated_us));
    return order ? order : hwpick__entry_compare_keys(b, a);
}

/* For the operations of one machine, app and name. One that names no build serves every build. */
static void mark_old_namesakes(struct hwpick__entry **ops, size_t count)
{
    qsort(ops, count, sizeof(void *), compare_kin_newest_first);
    for (size_t i = 0, newest = 0; i < count; i++) {
        newest = compare_kinship(ops[newest], ops[i]) ? i : newest;
        ops[i]->is_old = ops[i]->declaration.version != ops[newest]->declaration.version ||
                         (i != newest && ops[i]->build && ops[newest]->build);
    }
}

static bool share_a_name(const struct hwpick__entry *a, const struct hwpick__entry *b)
{
    return strcmp(a->declaration.name, b->declaration.name) == 0 &&
           hwpick__compare_strings(a->app, b->app) == 0 && strcmp(a->machine, b->machine) == 0;
}

/* False: out of memory. */
static bool mark_old_entries(struct hwpick__entry *entry)
{
    struct hwpick__entry **ops = NULL;
    size_t count = 0, capacity = 0;
    for (; entry; entry = entry->next) {
        if (!hwpick__entry_is_op(entry))
            continue;
        if (!hwpick__reserve(&ops, &capacity, count + 1, sizeof(void *)))
            break;
        ops[count++] = entry;
        if (entry->next && share_a_name(entry, entry->next))
            continue;
        mark_old_namesakes(ops, count);
        count = 0;
    }
    free(ops);
    return !entry;
}

size_t hwpick__addition_write(struct hwpick__entry *entries, struct hwpick__buffer *text)
{
    struct hwpick__output out = {text, 0};
    hwpick__buffer_puts(text, HWPICK__ADDITION_START);
    while (entries)
        entries = write_section(entries, &out);
    hwpick__buffer_puts(text, "\n" HWPICK__ADDITION_END "\n");
    return out.records;
}

size_t hwpick__profile_write(struct hwpick__entry *entries, struct hwpick__buffer *text)
{
    struct hwpick__output out = {text, 0};
    text->failed |= !mark_old_entries(entries);
    bool has_general = entries && !entries->machine[0];
    struct hwpick__pen pen = hwpick__pen_open(&out, has_general ? entries->extras : NULL);
    hwpick__buffer_printf(text, "%s %d", HWPICK__PROFILE_MAGIC, HWPICK__PROFILE_VERSION);
    hwpick__pen_end_line(&pen, hwpick__line_place(HWPICK__PROFILE_MAGIC, NULL, 0));
    hwpick__buffer_puts(text, "# at VALUE... PICOSECONDS SPREAD_PER_MILLE SAMPLES\n");
    size_t directory_at = text->len;
    hwpick__alike_write(entries, &pen);
    write_sections(has_general ? entries->next : entries, directory_at, &out);
    hwpick__buffer_puts(text, "\nend");
    hwpick__pen_end_line(&pen, hwpick__line_place("end", NULL, 0));
    hwpick__pen_close(&pen);
    return out.records;
}
