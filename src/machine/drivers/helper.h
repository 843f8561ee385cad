/* Asking drivers in the hwpick-probe program, so that one which crashes or hangs harms nobody. */
#ifndef HWPICK_MACHINE_DRIVERS_HELPER_H
#define HWPICK_MACHINE_DRIVERS_HELPER_H

#include "base/buffer.h"
#include "machine/gpu/api.h"

/* Appends a report for each of `apis` to its buffer, whatever happens. A NULL `path` looks beside
 * the library. It returns within `timeout_ns` and a second, and touches no machine. */
void hwpick__helper_ask(const char *path, uint32_t apis, uint64_t timeout_ns,
                        struct hwpick__buffer reports[HWPICK__API_COUNT]);

/* A helper that is about to load the driver into itself prints this comment first. If nothing
 * follows it, the driver took the helper down. */
#define HWPICK__HELPER_AT_RISK "# loading the driver\n"

/* For the library and the helper: appends a report that has no answer. */
void hwpick__report_trouble(struct hwpick__buffer *report, hwpick_driver_status status,
                            const char *detail);

#endif
