#include "catalog/product.h"

#include <string.h>

struct product_words {
    char text[HWPICK__WORDS_BYTES];
    size_t len;
    bool overflowed;
};

static void add_product_word(struct product_words *words, struct hwpick__span word)
{
    words->overflowed |= words->len + word.len + 5 > sizeof words->text;
    if (words->overflowed || !word.len)
        return;
    if (words->len)
        words->text[words->len++] = ' ';
    memcpy(words->text + words->len, word.at, word.len);
    words->len += word.len;
    memset(words->text + words->len, 0, 4);
}

/* The "rtx" of "rtx4090" and of "rtxa5000". */
static size_t glued_brand_len(struct hwpick__span word)
{
    static const char brands[][7] = {"rtx", "gtx", "gt", "mx", "rx", "hd", "wx", "vega", "adreno"};
    for (size_t i = 0; i < HWPICK__COUNT(brands); i++) {
        struct hwpick__span rest = word;
        if (word.at[0] != brands[i][0] || !hwpick__span_skip(&rest, brands[i]))
            continue;
        size_t len = word.len - rest.len;
        hwpick__span_skip(&rest, "a");
        if (hwpick__leading_digits(rest))
            return len;
    }
    return 0;
}

static bool is_glued_suffix(struct hwpick__span letters)
{
    static const char suffixes[][6] = {"ti", "super", "d", "xt", "xtx", "gre"};
    for (size_t i = 0; letters.len && i < HWPICK__COUNT(suffixes); i++)
        if (hwpick__span_is(letters, suffixes[i]))
            return true;
    return false;
}

/* "RTX3050Ti" is "RTX 3050 Ti". */
static void add_unglued(struct product_words *words, struct hwpick__span word)
{
    size_t brand_len = glued_brand_len(word);
    add_product_word(words, (struct hwpick__span){word.at, brand_len});
    word = (struct hwpick__span){word.at + brand_len, word.len - brand_len};
    size_t digits = hwpick__leading_digits(word);
    struct hwpick__span suffix = {word.at + digits, word.len - digits};
    if (digits < 3 || !is_glued_suffix(suffix))
        suffix.len = 0;
    add_product_word(words, (struct hwpick__span){word.at, word.len - suffix.len});
    add_product_word(words, suffix);
}

static bool is_memory_size(struct hwpick__span word)
{
    size_t digits = hwpick__leading_digits(word);
    return digits && word.len == digits + 2 && memcmp(word.at + digits, "gb", 2) == 0;
}

/* Whether the best row for the words at `at` is a chip's, of which many products are made. */
static bool names_only_a_chip(const struct hwpick__rules *rules, hwpick_vendor vendor,
                              const char *model, const char *at)
{
    struct hwpick__matches matches;
    matches.count = 0;
    hwpick__rules_match_at(rules, HWPICK__WHOLE, vendor, model, at, &matches);
    if (matches.count)
        hwpick__rules_match_at(rules, HWPICK__MODEL, vendor, model, at, &matches);
    for (size_t i = 0; i < matches.count; i++)
        if (matches.items[i].rule->row != HWPICK__ROW_NAME)
            return matches.items[i].rule->row == HWPICK__ROW_CHIP;
    return false;
}

/* The size of memory goes last, since "A100 80GB PCIe" is also listed as "A100 PCIe 80GB". */
static bool reword_model(const struct hwpick__rules *rules, hwpick_vendor vendor, const char *model,
                         struct product_words *words)
{
    struct hwpick__span memory = {0};
    for (const char *at = model; *at; at += *at == ' ') {
        struct hwpick__span word = {at, strcspn(at, " ")};
        struct hwpick__matches drops;
        drops.count = 0;
        hwpick__rules_match_at(rules, HWPICK__WORDING, vendor, model, at, &drops);
        if (drops.count)
            add_product_word(words, drops.items[0].rule->text);
        else if (!words->len && names_only_a_chip(rules, vendor, model, at))
            return false;
        else if (!memory.len && is_memory_size(word))
            memory = word;
        else
            add_unglued(words, word);
        at = drops.count ? drops.items[0].end : at + word.len;
    }
    if (words->len)
        add_product_word(words, memory);
    return words->len && !words->overflowed;
}

static const char *joined_product(hwpick_vendor vendor, struct hwpick__span words,
                                  struct hwpick__arena *arena)
{
    const char *maker = vendor == HWPICK_VENDOR_OTHER ? "" : hwpick_vendor_name(vendor);
    size_t len = strlen(maker);
    char *product = hwpick__arena_alloc(arena, len + words.len + 2, 1);
    if (!product)
        return NULL;
    memcpy(product, maker, len + 1);
    for (struct hwpick__span word; hwpick__span_word(&words, &word);) {
        if (word.at[0] == '/')
            continue;
        if (len)
            product[len++] = '-';
        memcpy(product + len, word.at, word.len);
        len += word.len;
    }
    return len > strlen(maker) ? product : NULL;
}

const char *hwpick__product_of(const struct hwpick__rules *rules, hwpick_vendor vendor,
                               const struct hwpick__spelling *spelling, struct hwpick__arena *arena)
{
    struct product_words words;
    words.len = 0;
    words.overflowed = false;
    if (!reword_model(rules, vendor, spelling->model, &words))
        return NULL;
    struct hwpick__matches same;
    same.count = 0;
    hwpick__rules_match_at(rules, HWPICK__PRODUCT, vendor, words.text, words.text, &same);
    if (same.count)
        return joined_product(vendor, same.items[0].rule->text, arena);
    /* pci.ids lists all the products that share an id. */
    if (spelling->is_listed && strchr(words.text, '/'))
        return NULL;
    return joined_product(vendor, (struct hwpick__span){words.text, words.len}, arena);
}
