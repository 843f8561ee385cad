#include "catalog/spelling.h"

#include <string.h>

static struct hwpick__span span_from(struct hwpick__span span, size_t start)
{
    return (struct hwpick__span){span.at + start, span.len - start};
}

static bool is_readable_name(struct hwpick__span name)
{
    if (name.len > HWPICK_MAX_GPU_NAME_BYTES)
        return false;
    for (size_t at = 0, len; at < name.len; at += len) {
        unsigned char c = (unsigned char)name.at[at];
        len = c & 0x80 ? hwpick__utf8_length(span_from(name, at)) : 1;
        /* A terminal's colour codes would pass for words. */
        if (!len || (c < ' ' && !hwpick__is_space(name.at[at])))
            return false;
    }
    return true;
}

/* What is inside the bracket at `open`, up to the end if it was cut short. */
static struct hwpick__span bracketed(struct hwpick__span text, size_t open)
{
    size_t at = open + 1;
    for (size_t depth = 1; at < text.len; at++) {
        depth += text.at[at] == '(' || text.at[at] == '[';
        depth -= text.at[at] == ')' || text.at[at] == ']';
        if (!depth)
            break;
    }
    return (struct hwpick__span){text.at + open + 1, at - open - 1};
}

/* The place of the next `wanted` outside all brackets, or text.len. */
static size_t find_outside(struct hwpick__span text, size_t at, char wanted)
{
    for (; at < text.len && text.at[at] != wanted; at++)
        if (text.at[at] == '(' || text.at[at] == '[')
            at += bracketed(text, at).len + 1;
    return at < text.len ? at : text.len;
}

/* "(VENDOR, RENDERER, VERSION)". Old releases leave out the ends, and a vendor may hold commas. */
static struct hwpick__span angle_renderer(struct hwpick__span fields)
{
    struct hwpick__span before = fields, last = fields;
    size_t count = 0;
    for (size_t at = 0, end; at <= fields.len; at = end + 1, count++) {
        end = find_outside(fields, at, ',');
        before = last;
        last = (struct hwpick__span){fields.at + at, end - at};
    }
    return count > 2 ? before : last;
}

static bool is_wrapper(struct hwpick__span text)
{
    static const char wrappers[][20] = {
        "(",          "angle (", "vulkan ",          "zink",     "d3d12",      "microsoft direct3d",
        "virtio-gpu", "virgl",   "android emulator", "goldfish", "openclon12", "honeykrisp",
        "vortek",     "wrapper",
    };
    for (size_t i = 0; i < HWPICK__COUNT(wrappers); i++)
        if (hwpick__span_starts_nocase(text, wrappers[i]))
            return true;
    return false;
}

/* "01:00.0 3D controller: NAME", "GPU 0: NAME", "nvidia.com/gpu.product=NAME". */
static struct hwpick__span without_label(struct hwpick__span text)
{
    size_t start = 0;
    for (size_t at = 0; at + 1 < text.len; at++) {
        if (text.at[at] == '(' || text.at[at] == '[')
            at += bracketed(text, at).len + 1;
        else if (text.at[at] == '=' || (text.at[at] == ':' && text.at[at + 1] == ' '))
            start = at + 1;
        else if (text.at[at] == ';')
            break;
    }
    return hwpick__span_trim(span_from(text, start));
}

static struct hwpick__span unwrapped(struct hwpick__span text)
{
    for (;;) {
        text = without_label(text);
        size_t open = is_wrapper(text) ? find_outside(text, 0, '(') : text.len;
        if (open == text.len)
            return text;
        struct hwpick__span inner = bracketed(text, open);
        text = hwpick__span_starts_nocase(text, "angle") ? angle_renderer(inner) : inner;
    }
}

static bool parse_quoted_id(struct hwpick__span text, uint32_t *out)
{
    uint64_t id;
    if (!hwpick__parse_hex(text, &id) || id > UINT16_MAX)
        return false;
    *out = (uint32_t)id;
    return true;
}

