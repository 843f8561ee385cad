/* The machine that the page was written on, in the words of `hwpick probe`. It leaves out what
 * would identify that one machine, such as a GPU's UUID. */
#include "common/message.h"
#include "probe/show.h"
#include "report/sections.h"

static void add_cpu(struct page *page, const struct probe_result *result)
{
    struct hwpick__buffer text = {0};
    probe_write_cpu(&text, result);
    page->arena.failed |= text.failed;
    struct hwpick__span rest = hwpick__span_of(text.text), label = {0};
    for (struct hwpick__span line; hwpick__span_next(&rest, '\n', &line);) {
        size_t label_len = at_most(line.len, PROBE_LABEL_COLUMNS);
        struct hwpick__span start = hwpick__span_trim((struct hwpick__span){line.at, label_len});
        struct hwpick__span value = {line.at + label_len, line.len - label_len};
        if (hwpick__span_is(start, "caches"))
            page_printf(page, "</dl><dl>");
        if (start.len) {
            label = start;
            page_printf(page, "\n<dt>%s<dd>", page_phrase(page, "%.*s", HWPICK__SHOW(label)));
        } else {
            page_printf(page, hwpick__span_is(label, "features") ? " " : "<br>");
        }
        page_printf(page, "%s", page_phrase(page, "%.*s", HWPICK__SHOW(value)));
    }
    hwpick__buffer_release(&text);
}

static void add_gpu(struct page *page, const struct hwpick_gpu *gpu, bool in_use)
{
    page_printf(page, "<dd>%s", gpu->name ? gpu->name : "(no name)");
    if (gpu->identity->arch)
        page_printf(page, ", %s", gpu->identity->arch);
    for (hwpick_api api = 0; hwpick_api_name(api); api++)
        if (gpu->apis & HWPICK_API_BIT(api))
            page_printf(page, ", %s", hwpick_api_name(api));
    if (gpu->driver)
        page_printf(page, ", driver %s", gpu->driver);
    if (gpu->unusable)
        page_printf(page, " (unusable: %s)", gpu->unusable);
    else if (in_use)
        page_printf(page, " (in use)");
}

static void add_machine(struct page *page, const struct probe_result *result)
{
    page_start_section(page, "Machine", result->cpu->model ? result->cpu->model : result->cpu->id);
    page_printf(page, "<div class=\"figures\"><dl><dt>id<dd>%s", result->cpu->id);
    add_cpu(page, result);
    page_printf(page, "\n<dt>gpus");
    for (size_t i = 0; i < result->gpus->device_count; i++)
        add_gpu(page, result->gpus->devices[i], result->gpus->devices[i] == result->gpu_in_use);
    page_printf(page, result->gpus->device_count ? "</dl></div>\n" : "<dd>none</dl></div>\n");
    page_end_section(page);
}

hwpick_status section_machine(struct page *page, const struct report_settings *settings)
{
    hwpick_context *context;
    hwpick_status status = as_input(
        hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE |
                                                     HWPICK_OPEN_DRY_RUN | HWPICK_OPEN_REQUEST_AMX,
                                            .log = report_log)));
    if (status == HWPICK_OK && settings->drivers)
        status = hwpick_gpu_ask_drivers(context, NULL);
    struct probe_result result;
    if (status == HWPICK_OK)
        status = probe_gather(context, &result);
    if (status == HWPICK_OK)
        add_machine(page, &result);
    hwpick_close(context);
    return status;
}
