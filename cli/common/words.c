#include "common/words.h"

#include "base/buffer.h"
#include "base/text.h"

#include <string.h>

/* Copies the word at *text to *out without its quoting, and advances both. */
static hwpick_status take_word(const char **text, char **out)
{
    const char *at = *text;
    char quote = '\0';
    for (; *at && (quote || !hwpick__is_space(*at)); at++) {
        bool escapes =
            *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("$`\"\\\n", at[1])));
        if (escapes) {
            if (*++at != '\n')
                *(*out)++ = *at;
        } else if (*at == quote) {
            quote = '\0';
        } else if (!quote && (*at == '\'' || *at == '"')) {
            quote = *at;
        } else {
            *(*out)++ = *at;
        }
    }
    *(*out)++ = '\0';
    *text = at;
    return quote ? HWPICK__FAIL(HWPICK_ERR_INVALID, "a %s quote is never closed",
                                quote == '"' ? "double" : "single")
                 : HWPICK_OK;
}

hwpick_status words_split(struct hwpick__arena *arena, const char *text, struct words *out)
{
    size_t len = strlen(text);
    char *storage = hwpick__arena_alloc(arena, len + 1, 1);
    *out = (struct words){hwpick__arena_alloc(arena, len / 2 + 2, sizeof *out->items), 0};
    hwpick_status status = storage && out->items ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    while (status == HWPICK_OK && *text) {
        if (hwpick__is_space(*text)) {
            text++;
        } else if (strncmp(text, "\\\n", 2) == 0) {
            text += 2;
        } else {
            out->items[out->count++] = storage;
            status = take_word(&text, &storage);
        }
    }
    if (status == HWPICK_OK && !out->count)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the command is empty");
    return status;
}

static bool starts_placeholder(const char *at, const char *name)
{
    size_t len = strlen(name);
    return *at == '{' && strncmp(at + 1, name, len) == 0 && at[1 + len] == '}';
}

static bool is_variable(const char *word, const char *at)
{
    return at > word && at[-1] == '$';
}

static void fill_word(struct hwpick__buffer *out, const char *word,
                      const struct placeholder *placeholders, size_t placeholder_count)
{
    hwpick__buffer_puts(out, "");
    for (const char *start = word; *word;) {
        size_t i = 0;
        while (i < placeholder_count && !starts_placeholder(word, placeholders[i].name))
            i++;
        if (i < placeholder_count &&
            !(placeholders[i].spares_variable && is_variable(start, word))) {
            hwpick__buffer_puts(out, placeholders[i].value);
            word += strlen(placeholders[i].name) + 2;
        } else {
            hwpick__buffer_add(out, word++, 1);
        }
    }
}

hwpick_status words_fill(struct hwpick__arena *arena, struct words words,
                         const struct placeholder *placeholders, size_t placeholder_count,
                         struct words *out)
{
    *out = (struct words){hwpick__arena_alloc(arena, words.count + 1, sizeof *out->items), 0};
    bool failed = !out->items;
    for (; !failed && out->count < words.count; out->count++) {
        struct hwpick__buffer word = {0};
        fill_word(&word, words.items[out->count], placeholders, placeholder_count);
        out->items[out->count] = word.failed ? NULL : hwpick__arena_strdup(arena, word.text);
        failed = !out->items[out->count];
        hwpick__buffer_release(&word);
    }
    return failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static bool mention(struct words words, const char *name, bool spares_variable)
{
    for (size_t i = 0; i < words.count; i++)
        for (const char *at = words.items[i]; *at; at++)
            if (starts_placeholder(at, name) &&
                !(spares_variable && is_variable(words.items[i], at)))
                return true;
    return false;
}

bool words_mention(struct words words, const char *name)
{
    return mention(words, name, false);
}

bool words_mention_bare(struct words words, const char *name)
{
    return mention(words, name, true);
}
