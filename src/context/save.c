/* Saving a context's measurements. */
#include "context/context.h"

#include "profile/save.h"

#include <hwpick/profile.h>
#include <string.h>

/* A start-up that has no time left may take over from a writer that has stood still this long. */
#define FIRST_LEASE_NS (100 * HWPICK_MS)

/* The mutex is free while the file is waited for, read and written. */

static void acknowledge_save(hwpick_context *context, const struct hwpick__save *save)
{
    hwpick__mutex_lock(&context->mutex);
    hwpick__save_acknowledge(save, &context->router.store);
    hwpick__mutex_unlock(&context->mutex);
}

/* A context's first save writes the file afresh. It has to check all of it anyway, and most
 * programs then never leave an addition. */
static hwpick_status try_appending(hwpick_context *context, struct hwpick__save *save, bool *done)
{
    struct hwpick__store *store = &context->router.store;
    hwpick__mutex_lock(&context->mutex);
    const char *machine = store->has_saved ? hwpick__machine_id(context->machine) : NULL;
    struct hwpick__contents contents = store->contents;
    store->contents = (struct hwpick__contents){0};
    store->has_saved = true;
    hwpick__mutex_unlock(&context->mutex);

    hwpick_status status = machine ? hwpick__save_survey(save, &contents, machine) : HWPICK_OK;
    bool may = status == HWPICK_OK && machine && hwpick__contents_have_room(&contents, 0, 0);
    if (may) {
        hwpick__mutex_lock(&context->mutex);
        status = hwpick__save_gather(save, store, &contents);
        hwpick__mutex_unlock(&context->mutex);
    }
    if (may && status == HWPICK_OK)
        status = hwpick__save_append(save, &contents, done);

    hwpick__mutex_lock(&context->mutex);
    hwpick__contents_release(&store->contents);
    store->contents = contents;
    hwpick__mutex_unlock(&context->mutex);
    return status;
}

static hwpick_status move_cache_aside(hwpick_context *context, struct hwpick__save *save)
{
    struct hwpick__buffer damage = {0}, aside = {0};
    hwpick__buffer_puts(&damage, hwpick_last_error());
    hwpick__buffer_printf(&aside, "%s.damaged", save->update.path);
    hwpick_status status = damage.failed || aside.failed
                               ? HWPICK_ERR_NO_MEMORY
                               : hwpick__update_move_aside(&save->update, aside.text);
    if (status == HWPICK_OK) {
        hwpick__mutex_lock(&context->mutex);
        hwpick__log(&context->log, HWPICK_LOG_WARNING,
                    "%s; the cache starts afresh, and the damaged one was moved aside to %s",
                    damage.text, aside.text);
        hwpick__mutex_unlock(&context->mutex);
    }
    hwpick__buffer_release(&damage);
    hwpick__buffer_release(&aside);
    return status;
}

static hwpick_status rewrite_profile(hwpick_context *context, struct hwpick__save *save)
{
    hwpick_status status = hwpick__save_read(save, true);
    if (status == HWPICK_ERR_DAMAGED && context->has_default_cache &&
        strcmp(save->path, context->profile_path) == 0)
        status = move_cache_aside(context, save);
    if (status != HWPICK_OK)
        return hwpick__save_refuse(status);
    hwpick__mutex_lock(&context->mutex);
    status = hwpick__save_gather(save, &context->router.store, NULL);
    hwpick__mutex_unlock(&context->mutex);
    if (status == HWPICK_OK)
        status = hwpick__save_merge(save);
    return status == HWPICK_OK ? hwpick__save_commit(save) : status;
}

static hwpick_status save_context(hwpick_context *context, const char *path, uint64_t wait_ns,
                                  bool may_append)
{
    hwpick_status status = hwpick__context_settle_path(context, &path);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__save_tries tries = {.wait_ns = wait_ns, .lease_ns = FIRST_LEASE_NS};
    struct hwpick__save save;
    do {
        bool appended = false;
        status = hwpick__save_begin(&save, path, &tries);
        if (status == HWPICK_OK && may_append && save.update.may_append)
            status = try_appending(context, &save, &appended);
        if (status == HWPICK_OK && !appended)
            status = rewrite_profile(context, &save);
        if (status == HWPICK_OK)
            acknowledge_save(context, &save);
        hwpick__save_end(&save);
    } while (hwpick__save_again(&tries, status));
    return status;
}

hwpick_status hwpick_profile_save(hwpick_context *context, const char *path)
{
    hwpick_status status = hwpick__context_settle_path(context, &path);
    if (status != HWPICK_OK)
        return status;
    hwpick__mutex_lock(&context->mutex);
    for (hwpick_op *op = context->router.ops; op && status == HWPICK_OK; op = op->next)
        status = hwpick__op_store_learnt(op);
    hwpick__mutex_unlock(&context->mutex);
    return status == HWPICK_OK ? save_context(context, path, HWPICK__SAVE_WAIT_NS, false) : status;
}

hwpick_status hwpick__context_save(hwpick_context *context, uint64_t wait_ns)
{
    return save_context(context, NULL, wait_ns, true);
}
