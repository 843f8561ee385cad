#include "machine/drivers/helper.h"

#include "base/clock.h"
#include "machine/capture.h"
#include "machine/drivers/drivers.h"
#include "machine/drivers/helper_run.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The helper keeps the deadline itself, so this much later it must be stuck too. */
#define HELPER_GRACE_NS (500 * HWPICK_MS)

enum { HELPER_OUTPUT_MAX_BYTES = 1 << 20 };

void hwpick__report_trouble(struct hwpick__buffer *report, hwpick_driver_status status,
                            const char *detail)
{
    hwpick__report_text(report, "detail", detail, HWPICK__MESSAGE_BYTES);
    hwpick__buffer_printf(report, "status %s\n", hwpick_driver_status_name(status));
}

/* The last line ends it too, since a child that the host starts may hold the pipe open. */
bool hwpick__helper_took(struct hwpick__helper_run *run, const char *chunk, size_t len)
{
    static const char last_line[] = "\nend\n";
    struct hwpick__buffer *output = &run->output;
    hwpick__buffer_add(output, chunk, len);
    return !output->failed && output->len <= HELPER_OUTPUT_MAX_BYTES &&
           (output->len < strlen(last_line) ||
            strcmp(output->text + output->len - strlen(last_line), last_line) != 0);
}

static void take_helper_report(const struct hwpick__helper_run *run, const char *path,
                               hwpick_api api, struct hwpick__buffer *report)
{
    if (run->output.len && strcmp(run->output.text, HWPICK__HELPER_AT_RISK) == 0) {
        char detail[64];
        snprintf(detail, sizeof detail, "the driver ended its process with code 0x%" PRIx32,
                 run->exit_code);
        hwpick__report_trouble(report, HWPICK_DRIVER_CRASHED, detail);
        report->failed |= run->output.failed;
        return;
    }
    char name[32];
    snprintf(name, sizeof name, "gpu/driver/%s", hwpick_api_name(api));
    struct hwpick__capture capture = {0};
    hwpick_status status = hwpick__capture_parse(&capture, hwpick__text_of(&run->output), path);
    const struct hwpick__raw_fact *fact =
        status == HWPICK_OK ? hwpick__capture_find(&capture, name) : NULL;
    report->failed |= run->output.failed || status == HWPICK_ERR_NO_MEMORY;
    if (fact)
        hwpick__buffer_add(report, fact->value.at, fact->value.len);
    else
        hwpick__report_trouble(report, HWPICK_DRIVER_NO_HELPER,
                               status == HWPICK_OK ? "the helper does not know this API"
                                                   : hwpick_last_error());
    hwpick__capture_release(&capture);
}

void hwpick__helper_ask(const char *path, uint32_t apis, uint64_t timeout_ns,
                        struct hwpick__buffer reports[HWPICK__API_COUNT])
{
    char found[HWPICK__PATH_BYTES];
    hwpick_status finding = path ? HWPICK_OK : hwpick__helper_find(found);
    path = path ? path : found;
    char wait_ms[24];
    snprintf(wait_ms, sizeof wait_ms, "%" PRIu64, (timeout_ns + HWPICK_MS - 1) / HWPICK_MS);
    struct hwpick__helper_run runs[HWPICK__API_COUNT];
    for (hwpick_api api = 0; (unsigned)api < HWPICK__API_COUNT; api++) {
        runs[api] = (struct hwpick__helper_run){.fd = -1};
        if (!(apis & HWPICK_API_BIT(api)))
            continue;
        hwpick_status status =
            finding != HWPICK_OK
                ? finding
                : hwpick__helper_start(&runs[api], path, hwpick_api_name(api), wait_ms);
        reports[api].failed |= status == HWPICK_ERR_NO_MEMORY;
        if (status != HWPICK_OK)
            hwpick__report_trouble(&reports[api], HWPICK_DRIVER_NO_HELPER, hwpick_last_error());
    }
    hwpick__helpers_read(runs, hwpick__now_ns() + timeout_ns + HELPER_GRACE_NS);
    uint64_t deadline_ns = hwpick__now_ns() + HELPER_GRACE_NS;
    for (hwpick_api api = 0; (unsigned)api < HWPICK__API_COUNT; api++) {
        if (!runs[api].started)
            continue;
        bool finished = runs[api].fd == -1;
        hwpick__helper_end(&runs[api], deadline_ns);
        if (finished)
            take_helper_report(&runs[api], path, api, &reports[api]);
        else
            hwpick__report_trouble(&reports[api], HWPICK_DRIVER_TIMED_OUT,
                                   "the helper itself did not answer");
        hwpick__buffer_release(&runs[api].output);
    }
}
