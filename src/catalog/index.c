/* Finding the rows that match, without trying them all. */
#include "catalog/pattern.h"
#include "catalog/rules.h"

#include <string.h>

static uint16_t shelf_of(enum hwpick__part part, char first)
{
    int place = hwpick__is_digit(first) ? first - '0' : first >= 'a' ? first - 'a' + 10 : 36;
    return (uint16_t)((int)part * 37 + place);
}

static enum hwpick__part part_of_row(enum hwpick__rule_kind row)
{
    switch (row) {
    case HWPICK__ROW_MODEL:
        return HWPICK__MODEL;
    case HWPICK__ROW_DROP:
        return HWPICK__WORDING;
    case HWPICK__ROW_SAME:
        return HWPICK__PRODUCT;
    default:
        return HWPICK__WHOLE;
    }
}

hwpick_status hwpick__rules_add_pattern(struct hwpick__rules *rules,
                                        const struct hwpick__rule *rule,
                                        struct hwpick__span pattern, bool first_only)
{
    if (!hwpick__reserve(&rules->entries, &rules->entry_capacity, rules->entry_count + 1,
                         sizeof *rules->entries))
        return HWPICK_ERR_NO_MEMORY;
    struct hwpick__catalog_entry entry = {
        .shelf = shelf_of(part_of_row(rule->row), pattern.at[0]),
        .len = (uint8_t)pattern.len,
        .first_only = first_only,
        .pattern = pattern.at,
        .rule = rule,
    };
    size_t literal_len = hwpick__pattern_literal_len(pattern);
    entry.literal_len = (uint8_t)literal_len;
    if (literal_len + 1 < pattern.len && pattern.at[literal_len] == ' ') {
        struct hwpick__span second = {pattern.at + literal_len + 1, pattern.len - literal_len - 1};
        entry.next = (char)(hwpick__pattern_literal_len(second) ? second.at[0] : 0);
    }
    if (literal_len > sizeof entry.prefix)
        literal_len = sizeof entry.prefix;
    memcpy(&entry.prefix, pattern.at, literal_len);
    memset(&entry.prefix_mask, 0xff, literal_len);
    rules->entries[rules->entry_count++] = entry;
    return HWPICK_OK;
}

hwpick_status hwpick__rules_index(struct hwpick__rules *rules)
{
    struct hwpick__catalog_entry *sorted = hwpick__alloc(rules->entry_count, sizeof *sorted);
    if (!sorted)
        return HWPICK_ERR_NO_MEMORY;
    /* Each shelf's end, which filling from the back then turns into its start. */
    for (size_t i = 0; i < rules->entry_count; i++)
        rules->shelf_starts[rules->entries[i].shelf]++;
    for (size_t shelf = 1; shelf <= HWPICK__SHELVES; shelf++)
        rules->shelf_starts[shelf] += rules->shelf_starts[shelf - 1];
    for (size_t i = rules->entry_count; i-- > 0;)
        sorted[--rules->shelf_starts[rules->entries[i].shelf]] = rules->entries[i];
    free(rules->entries);
    rules->entries = sorted;
    rules->entry_capacity = rules->entry_count;
    return HWPICK_OK;
}

void hwpick__rules_release(struct hwpick__rules *rules)
{
    hwpick__arena_release(&rules->arena);
    free(rules->entries);
    free(rules->ranges);
    free(rules->chips);
    *rules = (struct hwpick__rules){0};
}

/* A row counts once, where it first matched. */
static void keep_match(struct hwpick__matches *matches, struct hwpick__name_match match)
{
    size_t place = 0;
    while (place < matches->count && matches->items[place].rule->rank < match.rule->rank)
        place++;
    if (place == HWPICK__MAX_MATCHES ||
        (place < matches->count && matches->items[place].rule == match.rule))
        return;
    matches->count += matches->count < HWPICK__MAX_MATCHES;
    for (size_t i = matches->count - 1; i > place; i--)
        matches->items[i] = matches->items[i - 1];
    matches->items[place] = match;
}

/* Dozens of patterns start with "rtx" or "radeon", and most fail at the next byte. */
static const char *match_entry(const struct hwpick__catalog_entry *entry, const char *at)
{
    size_t len = entry->literal_len;
    for (size_t i = sizeof entry->prefix; i < len; i++)
        if (at[i] != entry->pattern[i])
            return NULL;
    if (entry->next && at[len + (at[len] == ' ')] != entry->next)
        return NULL;
    return hwpick__pattern_match((struct hwpick__span){entry->pattern + len, entry->len - len},
                                 at + len);
}

void hwpick__rules_match_at(const struct hwpick__rules *rules, enum hwpick__part part,
                            hwpick_vendor vendor, const char *words, const char *at,
                            struct hwpick__matches *matches)
{
    uint32_t prefix;
    memcpy(&prefix, at, sizeof prefix);
    const uint32_t *shelf = &rules->shelf_starts[shelf_of(part, *at)];
    const struct hwpick__catalog_entry *last = rules->entries + shelf[1];
    for (const struct hwpick__catalog_entry *entry = rules->entries + shelf[0]; entry < last;
         entry++) {
        if ((prefix & entry->prefix_mask) != entry->prefix || (entry->first_only && at != words) ||
            (vendor && entry->rule->vendor && entry->rule->vendor != vendor))
            continue;
        const char *end = match_entry(entry, at);
        if (end && (part != HWPICK__PRODUCT || !*end))
            keep_match(matches, (struct hwpick__name_match){entry->rule, at, end});
    }
}

void hwpick__rules_match(const struct hwpick__rules *rules, enum hwpick__part part,
                         hwpick_vendor vendor, const char *words, struct hwpick__matches *matches)
{
    for (const char *at = words; *at; at++)
        if (at == words || at[-1] == ' ')
            hwpick__rules_match_at(rules, part, vendor, words, at, matches);
}

void hwpick__rules_match_pci(const struct hwpick__rules *rules, uint32_t vendor, uint32_t device,
                             struct hwpick__matches *matches)
{
    for (size_t i = 0; vendor && i < rules->range_count; i++) {
        const struct hwpick__pci_range *range = &rules->ranges[i];
        if (range->vendor == vendor && device >= range->first &&
            (device <= range->last || range->last - range->first == UINT16_MAX))
            keep_match(matches, (struct hwpick__name_match){.rule = range->rule});
    }
}

uint32_t hwpick__rules_pci_vendor(const struct hwpick__rules *rules, hwpick_vendor vendor)
{
    for (size_t i = 0; i < rules->range_count; i++)
        if (rules->ranges[i].rule->vendor == vendor)
            return rules->ranges[i].vendor;
    return 0;
}