/* "0x00002684" from ANGLE, "0x56a0" from Intel's runtime, "10de:2684" from lspci -nn. */
static bool read_quoted_ids(struct hwpick__span text, struct hwpick__spelling *out)
{
    uint32_t vendor;
    if (hwpick__span_starts_nocase(text, "0x"))
        return parse_quoted_id(text, &out->pci_device);
    if (text.len != 9 || text.at[4] != ':' ||
        !parse_quoted_id((struct hwpick__span){text.at, 4}, &vendor) ||
        !parse_quoted_id(span_from(text, 5), &out->pci_device))
        return false;
    out->pci_vendor = vendor;
    return true;
}

static void find_quoted_ids(struct hwpick__span name, struct hwpick__spelling *out)
{
    for (size_t at = 0; at + 6 < name.len; at++)
        if ((name.at[at] == '[' || (name.at[at] == '(' && name.at[at + 1] == '0')) &&
            read_quoted_ids(bracketed(name, at), out))
            return;
    /* What lspci calls a device that its list lacks. */
    const char *device = strstr(out->model, "device ");
    if (device && strlen(device) == sizeof "device 2b85" - 1)
        parse_quoted_id((struct hwpick__span){device + 7, 4}, &out->pci_device);
}

/* Not "[AMD/ATI]", "[ZLUDA]" or an id. */
static bool is_listed_model(struct hwpick__span text)
{
    if (hwpick__span_starts_nocase(text, "0x") || memchr(text.at, ':', text.len))
        return false;
    for (size_t i = 0; i < text.len; i++)
        if (text.at[i] == ' ' || hwpick__is_digit(text.at[i]))
            return true;
    return false;
}

/* "GA102 [GeForce RTX 3090]" */
static bool narrow_to_listed(struct hwpick__span *text)
{
    for (size_t at = find_outside(*text, 0, '['); at < text->len;) {
        struct hwpick__span inner = bracketed(*text, at);
        if (is_listed_model(inner)) {
            *text = inner;
            return true;
        }
        at = find_outside(*text, at + inner.len + 2, '[');
    }
    return false;
}

static bool is_trademark(struct hwpick__span text)
{
    return hwpick__span_starts_nocase(text, "(tm)") || hwpick__span_starts_nocase(text, "(r)");
}

static void write_words(char *out, struct hwpick__span text, bool with_remarks)
{
    size_t len = 0;
    bool in_word = false;
    for (size_t at = 0; at < text.len && len + 12 < HWPICK__WORDS_BYTES; at++) {
        char c = text.at[at];
        bool is_plus = c == '+' && in_word, continues = in_word && hwpick__is_alphanumeric(c);
        in_word = hwpick__is_alphanumeric(c);
        if ((c == '(' || c == '[') && (!with_remarks || is_trademark(span_from(text, at))))
            at += bracketed(text, at).len + 1;
        if (!in_word && !is_plus && c != '/')
            continue;
        if (len && !continues)
            out[len++] = ' ';
        if (is_plus)
            for (const char *letter = "plus"; *letter; letter++)
                out[len++] = *letter;
        else
            out[len++] = hwpick__lower(c);
    }
    memset(out + len, 0, 4);
}

void hwpick__spelling_read(struct hwpick__spelling *out, struct hwpick__span name)
{
    static const char disguise[] = "or similar";
    name = is_readable_name(name) ? hwpick__span_trim(name) : hwpick__span_of("");
    struct hwpick__span model = unwrapped(name);
    out->is_listed = narrow_to_listed(&model);
    out->is_disguised =
        name.len >= sizeof disguise &&
        hwpick__span_starts_nocase(span_from(name, name.len + 1 - sizeof disguise), disguise);
    write_words(out->whole, name, true);
    write_words(out->model, model, false);
    out->pci_vendor = out->pci_device = 0;
    find_quoted_ids(name, out);
}
