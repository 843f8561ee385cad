#include "support/profiles.h"

#include "profile/load.h"

static const char *replace_up_to(const char *text, const char *old, const char *replacement,
                                 size_t most)
{
    assert_contains(text, old);
    struct hwpick__buffer edited = {0};
    for (const char *at; most-- && (at = strstr(text, old)); text = at + strlen(old)) {
        hwpick__buffer_add(&edited, text, (size_t)(at - text));
        hwpick__buffer_puts(&edited, replacement);
    }
    hwpick__buffer_puts(&edited, text);
    return keep_text(&edited);
}

const char *replaced(const char *text, const char *old, const char *replacement)
{
    return replace_up_to(text, old, replacement, 1);
}

const char *all_replaced(const char *text, const char *old, const char *replacement)
{
    return replace_up_to(text, old, replacement, SIZE_MAX);
}

size_t count_of(const char *text, const char *part)
{
    size_t count = 0;
    for (size_t len = strlen(part); *text; text++)
        count += *text == *part && strncmp(text, part, len) == 0;
    return count;
}

const char *without_seals(const char *text)
{
    struct hwpick__buffer kept = {0};
    for (struct hwpick__span rest = hwpick__span_of(text), line;
         hwpick__span_next(&rest, '\n', &line);)
        if (!hwpick__span_starts_nocase(line, HWPICK__SEAL_HINT))
            hwpick__buffer_printf(&kept, "%.*s\n", (int)line.len, line.at);
    return keep_text(&kept);
}

static hwpick_status rewrite_profile(struct hwpick__span text, struct hwpick__buffer *out)
{
    struct hwpick__profile profile;
    struct hwpick__profile_source source = hwpick__profile_in_memory(text);
    hwpick_status status = hwpick__profile_load(&profile, &source, (struct hwpick__request){0});
    if (out)
        hwpick__profile_write(profile.entries, out);
    hwpick__entries_destroy(profile.entries);
    return status;
}

hwpick_status parse_profile(const char *text)
{
    return rewrite_profile(hwpick__span_of(text), NULL);
}

const char *rewritten(const char *text)
{
    struct hwpick__buffer out = {0};
    assert_ok(rewrite_profile(hwpick__span_of(text), &out));
    return keep_text(&out);
}

void assert_any_editor_may_save(const char *text)
{
    static const char *const line_ends[] = {"\n", "\r\n", "\r", " \t\n\n"};
    for (size_t i = 0; i < HWPICK__COUNT(line_ends); i++) {
        const char *saved = all_replaced(text, "\n", line_ends[i]);
        assert_string_equal(rewritten(saved), rewritten(text));
        assert_string_equal(rewritten(replaced(saved, "hwpick", "\xef\xbb\xbfhwpick")),
                            rewritten(text));
    }
}

void assert_no_damage_crashes(const char *text)
{
    static const char bytes[] = "\0\n \"\\=9";
    size_t len = strlen(text);
    for (size_t cut = 1; cut < (size_t)(strstr(text, "\nend") - text) + 4; cut++)
        assert_status(rewrite_profile((struct hwpick__span){text, cut}, NULL), HWPICK_ERR_DAMAGED);
    struct hwpick__buffer changed = {0};
    for (size_t i = 0; i < (sizeof bytes - 1) * len; i++) {
        changed.len = 0;
        hwpick__buffer_add(&changed, text, len);
        changed.text[i / (sizeof bytes - 1)] = bytes[i % (sizeof bytes - 1)];
        struct hwpick__buffer once = {0}, twice = {0};
        if (rewrite_profile(hwpick__text_of(&changed), &once) == HWPICK_OK) {
            assert_ok(rewrite_profile(hwpick__text_of(&once), &twice));
            assert_string_equal(twice.text, once.text);
        }
        hwpick__buffer_release(&once);
        hwpick__buffer_release(&twice);
    }
    hwpick__buffer_release(&changed);
}
