/* The rows of the tables under data/ and of an extension file, parsed and indexed. */
#ifndef HWPICK_CATALOG_RULES_H
#define HWPICK_CATALOG_RULES_H

#include "base/alloc.h"
#include "base/text.h"

#include <hwpick/identify.h>

enum hwpick__rule_kind {
    HWPICK__ROW_PCI,
    HWPICK__ROW_NAME,  /* Anywhere in a name, and enough to tell the vendor. */
    HWPICK__ROW_CHIP,  /* Anywhere in a name, or a driver's target. No product. */
    HWPICK__ROW_MODEL, /* In the part of a name that is the model. */
    HWPICK__ROW_DROP,  /* Words of the model that its product leaves out or respells. */
    HWPICK__ROW_SAME,  /* A whole product that goes by another name. */
    HWPICK__ROW_COUNT
};

enum { HWPICK__NO_TIER = -1 };

struct hwpick__rule {
    uint32_t rank; /* The lowest that gives a field decides it. */
    enum hwpick__rule_kind row;
    hwpick_vendor vendor; /* Unknown: the row holds for any. */
    hwpick_gpu_kind kind; /* With its chip's, as are `arch` and `chip_tier`. */
    int tier;
    int chip_tier; /* For a device that no row gives a tier. */
    const char *arch;
    /* A chip's first name; `as`; `product`, which is empty for "none". */
    struct hwpick__span text;
    const struct hwpick__rule *is;
    struct hwpick_capability *figures; /* Those on this row alone, or NULL. */
};

struct hwpick__pci_range {
    uint16_t vendor, first, last;
    const struct hwpick__rule *rule;
};

/* One of a row's patterns. */
struct hwpick__catalog_entry {
    uint32_t prefix, prefix_mask; /* Its first bytes, which turn most words away. */
    uint8_t literal_len;
    char next; /* The byte that must come after its literal start and any space, or 0. */
    uint16_t shelf;
    uint8_t len;
    bool first_only;
    const char *pattern;
    const struct hwpick__rule *rule;
};

/* Entries are shelved by the text that they are tried on, then by their first byte. */
enum hwpick__part { HWPICK__WHOLE, HWPICK__MODEL, HWPICK__WORDING, HWPICK__PRODUCT };
enum { HWPICK__SHELVES = (HWPICK__PRODUCT + 1) * 37 };

/* A zeroed one is empty. */
struct hwpick__rules {
    struct hwpick__arena arena;
    struct hwpick__catalog_entry *entries;
    size_t entry_count, entry_capacity;
    uint32_t shelf_starts[HWPICK__SHELVES + 1];
    struct hwpick__pci_range *ranges;
    size_t range_count, range_capacity;
    const struct hwpick__rule **chips;
    size_t chip_count, chip_capacity;
};

/* parse.c. Adds rows, which must outlive the rules, ranked from `first_rank`. The
 * first is line `first_line` of `path`. After a failure, the rules are only fit to be released. */
hwpick_status hwpick__rules_parse(struct hwpick__rules *rules, struct hwpick__span text,
                                  uint32_t first_rank, const char *path, size_t first_line);

/* index.c */
hwpick_status hwpick__rules_add_pattern(struct hwpick__rules *rules,
                                        const struct hwpick__rule *rule,
                                        struct hwpick__span pattern, bool first_only);
/* Once, after the last rows and before any search. */
hwpick_status hwpick__rules_index(struct hwpick__rules *rules);
void hwpick__rules_release(struct hwpick__rules *rules);

struct hwpick__name_match {
    const struct hwpick__rule *rule;
    const char *at, *end;
};

/* The best ranked that were found, in order. */
enum { HWPICK__MAX_MATCHES = 32 };
struct hwpick__matches {
    struct hwpick__name_match items[HWPICK__MAX_MATCHES];
    size_t count;
};

/* Adds the rows that match at `at`, a word of `words`, which has four NULs after it. A known
 * `vendor` leaves out the rows of others. */
void hwpick__rules_match_at(const struct hwpick__rules *rules, enum hwpick__part part,
                            hwpick_vendor vendor, const char *words, const char *at,
                            struct hwpick__matches *matches);
/* The same at every word. */
void hwpick__rules_match(const struct hwpick__rules *rules, enum hwpick__part part,
                         hwpick_vendor vendor, const char *words, struct hwpick__matches *matches);
/* Adds the rows for that id. A `device` of 0 is unknown. */
void hwpick__rules_match_pci(const struct hwpick__rules *rules, uint32_t vendor, uint32_t device,
                             struct hwpick__matches *matches);
/* The first PCI id that the tables give a vendor, or 0. */
uint32_t hwpick__rules_pci_vendor(const struct hwpick__rules *rules, hwpick_vendor vendor);

#endif
