/* hwpick identify: what a GPU is, from its name alone. */
#include "base/buffer.h"
#include "base/env.h"
#include "commands.h"
#include "common/identity.h"
#include "common/message.h"
#include "common/text_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#define NAMES "a list of names"

enum { MAX_LINE_BYTES = 16 << 20 };

struct settings {
    const char *catalog;
    bool capability;
    bool tiers;
    bool classes;
    bool targets;
    bool json;
};

static const struct option_spec options[] = {
    {"capability", OPTION_FLAG, offsetof(struct settings, capability), NULL,
     "Also show each GPU's limits, and where they come from"},
    {"catalog", OPTION_TEXT, offsetof(struct settings, catalog), "FILE",
     "Extend the catalogue with FILE; else HWPICK_CATALOG"},
    {"tiers", OPTION_FLAG, offsetof(struct settings, tiers), NULL,
     "List the tiers and their offload thresholds"},
    {"classes", OPTION_FLAG, offsetof(struct settings, classes), NULL,
     "List the registered benchmark classes"},
    {"targets", OPTION_FLAG, offsetof(struct settings, targets), NULL,
     "List the descriptors that HWPICK_TARGET can name"},
    {"json", OPTION_FLAG, offsetof(struct settings, json), NULL, "Print one JSON object a line"},
};

static hwpick_status list_tiers(bool json)
{
    hwpick_status status = HWPICK_OK;
    if (!json)
        print_line(stdout, "tier  min_bytes  solo_bytes  pattern_breakeven  description");
    const struct hwpick_tier_thresholds *tier;
    for (size_t i = 0; status == HWPICK_OK && (tier = hwpick_tier_at(i)); i++) {
        if (json)
            status = jsonl_print(json_pack(
                "{ss ss so so so}", "tier", tier->name, "description", tier->description,
                "min_bytes", jsonl_u64(tier->min_bytes), "solo_bytes", jsonl_u64(tier->solo_bytes),
                "pattern_breakeven", jsonl_u64(tier->pattern_breakeven)));
        else
            print_line(stdout, "%-4s  %9s  %10s  %17" PRIu64 "  %s", tier->name,
                       hwpick__size_text(tier->min_bytes).text,
                       hwpick__size_text(tier->solo_bytes).text, tier->pattern_breakeven,
                       tier->description);
    }
    return status;
}

static hwpick_status list_classes(bool json)
{
    hwpick_status status = HWPICK_OK;
    const struct hwpick_class *known;
    for (size_t i = 0; status == HWPICK_OK && (known = hwpick_class_at(i)); i++) {
        if (json)
            status = jsonl_print(json_pack("{ss sb sb}", "class", known->id, "architecture",
                                           known->is_architecture, "sku", known->is_sku));
        else
            print_line(stdout, "%-10s %s", known->id,
                       !known->is_architecture ? "SKU"
                       : known->is_sku         ? "architecture and SKU"
                                               : "architecture");
    }
    return status;
}

static hwpick_status show_target(const char *name, const struct settings *settings)
{
    const struct hwpick_capability *capability;
    const char *product;
    hwpick_status status = hwpick_target_get(name, &capability, &product);
    if (status != HWPICK_OK)
        return status;
    if (settings->json)
        return jsonl_print(json_pack("{ss ss so}", "target", name, "product", product, "capability",
                                     capability_json(capability)));
    print_line(stdout, "%-13s %s", name, product);
    if (settings->capability)
        capability_print(capability);
    return HWPICK_OK;
}

static hwpick_status list_targets(const struct settings *settings)
{
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && hwpick_target_name_at(i); i++)
        status = show_target(hwpick_target_name_at(i), settings);
    return status;
}

static hwpick_status show_identity(const char *name, const struct hwpick_identity *identity,
                                   const struct settings *settings)
{
    if (!settings->json) {
        print_line(stdout, "%s", *name ? name : "(no name)");
        identity_print(identity);
        if (settings->capability)
            capability_print(identity->capability);
        return HWPICK_OK;
    }
    if (!settings->capability)
        return identity_print_json(name, identity);
    json_t *object = identity_json(name, identity);
    if (json_object_set_new(object, "capability", capability_json(identity->capability)) != 0) {
        json_decref(object);
        object = NULL;
    }
    return jsonl_print(object);
}

static hwpick_status identify_name(hwpick_context *context, const char *name,
                                   const struct settings *settings)
{
    const struct hwpick_identity *identity;
    hwpick_status status = hwpick_identify(context, &identity, HWPICK_EVIDENCE(.name = name));
    if (status == HWPICK_OK)
        status = show_identity(name, identity, settings);
    hwpick_identity_destroy(identity);
    return status;
}

/* Takes a line with its LF, CR or CRLF. False at the end of the input. */
static bool read_name_line(struct hwpick__buffer *line)
{
    line->len = 0;
    char piece[256];
    size_t len = 0;
    for (int c = 0; c != '\n' && line->len <= MAX_LINE_BYTES && !line->failed;) {
        bool after_return = c == '\r';
        c = getchar();
        if (c == EOF || (after_return && c != '\n')) {
            ungetc(c, stdin);
            break;
        }
        piece[len++] = (char)c;
        if (len == sizeof piece) {
            hwpick__buffer_add(line, piece, len);
            len = 0;
        }
    }
    hwpick__buffer_add(line, piece, len);
    return line->len || line->failed;
}

