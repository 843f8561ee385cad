#include "route/build.h"

#include "route/kind.h"

static hwpick_status look_at_modules(hwpick_op *op)
{
    hwpick_status status = hwpick__modules_update(&op->router->modules);
    if (status == HWPICK_OK)
        hwpick__modules_hold(&op->build.modules, op->router->modules);
    return status;
}

hwpick_status hwpick__op_know_build(hwpick_op *op)
{
    return op->build.modules || !hwpick__store_names_builds(&op->router->store, &op->declaration)
               ? HWPICK_OK
               : look_at_modules(op);
}

static uint64_t digest_of_builds(const hwpick_op *op)
{
    struct hwpick__store store = hwpick__op_store(op);
    return hwpick__store_builds_digest(&store, &op->declaration);
}

/* After `op->build` has been changed from one with this digest. */
static hwpick_status look_again(hwpick_op *op, uint64_t digest)
{
    hwpick_status status = look_at_modules(op);
    hwpick_status routing = digest_of_builds(op) == digest ? HWPICK_OK : hwpick__op_refresh(op);
    return status != HWPICK_OK ? status : routing;
}

hwpick_status hwpick__op_adopt_build(hwpick_op *op, uintptr_t run, bool distrust_others)
{
    uint64_t digest = digest_of_builds(op);
    op->build.anchors.addresses[HWPICK__ANCHOR_RUN] = run;
    op->build.distrusts_others |= distrust_others;
    return op->build.modules || digest ? look_again(op, digest) : HWPICK_OK;
}

hwpick_status hwpick__op_build_text(hwpick_op *op, const char **out)
{
    *out = NULL;
    if (op->router->store.any_build)
        return HWPICK_OK;
    hwpick_status status = look_again(op, digest_of_builds(op));
    if (status != HWPICK_OK)
        return status;
    struct hwpick__store store = hwpick__op_store(op);
    *out = hwpick__store_own_build(&store, &op->declaration);
    return HWPICK_OK;
}

bool hwpick__op_is_build(hwpick_op *op, const char *text)
{
    if (!text || op->router->store.any_build)
        return true;
    if (!op->build.modules && look_at_modules(op) != HWPICK_OK)
        return false;
    return hwpick__modules_match(op->build.modules, &op->build.anchors, text);
}
