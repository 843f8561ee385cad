/* The result, for people and as JSON. */
#include "base/buffer.h"
#include "common/jsonl.h"
#include "common/message.h"
#include "tune.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct config_text config_text(const struct hwpick_config *config)
{
    struct config_text out = {""};
    for (size_t i = 0, len = 0; i < config->count && len < sizeof out.text; i++)
        len += (size_t)snprintf(out.text + len, sizeof out.text - len, "%s%s=%s", i ? " " : "",
                                config->names[i], config->values[i]);
    return out;
}

struct config_text cost_text(const struct tune *tune, double cost)
{
    struct config_text out = {"none"};
    if (isfinite(cost) && tune->settings->metric == TUNE_WALL)
        snprintf(out.text, sizeof out.text, "%s", hwpick__duration_text(cost).text);
    else if (isfinite(cost))
        snprintf(out.text, sizeof out.text, "%.10g", cost);
    return out;
}

/* NAN unless both costs are positive, since only then is there a ratio. */
static double speedup(const struct tune *tune, const struct hwpick_tuning *result)
{
    double best = tune_signed(tune, result->cost);
    double usual = tune_signed(tune, result->default_cost);
    if (!(best > 0 && usual > 0))
        return NAN;
    return tune->settings->maximize ? best / usual : usual / best;
}

/* A number only if it prints as it was written, so "010" and "1.50" stay text. */
static json_t *value_json(const char *text, int64_t number)
{
    char again[32];
    snprintf(again, sizeof again, "%" PRId64, number);
    if (strcmp(again, text) == 0)
        return json_integer(number);
    double real = strtod(text, NULL);
    snprintf(again, sizeof again, real == floor(real) ? "%.1f" : "%.15g", real);
    return strchr(text, '.') && !strchr(text, 'e') && strcmp(again, text) == 0 ? json_real(real)
                                                                               : jsonl_text(text);
}

static json_t *config_json(const struct hwpick_config *config)
{
    json_t *object = config ? json_object() : json_null();
    for (size_t i = 0; config && i < config->count; i++) {
        if (json_object_set_new(object, config->names[i],
                                value_json(config->values[i], config->numbers[i])) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static hwpick_status show_json(const struct tune *tune, const struct hwpick_tuning *result,
                               const struct tune_summary *summary)
{
    json_t *idle = json_array();
    for (size_t i = 0; i < tune->width; i++)
        if (result->no_effect >> i & 1)
            jsonl_append(&idle, jsonl_text(tune->names[i]));
    return jsonl_print(json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:s, s:o, s:o, s:i, s:b}", "best",
        config_json(result->best), "cost", jsonl_number(tune_signed(tune, result->cost), true),
        "evaluations", jsonl_u64(result->evaluations), "failures", jsonl_u64(result->failures),
        "resumed", jsonl_u64(summary->resumed), "rounds", jsonl_u64(result->rounds), "tied",
        config_json(result->tied), "default_cost",
        jsonl_number(tune_signed(tune, result->default_cost), true), "speedup",
        jsonl_number(speedup(tune, result), true), "no_effect", idle, "space_size",
        result->space_size ? jsonl_u64(result->space_size) : json_null(), "ended", summary->ending,
        "seed", jsonl_u64(tune->settings->seed.value), "hardware", jsonl_text(tune->hardware),
        "ranks", summary->rank_count, "checked", tune_is_checked(tune)));
}

static void show_default(const struct tune *tune, const struct hwpick_tuning *result)
{
    struct config_text cost = cost_text(tune, tune_signed(tune, result->default_cost));
    if (isnan(result->default_cost))
        print_line(stdout, "default   has no result");
    else if (result->default_cost == result->cost)
        print_line(stdout, "default   %s: nothing beats it", cost.text);
    else if (isnan(speedup(tune, result)))
        print_line(stdout, "default   %s", cost.text);
    else
        print_line(stdout, "default   %s: the best is %.2f times as good", cost.text,
                   speedup(tune, result));
}

static void show_text(const struct tune *tune, const struct hwpick_tuning *result,
                      const struct tune_summary *summary)
{
    struct config_text cost = cost_text(tune, tune_signed(tune, result->cost));
    print_line(stdout, "best      %s", config_text(result->best).text);
    if (result->rounds > 1)
        print_line(stdout, "cost      %s, the median of %zu", cost.text, result->rounds);
    else
        print_line(stdout, "cost      %s", cost.text);
    if (result->tied)
        print_line(stdout, "tied with %s", config_text(result->tied).text);
    if (tune->settings->defaults.count)
        show_default(tune, result);
    char size[32] = "";
    if (result->space_size)
        snprintf(size, sizeof size, " of %" PRIu64, result->space_size);
    print_line(stdout, "tried     %zu%s configurations, %zu failed", result->evaluations, size,
               result->failures);
    if (!tune_is_checked(tune))
        print_line(stdout, "unchecked nothing compared the results: give --expect or --check");
    print_line(stdout, "on        %s, %d rank%s", tune->hardware, summary->rank_count,
               summary->rank_count == 1 ? "" : "s");
}

hwpick_status show_result(const struct tune *tune, const struct hwpick_tuning *result,
                          const struct tune_summary *summary)
{
    for (size_t i = 0; i < tune->width; i++)
        if (result->no_effect >> i & 1 && steps_mention(tune, tune->names[i]))
            report_warning(
                "the parameter '%s' had no effect on the cost: does it reach the kernel?",
                tune->names[i]);
    if (tune->settings->json)
        return show_json(tune, result, summary);
    if (result->best)
        show_text(tune, result, summary);
    return HWPICK_OK;
}
