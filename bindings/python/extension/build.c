/* The library knows a build by the modules that the system has loaded, and an interpreter's stay
 * the same whatever it runs. This file takes the place of the one that lists them, and adds one
 * more for the Python code of the operation at hand. */
#include "binding.h"

#include "base/build.h"
#include "base/thread_local.h"
#include "context/context.h"
#include "route/build.h"

static uint64_t system_epoch(void);
static bool system_gather(struct hwpick__modules *modules);

#define hwpick__modules_epoch system_epoch
#define hwpick__modules_gather system_gather
/* NOLINTBEGIN(bugprone-suspicious-include): each is empty on the other systems. */
#include "base/build_darwin.c"
#include "base/build_elf.c"
#include "base/build_windows.c"
/* NOLINTEND(bugprone-suspicious-include) */
#undef hwpick__modules_epoch
#undef hwpick__modules_gather

static HWPICK__THREAD_LOCAL uint64_t code_in_use;

static uint64_t *this_threads_code(void)
{
    return hwpick__thread_copy(&code_in_use);
}

uint64_t hwpick__modules_epoch(void)
{
    uint64_t epoch = system_epoch();
    return epoch ? epoch + *this_threads_code() : 0;
}

/* The program stays first, and with no room left the code matters more than the last library. */
bool hwpick__modules_gather(struct hwpick__modules *modules)
{
    if (!system_gather(modules))
        return false;
    modules->count -= modules->count == HWPICK__MAX_MODULES;
    return hwpick__modules_add(modules, hwpick__span_of("<python>"), *this_threads_code(), 0, 0);
}

uint64_t build_use_code(uint64_t code)
{
    uint64_t before = *this_threads_code();
    *this_threads_code() = code;
    return before;
}

hwpick_status build_settle(const struct operation *op)
{
    if (!op->code)
        return HWPICK_OK;
    hwpick_context *context = context_handle(op->context);
    const char *build;
    hwpick__mutex_lock(&context->mutex);
    hwpick_status status = hwpick__op_build_text(op->handle, &build);
    hwpick__mutex_unlock(&context->mutex);
    return status;
}
