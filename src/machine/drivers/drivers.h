/* Asking a GPU driver what it sees. Like the gatherers, a back end draws no conclusions: it writes
 * a report of "key value" lines, which a capture keeps and machine/gpu/reports.c reads. */
#ifndef HWPICK_MACHINE_DRIVERS_DRIVERS_H
#define HWPICK_MACHINE_DRIVERS_DRIVERS_H

#include "base/buffer.h"
#include "machine/drivers/abi.h"
#include "machine/gpu/api.h"

/* One attempt on one library. */
struct hwpick__inquiry {
    void *library;
    struct hwpick__buffer *report;
    unsigned device_count;
    char fault[256]; /* Why it gave no devices. */
};

/* Reports each device, and returns HWPICK_DRIVER_OK or the result of hwpick__inquiry_fail(). */
typedef hwpick_driver_status hwpick__backend_fn(struct hwpick__inquiry *inquiry);
hwpick__backend_fn hwpick__ask_nvml, hwpick__ask_cuda, hwpick__ask_hip, hwpick__ask_level_zero,
    hwpick__ask_opencl, hwpick__ask_vulkan, hwpick__ask_metal, hwpick__ask_dxgi;

/* Starts the driver in this process, and appends its report. `search` is LD_LIBRARY_PATH, or NULL.
 * A library that has been started stays loaded, since it may have left threads and exit handlers.
 */
void hwpick__driver_ask(hwpick_api api, const char *search, struct hwpick__buffer *report);

/* Where a function goes in a back end's struct of pointers. */
struct hwpick__symbol {
    char name[38];
    uint8_t offset;
    bool optional;
};

/* False, with the fault noted, if a required one is missing. */
bool hwpick__inquiry_bind(struct hwpick__inquiry *inquiry, void *calls,
                          const struct hwpick__symbol *symbols, size_t count);
/* Notes that `call` gave the error `code`, and returns `status`. `meaning` may be NULL. */
hwpick_driver_status hwpick__inquiry_fail(struct hwpick__inquiry *inquiry,
                                          hwpick_driver_status status, const char *call, int code,
                                          const char *meaning);

/* Lines before the first device are about the driver. */
void hwpick__report_device(struct hwpick__inquiry *inquiry, unsigned platform, unsigned ordinal);
/* Reads at most `bytes`, since a driver need not end a name with a NUL. Skips an empty text. */
void hwpick__report_text(struct hwpick__buffer *report, const char *key, const char *text,
                         size_t bytes);
/* Skips 0, which is what drivers say when they do not know. */
void hwpick__report_number(struct hwpick__buffer *report, const char *key, uint64_t number);
void hwpick__report_uuid(struct hwpick__buffer *report, const uint8_t uuid[HWPICK__UUID_BYTES]);
/* What Windows knows an adapter by: its low part, then its high. */
void hwpick__report_luid(struct hwpick__buffer *report, const uint8_t luid[HWPICK__LUID_BYTES]);
/* Domain, bus, device and function. */
void hwpick__report_pci(struct hwpick__buffer *report, const uint32_t address[4]);

#endif
