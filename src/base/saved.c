#include "base/saved.h"

#include <string.h>

enum {
    NO_BREAK_SPACE = 0xa0,
    ZERO_WIDTH_SPACE = 0x200b,
    BYTE_ORDER_MARK = 0xfeff,
    REPLACEMENT_CHARACTER = 0xfffd
};

struct decoder {
    struct hwpick__buffer out;
    bool after_return;
};

static size_t line_number_at(const char *text, const char *place)
{
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

/* False for a NUL. */
static bool put_character(struct decoder *decoder, uint32_t code)
{
    bool ends_crlf = code == '\n' && decoder->after_return;
    decoder->after_return = code == '\r';
    /* Files joined with cat have a mark at every seam. */
    if (ends_crlf || code == BYTE_ORDER_MARK || code == ZERO_WIDTH_SPACE)
        return true;
    code = code == '\r' ? '\n' : code == NO_BREAK_SPACE ? ' ' : code;
    static const unsigned char lead[] = {0, 0x00, 0xc0, 0xe0, 0xf0};
    size_t len = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    char bytes[4];
    uint32_t rest = code;
    for (size_t i = len - 1; i > 0; i--, rest >>= 6)
        bytes[i] = (char)(0x80 | (rest & 0x3f));
    bytes[0] = (char)(lead[len] | rest);
    hwpick__buffer_add(&decoder->out, bytes, len);
    return code != 0;
}

static uint32_t from_windows_1252(uint32_t byte)
{
    static const uint16_t from_0x80[] = {
        0x20ac, 0xfffd, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0xfffd, 0x017d, 0xfffd, 0xfffd, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0xfffd, 0x017e, 0x0178,
    };
    return byte >= 0x80 && byte < 0xa0 ? from_0x80[byte - 0x80] : byte;
}

/* Of the leading bytes that need no decoding, which is all of most files. */
static size_t plain_run_length(struct hwpick__span text)
{
    size_t len = 0;
    while (len < text.len && (unsigned char)(text.at[len] - 1) < 0x7f && text.at[len] != '\r')
        len++;
    return len;
}

/* The fallback is byte by byte, as a file edited on two systems can hold both encodings. */
static bool decode_bytes(struct decoder *decoder, struct hwpick__span rest)
{
    while (rest.len) {
        size_t plain = decoder->after_return ? 0 : plain_run_length(rest);
        if (plain) {
            hwpick__buffer_add(&decoder->out, rest.at, plain);
            rest = (struct hwpick__span){rest.at + plain, rest.len - plain};
            continue;
        }
        uint32_t code;
        bool is_utf8 = hwpick__utf8_next(&rest, &code);
        if (!put_character(decoder, is_utf8 ? code : from_windows_1252(code)))
            return false;
    }
    return true;
}

static uint32_t utf16_unit(struct hwpick__span raw, size_t at, bool big_endian)
{
    if (at + 2 > raw.len)
        return REPLACEMENT_CHARACTER;
    const unsigned char *bytes = (const unsigned char *)raw.at + at;
    return (uint32_t)bytes[!big_endian] << 8 | bytes[big_endian];
}

static bool decode_utf16(struct decoder *decoder, struct hwpick__span raw, bool big_endian)
{
    for (size_t at = 0; at < raw.len; at += 2) {
        uint32_t code = utf16_unit(raw, at, big_endian);
        uint32_t next = utf16_unit(raw, at + 2, big_endian);
        if ((code & 0xfc00) == 0xd800 && (next & 0xfc00) == 0xdc00) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        } else if ((code & 0xf800) == 0xd800) {
            code = REPLACEMENT_CHARACTER;
        }
        if (!put_character(decoder, code))
            return false;
    }
    return true;
}

static bool is_ascii_text(uint32_t code)
{
    return (code >= ' ' && code < 0x7f) || (code >= '\t' && code <= '\r') || code == '\033';
}

/* By its mark, or by starting with two ASCII characters. */
static bool is_utf16_of(struct hwpick__span raw, bool big_endian)
{
    uint32_t first = utf16_unit(raw, 0, big_endian);
    return first == BYTE_ORDER_MARK ||
           (is_ascii_text(first) && is_ascii_text(utf16_unit(raw, 2, big_endian)));
}

bool hwpick__saved_is_utf16(struct hwpick__span start)
{
    return is_utf16_of(start, false) || is_utf16_of(start, true);
}

