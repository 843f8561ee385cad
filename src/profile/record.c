#include "profile/record.h"

#include <inttypes.h>
#include <string.h>

/* Takes a bare or quoted value off `rest`, still escaped. */
static hwpick_status take_value(struct hwpick__span *rest, struct hwpick__span *value)
{
    if (!hwpick__span_skip(rest, "\"")) {
        if (!rest->len || hwpick__is_space(rest->at[0]))
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a value is missing");
        hwpick__span_word(rest, value);
        return HWPICK_OK;
    }
    *value = (struct hwpick__span){rest->at, 0};
    while (value->len < rest->len && rest->at[value->len] != '"')
        value->len++;
    if (value->len == rest->len)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a closing quote is missing");
    rest->at += value->len + 1;
    rest->len -= value->len + 1;
    return HWPICK_OK;
}

/* The only escape is \xHH. */
static hwpick_status unescape(struct hwpick__span value, struct hwpick__arena *arena,
                              const char **out)
{
    char *string = hwpick__arena_alloc(arena, value.len + 1, 1);
    if (!string)
        return HWPICK_ERR_NO_MEMORY;
    *out = string;
    for (size_t i = 0; i < value.len; i++) {
        uint64_t byte = (unsigned char)value.at[i];
        if (byte == '\\') {
            if (value.len - i < 4 || value.at[i + 1] != 'x' ||
                !hwpick__parse_hex((struct hwpick__span){value.at + i + 2, 2}, &byte))
                return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a backslash does not start \\xHH");
            i += 3;
        }
        if (!byte)
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "a value holds a NUL byte");
        *string++ = (char)byte;
    }
    return HWPICK_OK;
}

static hwpick_status read_field(const struct hwpick__field *field, struct hwpick__span *rest,
                                struct hwpick__arena *arena, void *target)
{
    struct hwpick__span value;
    hwpick_status status = take_value(rest, &value);
    if (status != HWPICK_OK)
        return status;
    void *slot = (char *)target + field->offset;
    if (!field->is_number)
        return unescape(value, arena, slot);
    if (!hwpick__parse_u64(value, slot))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is '%.*s', not a whole number", field->key,
                            HWPICK__SHOW(value));
    return HWPICK_OK;
}

bool hwpick__is_key(struct hwpick__span word)
{
    for (size_t i = 0; i < word.len; i++)
        if (!hwpick__is_alphanumeric(word.at[i]) && word.at[i] != '_' && word.at[i] != '-' &&
            word.at[i] != '.')
            return false;
    return word.len && hwpick__is_letter(word.at[0]);
}

/* `key` is followed by '=' and then `rest`, unless it ends the line. */
static hwpick_status keep_unknown_field(const char *keyword, struct hwpick__span key,
                                        struct hwpick__span *rest, struct hwpick__extra **unknown)
{
    if (!unknown || !hwpick__is_key(key) || rest->at == key.at + key.len)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "'%s' has no field '%.*s'", keyword,
                            HWPICK__SHOW(key));
    struct hwpick__span value;
    hwpick_status status = take_value(rest, &value);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__span field = {key.at, (size_t)(rest->at - key.at)};
    if (!hwpick__is_printable(field))
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%.*s is not UTF-8, or has a control character",
                            HWPICK__SHOW(key));
    return hwpick__extra_push(unknown, " ", field, key.len) ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static bool is_field_key(struct hwpick__span key, const struct hwpick__field *field)
{
    return key.len && key.len < sizeof field->key && key.at[0] == field->key[0] &&
           !field->key[key.len] && memcmp(key.at, field->key, key.len) == 0 &&
           field->key[key.len - 1];
}

static bool has_subject(const struct hwpick__record *record)
{
    return record->field_count && !record->fields[0].key[0];
}

