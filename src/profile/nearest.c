#include "profile/nearest.h"

#include <string.h>

/* Only ids with this many dashes end in a stepping: x86's and Apple's. */
enum { STEPPED_ID_DASHES = 3 };

static bool ends_id_part(struct hwpick__span id, size_t at)
{
    return at == id.len || id.at[at] == '-' || id.at[at] == '.' || id.at[at] == '+';
}

unsigned hwpick__shared_parts(struct hwpick__span machine, struct hwpick__span other)
{
    unsigned parts = 0;
    for (size_t at = 0;; at++) {
        parts += ends_id_part(machine, at) && ends_id_part(other, at);
        if (at == machine.len || at == other.len || machine.at[at] != other.at[at])
            return hwpick__span_skip(&machine, "unknown") ? 0 : parts;
    }
}

static bool is_same_product(const char *machine, const char *other)
{
    unsigned dashes = 0;
    for (; *machine && *machine == *other; machine++, other++)
        dashes += *machine == '-';
    return dashes >= STEPPED_ID_DASHES && !strchr(machine, '-') && !strchr(other, '-');
}

struct hwpick__nearness hwpick__nearness(const char *machine, const char *other)
{
    unsigned parts = hwpick__shared_parts(hwpick__span_of(machine), hwpick__span_of(other));
    return (struct hwpick__nearness){parts, parts && is_same_product(machine, other)};
}

struct hwpick__entry *hwpick__entries_keep_lenders(struct hwpick__entry *list, const char *machine)
{
    for (struct hwpick__entry **link = &list; *link;) {
        struct hwpick__entry *entry = *link;
        if (entry->series && !entry->live && strcmp(entry->machine, machine) != 0 &&
            hwpick__nearness(machine, entry->machine).shared_parts) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        entry->next = NULL;
        hwpick__entries_destroy(entry);
    }
    return list;
}
