#include "gate/outputs/output.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

hwpick_status output_print(enum output output, const struct comparison *comparison,
                           const char *title)
{
    static output_fn *const outputs[] = {
        [OUTPUT_TABLE] = output_table,
        [OUTPUT_JSON] = output_json,
        [OUTPUT_MARKDOWN] = output_markdown,
        [OUTPUT_JUNIT] = output_junit,
    };
    return outputs[output](comparison, title);
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {
        "pass", "new", "improved", "inconclusive", "missing", "error", "regressed",
    };
    return names[verdict];
}

static void describe_doubt(const struct judgement *judgement, struct phrase *out)
{
    unsigned more = judgement->more_runs;
    if (judgement->basis == BASIS_SAMPLES)
        snprintf(out->text, sizeof out->text,
                 "a verdict needs %gx and disjoint samples, or %u more runs a side",
                 1 + judgement->large, more);
    else
        snprintf(out->text, sizeof out->text,
                 "runs vary by %.1f%%; %s%u more run%s a side would settle it",
                 100 * judgement->spread, more < JUDGE_MANY_RUNS ? "" : "at least ", more,
                 more == 1 ? "" : "s");
}

const char *reason_text(const struct row *row, struct phrase *scratch)
{
    const struct judgement *judgement = &row->judgement;
    bool passes = judgement->verdict == VERDICT_PASS;
    if (row->reason)
        return row->reason;
    if (judgement->basis == BASIS_NO_RATIO)
        return passes ? "both sides reach 0" : "it changed to or from 0";
    if (judgement->verdict == VERDICT_INCONCLUSIVE)
        describe_doubt(judgement, scratch);
    else if (judgement->is_small)
        return "below the threshold";
    else if (judgement->basis == BASIS_SAMPLES)
        return passes ? "better, but too few runs to be sure"
                      : "a large change, with disjoint samples";
    else
        snprintf(scratch->text, sizeof scratch->text, "%s the %.1f%% that runs vary by",
                 passes ? "better, but explained by" : "well beyond", 100 * judgement->spread);
    return scratch->text;
}

struct phrase change_text(double change)
{
    struct phrase out = {""};
    if (isfinite(change))
        snprintf(out.text, sizeof out.text, change < 1000 ? "%+.1f%%" : "%+.1e%%", 100 * change);
    return out;
}

struct phrase interval_text(const struct row *row)
{
    struct phrase out = {""};
    if (isfinite(row->judgement.change_low) && isfinite(row->judgement.change_high))
        snprintf(out.text, sizeof out.text, "[%.32s, %.32s]",
                 change_text(row->judgement.change_low).text,
                 change_text(row->judgement.change_high).text);
    return out;
}

struct quantity_text side_text(const struct row *row, const struct side *side)
{
    return quantity_text(side_value(side), row->unit ? row->unit : "");
}

struct phrase tally_text(const struct comparison *comparison)
{
    struct phrase out = {"nothing ran"};
    size_t len = 0;
    for (enum verdict verdict = VERDICT_COUNT; verdict-- > 0;)
        if (comparison->tally[verdict])
            len +=
                (size_t)snprintf(out.text + len, sizeof out.text - len, "%s%zu %s", len ? ", " : "",
                                 comparison->tally[verdict], verdict_name(verdict));
    return out;
}
