/* Reading the catalogue's rows. */
#include "base/saved.h"
#include "catalog/capability.h"
#include "catalog/catalog.h"
#include "catalog/pattern.h"
#include "catalog/rules.h"

#include <string.h>

/* Bounds the work that a row's `is` takes, to find and to follow. */
enum { MAX_CHIPS = 2000, MAX_RULE_VALUE_BYTES = 64 };

struct row_reader {
    struct hwpick__rules *rules;
    uint32_t rank;
    bool has_vendor;
    hwpick_vendor vendor;
};

/* The value that each word stands for is its place in the list. */
static const char row_words[] = "pci name chip model drop same vendor";
static const char tier_words[] = "low mid high";
static const char field_words[] = "is kind tier arch as product";
enum row_field { FIELD_IS, FIELD_KIND, FIELD_TIER, FIELD_ARCH, FIELD_AS, FIELD_PRODUCT };

#define BAD_ROW(...) HWPICK__FAIL(HWPICK_ERR_DAMAGED, __VA_ARGS__)

static int place_among(struct hwpick__span word, const char *words)
{
    struct hwpick__span rest = hwpick__span_of(words), other;
    for (int place = 0; hwpick__span_word(&rest, &other); place++)
        if (hwpick__span_equals(word, other))
            return place;
    return -1;
}

static hwpick_status read_vendor_row(struct row_reader *reader, struct hwpick__span name)
{
    struct hwpick__nearest nearest = {.typed = name};
    reader->has_vendor = true;
    for (reader->vendor = HWPICK_VENDOR_UNKNOWN;; reader->vendor++) {
        const char *known = reader->vendor ? hwpick_vendor_name(reader->vendor) : "any";
        if (!known)
            break;
        if (hwpick__span_is(name, known))
            return HWPICK_OK;
    }
    for (hwpick_vendor vendor = HWPICK_VENDOR_NONE; hwpick_vendor_name(vendor); vendor++)
        hwpick__nearest_offer(&nearest, hwpick_vendor_name(vendor));
    return BAD_ROW("'%.*s' is not a vendor; the nearest is %s, and a new one is 'other'",
                   HWPICK__SHOW(name), nearest.name);
}

static hwpick_status read_is(const struct hwpick__rules *rules, struct hwpick__rule *rule,
                             struct hwpick__span name)
{
    for (size_t i = rules->chip_count; i-- > 0;) {
        if (rules->chips[i]->vendor == rule->vendor &&
            hwpick__span_equals(rules->chips[i]->text, name)) {
            rule->is = rules->chips[i];
            return HWPICK_OK;
        }
    }
    return BAD_ROW("no chip row of this vendor starts with '%.*s'", HWPICK__SHOW(name));
}

static hwpick_status read_kind(struct hwpick__rule *rule, struct hwpick__span name)
{
    for (rule->kind = HWPICK_GPU_KIND_DISCRETE; hwpick_gpu_kind_name(rule->kind); rule->kind++)
        if (hwpick__span_is(name, hwpick_gpu_kind_name(rule->kind)))
            return HWPICK_OK;
    return BAD_ROW("'%.*s' is not a kind: use discrete, integrated, virtual or software",
                   HWPICK__SHOW(name));
}

static hwpick_status check_plain_value(struct hwpick__span value)
{
    bool plain = value.len <= MAX_RULE_VALUE_BYTES;
    for (size_t i = 0; plain && i < value.len; i++)
        plain = hwpick__is_alphanumeric(value.at[i]) ||
                (i && i + 1 < value.len && (value.at[i] == '-' || value.at[i] == '.'));
    return plain ? HWPICK_OK
                 : BAD_ROW("'%.*s' is not up to 64 letters and digits, with '-' or '.' between",
                           HWPICK__SHOW(value));
}

static hwpick_status no_such_field(struct hwpick__span name)
{
    struct hwpick__nearest nearest = {.typed = name};
    for (hwpick_limit limit = 0; limit < HWPICK_LIMIT_COUNT; limit++)
        hwpick__nearest_offer(&nearest, hwpick_limit_name(limit));
    return BAD_ROW("'%.*s' is not a field: use is, kind, tier, arch, as, product, or a figure such "
                   "as %s",
                   HWPICK__SHOW(name), nearest.name);
}

static hwpick_status read_figure(struct hwpick__rules *rules, struct hwpick__rule *rule,
                                 hwpick_limit limit, struct hwpick__span value)
{
    bool assumed = value.at[value.len - 1] == '?';
    uint64_t number;
    if (!hwpick__parse_size((struct hwpick__span){value.at, value.len - assumed}, &number) ||
        !number || number > INT64_MAX)
        return BAD_ROW("'%.*s' is not a whole number above 0, such as 64 or 48Ki",
                       HWPICK__SHOW(value));
    if (!rule->figures) {
        rule->figures = hwpick__arena_alloc(&rules->arena, 1, sizeof *rule->figures);
        if (!rule->figures)
            return HWPICK_ERR_NO_MEMORY;
        *rule->figures = (struct hwpick_capability)HWPICK_TARGET_unknown;
    }
    hwpick__capability_set(rule->figures, limit, (int64_t)number,
                           assumed ? HWPICK_ORIGIN_ASSUMED : HWPICK_ORIGIN_CATALOG);
    return HWPICK_OK;
}

