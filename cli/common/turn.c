#include "common/turn.h"

#include "base/clock.h"
#include "base/env.h"
#include "common/interrupt.h"
#include "common/message.h"

#include <hwpick.h>

#define TURN_POLL_NS (20 * HWPICK_MS)

static hwpick_status wait_for_turn(struct hwpick__lock *lock, const char *path)
{
    for (bool told = false; hwpick__lock_try(lock, path) == HWPICK_ERR_BUSY; told = true) {
        if (!told)
            report_note("waiting for the calibration that holds %s", path);
        if (interrupted())
            return HWPICK__FAIL(HWPICK_ERR_CANCELLED, "interrupted while waiting");
        hwpick__sleep_ns(TURN_POLL_NS);
    }
    return HWPICK_OK;
}

hwpick_status turn_take(struct hwpick__lock *lock)
{
    lock->fd = -1;
    struct hwpick__env env = {0};
    hwpick_status status = hwpick__env_read(&env);
    if (status == HWPICK_OK)
        status = wait_for_turn(lock, hwpick__env_lock_path(&env));
    hwpick__env_release(&env);
    return status;
}