hwpick_status hwpick__record_read(const struct hwpick__record *record, struct hwpick__span rest,
                                  struct hwpick__arena *arena, void *target,
                                  struct hwpick__extra **unknown)
{
    rest = hwpick__span_trim(rest);
    hwpick_status status =
        has_subject(record) ? read_field(&record->fields[0], &rest, arena, target) : HWPICK_OK;
    while (status == HWPICK_OK && (rest = hwpick__span_trim(rest)).len) {
        struct hwpick__span key;
        hwpick__span_next(&rest, '=', &key);
        size_t i = has_subject(record);
        while (i < record->field_count && !is_field_key(key, &record->fields[i]))
            i++;
        status = i < record->field_count ? read_field(&record->fields[i], &rest, arena, target)
                                         : keep_unknown_field(record->keyword, key, &rest, unknown);
    }
    return status;
}

hwpick_status hwpick__fields_read(const char *keyword, struct hwpick__span rest,
                                  struct hwpick__extra **unknown)
{
    struct hwpick__span key;
    hwpick_status status = HWPICK_OK;
    while (status == HWPICK_OK && (rest = hwpick__span_trim(rest)).len) {
        hwpick__span_next(&rest, '=', &key);
        status = keep_unknown_field(keyword, key, &rest, unknown);
    }
    return status;
}

uint64_t hwpick__record_place(const struct hwpick__record *record, const void *source,
                              uint64_t number)
{
    const char *subject = NULL;
    if (has_subject(record))
        memcpy(&subject, (const char *)source + record->fields[0].offset, sizeof subject);
    return hwpick__line_place(record->keyword, subject, number);
}

void hwpick__write_number(struct hwpick__buffer *text, char lead, uint64_t number)
{
    char digits[24];
    char *at = digits + sizeof digits;
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    *--at = lead;
    hwpick__buffer_add(text, at, (size_t)(digits + sizeof digits - at));
}

void hwpick__write_insert(struct hwpick__buffer *text, size_t at, struct hwpick__span piece)
{
    size_t moved = text->len - at;
    hwpick__buffer_add(text, piece.at, piece.len);
    if (text->failed)
        return;
    memmove(text->text + at + piece.len, text->text + at, moved);
    memcpy(text->text + at, piece.at, piece.len);
}

static void write_string(const char *string, struct hwpick__buffer *out)
{
    struct hwpick__span rest = hwpick__span_of(string);
    const char *quote = !rest.len || strpbrk(string, " =") ? "\"" : "";
    hwpick__buffer_puts(out, quote);
    while (rest.len) {
        struct hwpick__span character = {rest.at, hwpick__utf8_length(rest)};
        if (character.len && hwpick__is_printable(character) && !strchr("\"\\", rest.at[0])) {
            hwpick__buffer_add(out, character.at, character.len);
        } else {
            hwpick__buffer_printf(out, "\\x%02x", (unsigned char)rest.at[0]);
            character.len = 1;
        }
        rest.at += character.len;
        rest.len -= character.len;
    }
    hwpick__buffer_puts(out, quote);
}

void hwpick__record_write(const struct hwpick__record *record, const void *source, unsigned indent,
                          uint64_t number, struct hwpick__pen *pen)
{
    struct hwpick__buffer *out = pen->out->text;
    hwpick__buffer_printf(out, "%*s%s", (int)indent, "", record->keyword);
    for (size_t i = 0; i < record->field_count; i++) {
        const struct hwpick__field *field = &record->fields[i];
        const void *slot = (const char *)source + field->offset;
        if (field->is_number && *(const uint64_t *)slot) {
            hwpick__buffer_printf(out, " %s=%" PRIu64, field->key, *(const uint64_t *)slot);
        } else if (!field->is_number && *(const char *const *)slot) {
            hwpick__buffer_printf(out, " %s%s", field->key, field->key[0] ? "=" : "");
            write_string(*(const char *const *)slot, out);
        }
    }
    pen->out->records++;
    hwpick__pen_end_line(pen, hwpick__record_place(record, source, number));
}
