/* The two forms of what `hwpick probe` prints. */
#ifndef HWPICK_CLI_PROBE_SHOW_H
#define HWPICK_CLI_PROBE_SHOW_H

#include "base/buffer.h"

#include <hwpick.h>
#include <jansson.h>

struct probe_result {
    const char *key;
    const struct hwpick_cpu *cpu;
    const struct hwpick_gpus *gpus;
    const struct hwpick_gpu *gpu_in_use;
};

hwpick_status probe_gather(hwpick_context *context, struct probe_result *out);

/* Fills the empty `page` with lines about the CPU. Each starts with a label of this width, which is
 * blank if the line goes on from the last. */
enum { PROBE_LABEL_COLUMNS = 10 };
void probe_write_cpu(struct hwpick__buffer *page, const struct probe_result *result);

hwpick_status probe_print_text(const struct probe_result *result);
hwpick_status probe_print_json(const struct probe_result *result);

/* Parts of those. */
hwpick_status probe_print_gpus_text(const struct probe_result *result);
json_t *probe_devices_json(const struct probe_result *result);
json_t *probe_drivers_json(const struct probe_result *result);

/* `number` and `text` are as hwpick_fact_get() gives them. */
hwpick_status probe_print_fact_text(const char *name, int64_t number, const char *text);
hwpick_status probe_print_fact_json(const char *name, int64_t number, const char *text);

#endif
