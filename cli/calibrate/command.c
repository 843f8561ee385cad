/* The options of hwpick calibrate, and which of them go together. */
#include "calibrate.h"
#include "commands.h"
#include "common/message.h"

#define FIELD(name) offsetof(struct calibrate_settings, name)

static const struct option_spec options[] = {
    {"profile", OPTION_TEXT, FIELD(profile), "FILE",
     "Save here; else HWPICK_PROFILE, else the app's own"},
    {"op", OPTION_TEXT, FIELD(op), "NAME", "The operation; of a plug-in's, only this one"},
    {"app", OPTION_TEXT, FIELD(app), "NAME", "The program it belongs to; by default, any"},
    {"plugin", OPTION_TEXT, FIELD(plugin), "LIB", "Measure a plug-in's operations"},
    {"from", OPTION_TEXT, FIELD(from), "CSV", "Import timings; - is standard input"},
    {"decimal", OPTION_CHOICE, FIELD(decimal), CSV_DECIMAL_CHOICES, "The CSV's decimal mark"},
    {"variant", OPTION_LIST, FIELD(variants), "NAME=COMMAND",
     "Measure a command; the first is the reference"},
    {"sizes", OPTION_TEXT, FIELD(sizes), "LO:HI", "What {size} ranges over; LO:HI:N for multiples"},
    {"calls", OPTION_TEXT, FIELD(calls), "CSV", "The calls to measure, in place of --sizes"},
    {"where", OPTION_TEXT, FIELD(where), "EXPR", "Make only the calls for which this holds"},
    {"metric", OPTION_CHOICE, FIELD(metric), "wall|stdout",
     "The cost: wall time, or the last line in ns"},
    {"check", OPTION_FLAG, FIELD(check), NULL,
     "With --metric stdout, never take the earlier lines for a log"},
    ANSWER_OPTIONS(struct calibrate_settings),
    {"no-check", OPTION_FLAG, FIELD(no_check), NULL, "Compare no answers; the result says so"},
    {"dims", OPTION_TEXT, FIELD(dims), "DIMS", "The dimensions, in place of size"},
    {"needs", OPTION_LIST, FIELD(needs), "NAME=EXPR", "What a variant requires of the machine"},
    {"valid", OPTION_LIST, FIELD(valid), "NAME=EXPR", "The calls for which a variant is right"},
    {"when", OPTION_LIST, FIELD(when), "NAME=EXPR", "A variant's rule, for unmeasured machines"},
    {"op-version", OPTION_COUNT, FIELD(op_version), "N", "The version that the program declares"},
    {"variant-version", OPTION_LIST, FIELD(variant_versions), "NAME=N", "The same for a variant"},
    {"idle", OPTION_DURATION, FIELD(idle_ns), "TIME", "Calls are occasional: pause before each"},
    {"budget", OPTION_DURATION, FIELD(budget_ns), "TIME", "The most to spend on an operation"},
    {"timeout", OPTION_DURATION, FIELD(timeout_ns), "TIME",
     "The most for one call: 60s, or 20s in a plug-in"},
    {"recheck", OPTION_FLAG, FIELD(recheck), NULL, "With --no-check, lift earlier rejections too"},
    {"json", OPTION_FLAG, FIELD(json), NULL, "Print one JSON object for each operation"},
    {"quiet", OPTION_FLAG, FIELD(quiet), NULL, "Show no progress and no table"},
};

enum source { FROM_CSV = 1 << 0, FROM_COMMANDS = 1 << 1, FROM_PLUGIN = 1 << 2 };