/* A NUL would cut the name short, so it becomes a byte that is no more a part of any text. */
static const char *name_in_line(struct hwpick__buffer *line, bool *had_nul)
{
    for (size_t i = 0; i < line->len; i++) {
        *had_nul |= !line->text[i];
        line->text[i] = (char)(line->text[i] ? line->text[i] : '\xff');
    }
    line->text[strcspn(line->text, "\r\n")] = '\0';
    struct hwpick__span name = hwpick__span_of(line->text);
    hwpick__span_skip(&name, "\xef\xbb\xbf");
    return name.at;
}

/* As PowerShell writes it. `text` has its first bytes, and the rest is read before any answer. */
static hwpick_status identify_utf16(hwpick_context *context, const struct settings *settings,
                                    struct hwpick__buffer *text)
{
    hwpick_status status = text_file_load("-", MAX_LINE_BYTES, text);
    if (status == HWPICK_OK)
        status = text_file_decode("-", NAMES, MAX_LINE_BYTES, text);
    struct hwpick__span rest = {text->text, text->len}, line;
    while (status == HWPICK_OK && !ferror(stdout) && hwpick__span_next(&rest, '\n', &line)) {
        text->text[line.at - text->text + (ptrdiff_t)line.len] = '\0';
        status = identify_name(context, line.at, settings);
    }
    return status;
}

/* With a NUL among them, the first bytes are not just a name that starts like a mark. */
static bool starts_utf16(struct hwpick__span start)
{
    return hwpick__saved_is_utf16(start) && memchr(start.at, '\0', start.len);
}

/* Each line is answered as it comes, an empty one too, so that line N of the JSON is for name N. */
static hwpick_status identify_lines(hwpick_context *context, const struct settings *settings)
{
    struct hwpick__buffer line = {0};
    hwpick_status status = HWPICK_OK;
    bool had_nul = false;
    for (size_t number = 1; status == HWPICK_OK && !ferror(stdout) && read_name_line(&line);
         number++) {
        struct hwpick__span bytes = {line.text, line.len};
        if (line.failed)
            status = HWPICK_ERR_NO_MEMORY;
        else if (line.len > MAX_LINE_BYTES)
            status = HWPICK__FAIL(HWPICK_ERR_DAMAGED,
                                  "standard input:%zu: the line is longer than the limit of %sB",
                                  number, hwpick__size_text(MAX_LINE_BYTES).text);
        else if (number == 1)
            status = hwpick__saved_check(bytes, text_file_name("-"), NAMES);
        if (status == HWPICK_OK)
            status = number == 1 && starts_utf16(bytes)
                         ? identify_utf16(context, settings, &line)
                         : identify_name(context, name_in_line(&line, &had_nul), settings);
    }
    if (status == HWPICK_OK && ferror(stdin))
        status = as_input(hwpick__fail_errno(errno, "read", "standard input"));
    if (had_nul)
        report_warning("standard input holds NUL bytes: it is not UTF-8 or UTF-16 text");
    hwpick__buffer_release(&line);
    return status;
}

static hwpick_status identify_operands(const struct settings *settings,
                                       const struct operands *names)
{
    /* Given as a path, so that a fault in the file is an error and not a warning. */
    struct hwpick__env env = {0};
    hwpick_context *context = NULL;
    hwpick_status status = hwpick__env_read(&env);
    const char *variable = env.values[HWPICK__ENV_CATALOG];
    const char *catalog = settings->catalog       ? settings->catalog
                          : variable && *variable ? variable
                                                  : NULL;
    if (status == HWPICK_OK)
        status = as_input(hwpick_open(
            &context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT, .catalog_path = catalog)));
    for (size_t i = 0; status == HWPICK_OK && i < names->count; i++)
        status = strcmp(names->items[i], "-") == 0
                     ? identify_lines(context, settings)
                     : identify_name(context, names->items[i], settings);
    hwpick_close(context);
    hwpick__env_release(&env);
    return status;
}

static int run(const void *parsed, const struct operands *names)
{
    const struct settings *settings = parsed;
    int jobs = (names->count > 0) + settings->tiers + settings->classes + settings->targets;
    if (!jobs)
        return command_misused("give a GPU's name, or - to read a name a line");
    if (jobs > 1)
        return command_misused("give only one of names, --tiers, --classes and --targets");
    return report_status(settings->tiers     ? list_tiers(settings->json)
                         : settings->classes ? list_classes(settings->json)
                         : settings->targets ? list_targets(settings)
                                             : identify_operands(settings, names));
}

const struct command identify_command = {
    .name = "identify",
    .summary = "Say what a GPU is, from its name",
    .usage = "[--capability] [--catalog FILE] NAME...\n"
             "[--capability] [--catalog FILE] -\n"
             "--tiers | --classes | --targets",
    .details = "A NAME is as any driver, browser or lspci gives it; quote it if it has spaces.\n"
               "With -, each line of standard input is a name. No GPU is needed.",
    COMMAND_OPTIONS(options, struct settings),
    .takes_operands = true,
    .run = run,
};
