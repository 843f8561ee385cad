#include "show.h"

#include "base/buffer.h"
#include "common/jsonl.h"
#include "common/message.h"

#include <inttypes.h>

hwpick_status show_kernel(const struct hwpick_profile_kernel *kernel, bool json)
{
    if (json)
        return jsonl_print(json_pack("{so so so}", "app", jsonl_text(kernel->app), "kernel",
                                     jsonl_text(kernel->name), "version",
                                     jsonl_u64(kernel->version)));
    print_line(stdout, "%s: version %" PRIu64 ", for %s", kernel->name, kernel->version,
               kernel->app ? kernel->app : "any app");
    return HWPICK_OK;
}

/* Takes the value's reference. If memory runs out, *object becomes NULL. */
static void put(json_t **object, const char *key, json_t *value)
{
    if (json_object_set_new(*object, key, value) == 0)
        return;
    json_decref(*object);
    *object = NULL;
}

static json_t *values_json(const struct hwpick_policy_value *const *values, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; object && i < count; i++)
        put(&object, values[i]->name,
            values[i]->is_text ? jsonl_text(values[i]->text) : json_integer(values[i]->number));
    return object;
}

static hwpick_status print_step(const struct hwpick_policy_step *step, size_t value_count)
{
    struct hwpick__buffer values = {0};
    for (size_t i = 0; i < value_count; i++)
        hwpick__buffer_printf(&values, "%s%s=%s", i ? ", " : "", step->values[i]->name,
                              step->values[i]->text);
    bool failed = values.failed;
    if (!failed)
        print_line(stdout, "%-12s  %s: %s%s", hwpick_policy_level_name(step->level), step->row,
                   values.text, step->measured_on ? "" : " (unmeasured)");
    hwpick__buffer_release(&values);
    return failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static json_t *step_json(const struct hwpick_policy_step *step, size_t value_count)
{
    return json_pack("{ss so so so so}", "level", hwpick_policy_level_name(step->level), "row",
                     jsonl_text(step->row), "values", values_json(step->values, value_count),
                     "measured_on", jsonl_text(step->measured_on), "note", jsonl_text(step->note));
}

hwpick_status show_rows(const struct hwpick_policy_table *table, bool json)
{
    hwpick_status status = HWPICK_OK;
    for (size_t i = 0; status == HWPICK_OK && i < table->step_count; i++)
        status = json ? jsonl_print(step_json(table->steps[i], table->value_count))
                      : print_step(table->steps[i], table->value_count);
    return status;
}

static json_t *figure_json(int64_t figure)
{
    return figure == HWPICK_UNKNOWN ? json_null() : json_integer(figure);
}

static json_t *capability_json(const struct hwpick_capability *capability)
{
    json_t *object =
        json_pack("{so}", "vendor", jsonl_text(hwpick_vendor_name(capability->vendor)));
    for (hwpick_limit limit = 0; object && limit < HWPICK_LIMIT_COUNT; limit++)
        put(&object, hwpick_limit_name(limit),
            figure_json(hwpick_capability_get(capability, limit, NULL)));
    return object;
}

hwpick_status show_choice(const char *kernel, const char *device,
                          const struct hwpick_policy_choice *choice, bool json)
{
    if (!json) {
        print_lines(stdout, choice->text);
        return HWPICK_OK;
    }
    /* clang-format off */
    return jsonl_print(json_pack("{so so so so ss sb sb so so so so so so}",
        "kernel", jsonl_text(kernel),
        "device", jsonl_text(device),
        "product", jsonl_text(choice->product),
        "values", choice->value_count ? values_json(choice->values, choice->value_count)
                                      : json_null(),
        "level", hwpick_policy_level_name(choice->level),
        "measured", choice->measured,
        "scaled", choice->scaled,
        "measured_on", jsonl_text(choice->measured_on),
        "row", jsonl_text(choice->row),
        "threads", figure_json(choice->threads),
        "shared_bytes", figure_json(choice->shared_bytes),
        "capability", capability_json(choice->capability),
        "notes", jsonl_texts(choice->notes, choice->note_count)));
    /* clang-format on */
}
