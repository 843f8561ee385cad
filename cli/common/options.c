#include "common/options.h"

#include "base/text.h"
#include "common/message.h"

#include <math.h>
#include <string.h>

/* A century: far from overflow when added to a clock. */
#define MAX_DURATION_NS 3.2e18

bool options_is_help(const char *word)
{
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

/* "-" is standard input, and "-5" gets a better message from the command than from here. */
static bool is_option(const char *word)
{
    return word[0] == '-' && word[1] && !hwpick__is_digit(word[1]);
}

static bool parse_number(const char *text, double *out, const char **rest)
{
    char *end;
    *out = strtod(text, &end);
    *rest = end;
    return end != text && isfinite(*out);
}

static bool parse_duration(const char *text, uint64_t *out_ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {
        {"ns", 1}, {"us", 1e3}, {"ms", 1e6},   {"s", 1e9},
        {"", 1e9}, {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12},
    };
    double value;
    const char *unit;
    if (!parse_number(text, &value, &unit))
        return false;
    for (size_t i = 0; i < HWPICK__COUNT(units); i++) {
        double ns = round(value * units[i].ns);
        if (hwpick__span_is(hwpick__span_trim(hwpick__span_of(unit)), units[i].name) && ns >= 1 &&
            ns <= MAX_DURATION_NS) {
            *out_ns = (uint64_t)ns;
            return true;
        }
    }
    return false;
}

static bool parse_choice(const char *text, const char *choices, unsigned *out)
{
    struct hwpick__span rest = hwpick__span_of(choices);
    struct hwpick__span choice;
    for (*out = 0; hwpick__span_next(&rest, '|', &choice); ++*out)
        if (hwpick__span_is_nocase(choice, text))
            return true;
    return false;
}

/* Returns what the value should have been, or NULL if it was stored. */
static const char *store_value(const struct option_spec *option, void *field, const char *value)
{
    struct option_list *list = field;
    struct option_count *count = field;
    struct option_number *number = field;
    const char *rest;
    switch (option->kind) {
    case OPTION_FLAG:
        return "no value";
    case OPTION_TEXT:
        *(const char **)field = value;
        return *value ? NULL : option->value_name;
    case OPTION_LIST:
        list->items[list->count++] = value;
        return NULL;
    case OPTION_COUNT:
        count->given = hwpick__parse_size(hwpick__span_of(value), &count->value);
        return count->given ? NULL : "a whole number";
    case OPTION_NUMBER:
        number->given = parse_number(value, &number->value, &rest) && !*rest;
        return number->given ? NULL : "a number";
    case OPTION_DURATION:
        return parse_duration(value, field) ? NULL : "a time above 0, such as 50ms, 2s or 5min";
    case OPTION_CHOICE:
        return parse_choice(value, option->value_name, field) ? NULL : option->value_name;
    }
    return NULL;
}

static const struct option_spec *find_option(const struct option_parser *parser,
                                             struct hwpick__span word)
{
    struct hwpick__nearest nearest = {.typed = word};
    if (hwpick__span_is(word, "-o"))
        nearest.typed = hwpick__span_of("--output");
    bool is_long = hwpick__span_skip(&nearest.typed, "--");
    for (size_t i = 0; i < parser->option_count; i++) {
        if (is_long && hwpick__span_is(nearest.typed, parser->options[i].name))
            return &parser->options[i];
        hwpick__nearest_offer(&nearest, parser->options[i].name);
    }
    hwpick__nearest_offer(&nearest, "help");
    hwpick__set_error("unknown option '%.*s'%s", HWPICK__SHOW(word), suggest(&nearest, "--").text);
    return NULL;
}

struct word_stream {
    char *const *words;
    size_t count;
    size_t at;
    bool *seen; /* For each option. */
};

static hwpick_status take_option(struct option_parser *parser, struct word_stream *stream,
                                 const char *word)
{
    const char *equals = strchr(word, '=');
    const struct option_spec *option =
        find_option(parser, (struct hwpick__span){word, strcspn(word, "=")});
    if (!option)
        return HWPICK_ERR_INVALID;
    void *field = (char *)parser->settings + option->offset;
    if (option->kind == OPTION_FLAG && !equals) {
        *(bool *)field = true;
        return HWPICK_OK;
    }
    /* In "--profile --json" the value was forgotten: it is not a file called "--json". */
    if (!equals &&
        (stream->at == stream->count || strncmp(stream->words[stream->at], "--", 2) == 0))
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--%s needs a value: %s", option->name,
                            option->value_name);

    bool *seen = &stream->seen[option - parser->options];
    if (*seen && option->kind != OPTION_LIST)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--%s is given twice", option->name);
    if (!*seen && option->kind == OPTION_LIST) {
        struct option_list *list = field;
        list->items = hwpick__arena_alloc(parser->arena, stream->count, sizeof *list->items);
        if (!list->items)
            return HWPICK_ERR_NO_MEMORY;
    }
    *seen = true;

    const char *value = equals ? equals + 1 : stream->words[stream->at++];
    const char *expected = store_value(option, field, value);
    if (expected)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "--%s takes %s, not '%s'", option->name, expected,
                            value);
    return HWPICK_OK;
}

hwpick_status options_parse(struct option_parser *parser, size_t word_count, char *const *words)
{
    struct operands *operands = &parser->operands;
    operands->items = hwpick__arena_alloc(parser->arena, word_count, sizeof *operands->items);
    struct word_stream stream = {
        .words = words,
        .count = word_count,
        .seen = hwpick__arena_alloc(parser->arena, parser->option_count, sizeof *stream.seen),
    };
    hwpick_status status = operands->items && stream.seen ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
    while (status == HWPICK_OK && stream.at < word_count && !parser->wants_help) {
        const char *word = words[stream.at++];
        if (strcmp(word, "--") == 0)
            break;
        if (options_is_help(word))
            parser->wants_help = true;
        else if (is_option(word))
            status = take_option(parser, &stream, word);
        else
            operands->items[operands->count++] = word;
    }
    operands->before_dashes = operands->count;
    while (status == HWPICK_OK && stream.at < word_count)
        operands->items[operands->count++] = words[stream.at++];
    return status;
}

static int synopsis_width(const struct option_spec *option)
{
    return (int)(strlen(option->name) + (option->value_name ? 1 + strlen(option->value_name) : 0));
}

void options_print_help(FILE *stream, const struct option_spec *options, size_t option_count)
{
    int width = (int)strlen("help");
    for (size_t i = 0; i < option_count; i++)
        if (synopsis_width(&options[i]) > width)
            width = synopsis_width(&options[i]);
    fputs("Options:\n", stream);
    for (const struct option_spec *option = options; option < options + option_count; option++)
        fprintf(stream, "  --%s%s%s%*s  %s\n", option->name, option->value_name ? " " : "",
                option->value_name ? option->value_name : "", width - synopsis_width(option), "",
                option->help);
    fprintf(stream, "  --%-*s  %s\n", width, "help", "Show this text");
}
