#include "common/turn.h"

#include "base/clock.h"
#include "base/env.h"
#include "common/interrupt.h"
#include "common/message.h"

#include <hwpick.h>

#define TURN_POLL_NS (20 * HWPICK_MS)
/* Nothing renews this lease, so it lasts as long as any can. */
#define TURN_BUDGET_NS (60000 * HWPICK_MS)

static hwpick_status wait_for_turn(struct hwpick__lease *lease, const char *path)
{
    struct hwpick__posting self = {.terms = {.process = hwpick__process_self(),
                                             .thread = hwpick__thread_id(),
                                             .budget_ns = TURN_BUDGET_NS}};
    for (bool told = false;; told = true) {
        enum hwpick__prospect prospect;
        if (hwpick__lease_seek(lease, path, &self, UINT64_MAX, &prospect) != HWPICK_OK ||
            prospect == HWPICK__PROSPECT_GO)
            return HWPICK_OK;
        if (!told)
            report_note("waiting for the calibration that holds %s", path);
        if (interrupted())
            return HWPICK__FAIL(HWPICK_ERR_CANCELLED, "interrupted while waiting");
        hwpick__sleep_ns(TURN_POLL_NS);
    }
}

hwpick_status turn_take(struct hwpick__lease *lease)
{
    *lease = (struct hwpick__lease){.lock.fd = -1};
    struct hwpick__env env = {0};
    hwpick_status status = hwpick__env_read(&env);
    const char *path = hwpick__env_lock_path(&env);
    if (status == HWPICK_OK && hwpick__lease_open(lease, path, true) == HWPICK_OK)
        status = wait_for_turn(lease, path);
    hwpick__env_release(&env);
    return status;
}