/* An option that would be silently ignored is refused instead. */
static const char *misplaced_option(const struct calibrate_settings *settings, enum source source)
{
    const char *answer_option = answer_option_given(&settings->answer);
    const struct {
        const char *name;
        bool given;
        unsigned sources;
    } uses[] = {
        {"decimal", settings->decimal != CSV_DECIMAL_AUTO && !settings->calls, FROM_CSV},
        {"sizes", settings->sizes != NULL, FROM_COMMANDS},
        {"calls", settings->calls != NULL, FROM_COMMANDS},
        {"where", settings->where != NULL, FROM_COMMANDS},
        {"metric", settings->metric != METRIC_WALL, FROM_COMMANDS},
        {"check", settings->check, FROM_COMMANDS},
        {"no-check", settings->no_check, FROM_COMMANDS | FROM_PLUGIN},
        {answer_option, answer_option != NULL, FROM_COMMANDS},
        {"dims", settings->dims != NULL, FROM_CSV | FROM_COMMANDS},
        {"needs", settings->needs.count > 0, FROM_CSV | FROM_COMMANDS},
        {"valid", settings->valid.count > 0, FROM_CSV | FROM_COMMANDS},
        {"when", settings->when.count > 0, FROM_CSV | FROM_COMMANDS},
        {"op-version", settings->op_version.given, FROM_CSV | FROM_COMMANDS},
        {"variant-version", settings->variant_versions.count > 0, FROM_CSV | FROM_COMMANDS},
        {"idle", settings->idle_ns > 0, FROM_CSV | FROM_COMMANDS},
        {"budget", settings->budget_ns > 0, FROM_COMMANDS | FROM_PLUGIN},
        {"timeout", settings->timeout_ns > 0, FROM_COMMANDS | FROM_PLUGIN},
        {"recheck", settings->recheck, FROM_COMMANDS | FROM_PLUGIN},
    };
    for (size_t i = 0; i < HWPICK__COUNT(uses); i++)
        if (uses[i].given && !(uses[i].sources & source))
            return uses[i].name;
    return NULL;
}

static int run(const void *parsed, const struct operands *operands)
{
    (void)operands;
    const struct calibrate_settings *settings = parsed;
    if ((settings->from != NULL) + (settings->plugin != NULL) + (settings->variants.count > 0) != 1)
        return command_misused("give exactly one of --plugin, --from and --variant");
    enum source source = settings->from ? FROM_CSV : settings->plugin ? FROM_PLUGIN : FROM_COMMANDS;
    const char *source_option = settings->from ? "from" : settings->plugin ? "plugin" : "variant";
    const char *misplaced = misplaced_option(settings, source);
    if (misplaced)
        return command_misused("--%s does not go with --%s", misplaced, source_option);
    if (source == FROM_PLUGIN)
        return calibrate_from_plugin(settings);
    if (!settings->op)
        return command_misused("--%s needs --op NAME", source_option);
    if (source == FROM_CSV)
        return calibrate_from_csv(settings);
    if (settings->sizes && settings->calls)
        return command_misused("give --sizes or --calls, not both");
    if (!settings->sizes && !settings->calls)
        return command_misused("--variant needs --sizes LO:HI or --calls CSV");
    return calibrate_from_commands(settings);
}

const struct command calibrate_command = {
    .name = "calibrate",
    .summary = "Measure an operation's variants and save the result in a profile",
    .usage = "--profile FILE --plugin LIB\n"
             "--profile FILE --op NAME --from TIMINGS.csv\n"
             "--profile FILE --op NAME --sizes LO:HI --variant 'NAME=COMMAND {size}'...",
    .details =
        "DIMS is as in C: 'm,n,dtype:{f16,f32},density:real'. --sizes takes a range for each,\n"
        "and * for all of a category's values. A CSV of timings has a column for each, variant\n"
        "and time_ns, and perhaps setup_ns. Commands run without a shell, with {DIMENSION} and\n"
        "{input} filled in. Their stdout is compared, or else the file that they write to\n"
        "{output}. A TIME is 50ms, 2s or 5min. Ctrl-C saves what was finished. The exit status is\n"
        "1 if a variant is rejected for a wrong result, or fails, crashes or hangs on some calls.",
    COMMAND_OPTIONS(options, struct calibrate_settings),
    .run = run,
};