static hwpick_status read_word_field(struct hwpick__rules *rules, struct hwpick__rule *rule,
                                     enum row_field field, struct hwpick__span value)
{
    switch (field) {
    case FIELD_IS:
        return read_is(rules, rule, value);
    case FIELD_KIND:
        return read_kind(rule, value);
    case FIELD_TIER:
        rule->tier = place_among(value, tier_words);
        return rule->tier >= 0
                   ? HWPICK_OK
                   : BAD_ROW("'%.*s' is not a tier: use high, mid or low", HWPICK__SHOW(value));
    case FIELD_ARCH:
        rule->arch = hwpick__arena_strndup(&rules->arena, value.at, value.len);
        return rule->arch ? check_plain_value(value) : HWPICK_ERR_NO_MEMORY;
    default:
        rule->text =
            (struct hwpick__span){value.at, hwpick__span_is(value, "none") ? 0 : value.len};
        return check_plain_value(value);
    }
}

static bool row_takes(enum hwpick__rule_kind row, int field)
{
    return (row == HWPICK__ROW_DROP) == (field == FIELD_AS) &&
           (row == HWPICK__ROW_SAME) == (field == FIELD_PRODUCT);
}

/* Figures are numbered after the fields that take a word. -1 if it is neither. */
static int field_number(struct hwpick__span name)
{
    int field = place_among(name, field_words);
    for (hwpick_limit limit = 0; field < 0 && limit < HWPICK_LIMIT_COUNT; limit++)
        if (hwpick__span_is(name, hwpick_limit_name(limit)))
            field = FIELD_PRODUCT + 1 + (int)limit;
    return field;
}

static hwpick_status read_fields(struct hwpick__rules *rules, struct hwpick__rule *rule,
                                 struct hwpick__span rest)
{
    hwpick_status status = HWPICK_OK;
    unsigned seen = 0;
    for (struct hwpick__span value, name;
         status == HWPICK_OK && hwpick__span_word(&rest, &value);) {
        hwpick__span_next(&value, '=', &name);
        int field = field_number(name);
        if (!value.len || !name.len)
            return BAD_ROW("expected FIELD=VALUE, with no spaces, at '%.*s'", HWPICK__SHOW(name));
        if (field < 0)
            return no_such_field(name);
        if (seen & (1U << field))
            return BAD_ROW("'%.*s' is given twice", HWPICK__SHOW(name));
        if (!row_takes(rule->row, field))
            return BAD_ROW("this kind of row takes no '%.*s'", HWPICK__SHOW(name));
        seen |= 1U << field;
        status = field <= FIELD_PRODUCT
                     ? read_word_field(rules, rule, (enum row_field)field, value)
                     : read_figure(rules, rule, (hwpick_limit)(field - FIELD_PRODUCT - 1), value);
    }
    if (rule->row == HWPICK__ROW_SAME && !seen)
        return BAD_ROW("a 'same' row needs product=NAME or product=none");
    return status;
}

static bool parse_pci_id(struct hwpick__span text, uint16_t *out)
{
    uint64_t id;
    if (text.len != 4 || !hwpick__parse_hex(text, &id))
        return false;
    *out = (uint16_t)id;
    return true;
}

static bool parse_pci_range(struct hwpick__span text, struct hwpick__pci_range *range)
{
    range->last = UINT16_MAX;
    if (text.len == 4)
        return parse_pci_id(text, &range->vendor);
    if (!(text.len == 9 || (text.len == 14 && text.at[9] == '-')) || text.at[4] != ':')
        return false;
    return parse_pci_id((struct hwpick__span){text.at, 4}, &range->vendor) &&
           parse_pci_id((struct hwpick__span){text.at + 5, 4}, &range->first) &&
           parse_pci_id((struct hwpick__span){text.at + text.len - 4, 4}, &range->last) &&
           range->first <= range->last;
}

static hwpick_status read_pci_ranges(struct hwpick__rules *rules, const struct hwpick__rule *rule,
                                     struct hwpick__span rest)
{
    for (struct hwpick__span text; hwpick__span_word(&rest, &text);) {
        struct hwpick__pci_range range = {.rule = rule};
        if (!parse_pci_range(text, &range))
            return BAD_ROW("'%.*s' is not a PCI id such as 10de, 10de:2684 or 10de:2680-26ff",
                           HWPICK__SHOW(text));
        if (!hwpick__reserve(&rules->ranges, &rules->range_capacity, rules->range_count + 1,
                             sizeof range))
            return HWPICK_ERR_NO_MEMORY;
        rules->ranges[rules->range_count++] = range;
    }
    return HWPICK_OK;
}

