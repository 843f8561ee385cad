/* Taking turns with calibrations, for timings that the library does not take itself. */
#ifndef HWPICK_CLI_COMMON_TURN_H
#define HWPICK_CLI_COMMON_TURN_H

#include "base/lease.h"

/* Waits for the lock that calibrations share, and says so once. As for them, a lock that cannot be
 * made is no reason to stop. Call hwpick__lease_close() after any result. */
hwpick_status turn_take(struct hwpick__lease *lease);

#endif