hwpick_status hwpick__saved_decode(struct hwpick__buffer *text, const char *name)
{
    struct hwpick__span raw = {text->text, text->len};
    if (plain_run_length(raw) == raw.len)
        return HWPICK_OK;
    struct decoder decoder = {0};
    hwpick__buffer_puts(&decoder.out, "");
    bool is_text = hwpick__saved_is_utf16(raw) ? decode_utf16(&decoder, raw, is_utf16_of(raw, true))
                                               : decode_bytes(&decoder, raw);
    hwpick_status status = decoder.out.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
    if (status == HWPICK_OK && !is_text)
        status = HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                              "%s:%zu: a NUL byte: this is not UTF-8 or UTF-16 text", name,
                              line_number_at(decoder.out.text, decoder.out.text + decoder.out.len));
    hwpick__buffer_release(status == HWPICK_OK ? text : &decoder.out);
    if (status == HWPICK_OK)
        *text = decoder.out;
    return status;
}

#define UNPACK_IT ": unpack it first"
#define EXPORT_IT ": unpack it, or export it as text"

/* Texts are in lower case and without white space, as neither counts. */
static const struct {
    char start[24], what[36], advice[36];
} signatures[] = {
    {"\x1f\x8b", "a gzip file", UNPACK_IT},
    {"\xfd\x37zxz", "an xz file", UNPACK_IT},
    {"\x28\xb5\x2f\xfd", "a zstd file", UNPACK_IT},
    {"bzh91ay", "a bzip2 file", UNPACK_IT},
    {"pk\3\4", "a workbook or a zip archive", EXPORT_IT},
    {"\xd0\xcf\x11\xe0", "a workbook or an Office document", ": export it as text"},
    {"{\\rtf", "rich text", ": save it as plain text"},
    {"<!doctypehtml", "a web page", ": download the raw file"},
    {"<html", "a web page", ": download the raw file"},
    {"<?xml", "XML", ""},
    {"versionhttps://git-lfs", "a Git LFS pointer", ": run 'git lfs pull'"},
    {"hwpick-profile", HWPICK__A_PROFILE, ""},
    {"hwpick-capture", HWPICK__A_CAPTURE, ""},
    {"hwpick-catalog", HWPICK__A_CATALOG, ""},
    {"{\"hwpick_journal\"", HWPICK__A_JOURNAL, ""},
    {"{\"hwpick_run\"", HWPICK__A_RUN, ""},
};

static bool has_signature(struct hwpick__span text, const char *signature)
{
    for (size_t i = 0; *signature && i < text.len && i < 256; i++)
        if (!hwpick__is_space(text.at[i]) && hwpick__lower(text.at[i]) != *signature++)
            return false;
    return !*signature;
}

hwpick_status hwpick__saved_check(struct hwpick__span start, const char *name, const char *wanted)
{
    enum { TAR_MAGIC_AT = 257, TAR_MAGIC_BYTES = 5 };
    if (start.len > TAR_MAGIC_AT + TAR_MAGIC_BYTES && !start.at[TAR_MAGIC_AT - 1] &&
        memcmp(start.at + TAR_MAGIC_AT, "ustar", TAR_MAGIC_BYTES) == 0)
        return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is a tar archive, not %s" UNPACK_IT, name,
                            wanted);
    for (size_t i = 0; i < HWPICK__COUNT(signatures); i++)
        if (has_signature(start, signatures[i].start) && !strstr(wanted, signatures[i].what))
            return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is %s, not %s%s", name, signatures[i].what,
                                wanted, signatures[i].advice);
    return HWPICK_OK;
}

/* Readers that pass over lines of log would otherwise take both sides. */
static hwpick_status check_conflict(const char *text, const char *name)
{
    const char *start = strncmp(text, "<<<<<<< ", 8) == 0 ? text : strstr(text, "\n<<<<<<< ");
    if (!start || !strstr(start, "\n>>>>>>> "))
        return HWPICK_OK;
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s:%zu: an unresolved merge conflict starts here",
                        name, line_number_at(text, start + 1));
}

hwpick_status hwpick__saved_accept(struct hwpick__buffer *text, const char *name,
                                   const char *wanted)
{
    if (!text->len)
        return HWPICK_OK;
    /* Archives show before decoding, and texts in UTF-16 only after it. */
    hwpick_status status =
        hwpick__saved_check((struct hwpick__span){text->text, text->len}, name, wanted);
    if (status == HWPICK_OK)
        status = hwpick__saved_decode(text, name);
    if (status == HWPICK_OK)
        status = hwpick__saved_check((struct hwpick__span){text->text, text->len}, name, wanted);
    return status == HWPICK_OK ? check_conflict(text->text, name) : status;
}

const char *hwpick__saved_hint(struct hwpick__span text, size_t line)
{
    struct hwpick__span rest = {"", 0};
    for (; line && hwpick__span_next(&text, '\n', &rest); line--)
        continue;
    for (uint32_t code; rest.len;) {
        bool is_utf8 = hwpick__utf8_next(&rest, &code);
        if (code >= 0x2018 && code <= 0x201f)
            return "; there is a curly quote where a straight one may be meant";
        if (is_utf8 && code == NO_BREAK_SPACE)
            return "; there is a no-break space where a plain one may be meant";
    }
    return "";
}