static hwpick_status read_patterns(struct hwpick__rules *rules, const struct hwpick__rule *rule,
                                   struct hwpick__span rest)
{
    hwpick_status status = HWPICK_OK;
    for (struct hwpick__span text; status == HWPICK_OK && hwpick__span_next(&rest, ',', &text);) {
        text = hwpick__span_trim(text);
        bool first_only = hwpick__span_skip(&text, "^");
        const char *fault = hwpick__pattern_fault(text);
        if (fault)
            return BAD_ROW("'%.*s' is not a pattern: %s", HWPICK__SHOW(text), fault);
        status = hwpick__rules_add_pattern(rules, rule, text, first_only);
    }
    return status;
}

static hwpick_status add_chip(struct hwpick__rules *rules, struct hwpick__rule *chip,
                              struct hwpick__span names)
{
    if (rules->chip_count == MAX_CHIPS)
        return BAD_ROW("there are more than %d chips", MAX_CHIPS);
    if (!hwpick__reserve(&rules->chips, &rules->chip_capacity, rules->chip_count + 1,
                         sizeof(struct hwpick__rule *)))
        return HWPICK_ERR_NO_MEMORY;
    hwpick__span_next(&names, ',', &chip->text);
    chip->text = hwpick__span_trim(chip->text);
    if (chip->tier != HWPICK__NO_TIER)
        chip->chip_tier = chip->tier;
    chip->tier = HWPICK__NO_TIER;
    rules->chips[rules->chip_count++] = chip;
    return HWPICK_OK;
}

static void inherit_from_chip(struct hwpick__rule *rule)
{
    if (!rule->is)
        return;
    if (!rule->kind)
        rule->kind = rule->is->kind;
    if (!rule->arch)
        rule->arch = rule->is->arch;
    rule->chip_tier = rule->is->chip_tier;
}

/* Takes what comes before the first word that holds a "=". */
static struct hwpick__span take_subject(struct hwpick__span *rest)
{
    const char *equals = memchr(rest->at, '=', rest->len);
    size_t len = equals ? (size_t)(equals - rest->at) : rest->len;
    while (equals && len && !hwpick__is_space(rest->at[len - 1]))
        len--;
    struct hwpick__span subject = {rest->at, len};
    *rest = (struct hwpick__span){rest->at + len, rest->len - len};
    return hwpick__span_trim(subject);
}

static hwpick_status read_rule_row(struct row_reader *reader, enum hwpick__rule_kind row,
                                   struct hwpick__span rest)
{
    struct hwpick__rules *rules = reader->rules;
    struct hwpick__span subject = take_subject(&rest);
    if (!reader->has_vendor)
        return BAD_ROW("a 'vendor' row must come first");
    if (!subject.len)
        return BAD_ROW("the row has nothing to match");
    struct hwpick__rule *rule = hwpick__arena_alloc(&rules->arena, 1, sizeof *rule);
    if (!rule)
        return HWPICK_ERR_NO_MEMORY;
    *rule = (struct hwpick__rule){.rank = reader->rank++,
                                  .row = row,
                                  .vendor = reader->vendor,
                                  .tier = HWPICK__NO_TIER,
                                  .chip_tier = HWPICK__NO_TIER};
    hwpick_status status = read_fields(rules, rule, rest);
    inherit_from_chip(rule);
    if (status == HWPICK_OK && row == HWPICK__ROW_CHIP)
        status = add_chip(rules, rule, subject);
    if (status != HWPICK_OK)
        return status;
    return row == HWPICK__ROW_PCI ? read_pci_ranges(rules, rule, subject)
                                  : read_patterns(rules, rule, subject);
}

static hwpick_status read_table_row(struct row_reader *reader, struct hwpick__span line)
{
    struct hwpick__span word;
    if (!hwpick__span_word(&line, &word) || word.at[0] == '#')
        return HWPICK_OK;
    int row = place_among(word, row_words);
    if (row < 0)
        return BAD_ROW("'%.*s' does not start a row: use one of %s", HWPICK__SHOW(word), row_words);
    return row == HWPICK__ROW_COUNT ? read_vendor_row(reader, hwpick__span_trim(line))
                                    : read_rule_row(reader, (enum hwpick__rule_kind)row, line);
}

hwpick_status hwpick__rules_parse(struct hwpick__rules *rules, struct hwpick__span text,
                                  uint32_t first_rank, const char *path, size_t first_line)
{
    struct row_reader reader = {.rules = rules, .rank = first_rank};
    struct hwpick__span line;
    for (size_t number = first_line; hwpick__span_next(&text, '\n', &line); number++) {
        hwpick_status status = read_table_row(&reader, line);
        if (status == HWPICK_ERR_DAMAGED)
            return HWPICK__FAIL(status, "%s:%zu: %s%s", path, number, hwpick_last_error(),
                                hwpick__saved_hint(line, 1));
        if (status != HWPICK_OK)
            return status;
    }
    return HWPICK_OK;
}
