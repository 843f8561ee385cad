#include "common/stored.h"

#include "base/buffer.h"
#include "base/update.h"
#include "common/message.h"

#include <string.h>

#define PROFILE_SUFFIX ".profile"

hwpick_status stored_path(struct hwpick__arena *arena, const char *given, const char *app,
                          const char **out)
{
    *out = given;
    if (given)
        return HWPICK_OK;
    hwpick_context *context;
    hwpick_status status = hwpick_open(&context, HWPICK_PARAMS(.app = app));
    if (status != HWPICK_OK)
        return status;
    *out = hwpick__arena_strdup(arena, hwpick_profile_path(context));
    hwpick_close(context);
    if (arena->failed)
        return HWPICK_ERR_NO_MEMORY;
    return *out ? HWPICK_OK
                : HWPICK__FAIL(HWPICK_ERR_INVALID, "no profile: give --profile FILE or --app NAME");
}

hwpick_status stored_defaults(struct hwpick__arena *arena, const char **folder, struct names *out)
{
    *out = (struct names){0};
    const char *any;
    hwpick_status status = stored_path(arena, NULL, "any", &any);
    if (status != HWPICK_OK)
        return status == HWPICK_ERR_INVALID ? HWPICK_OK : status;
    /* Under HWPICK_PROFILE no program has a file of its own. */
    const char *name = strrchr(any, '/');
    if (hwpick__compare_strings(name, "/any" PROFILE_SUFFIX) != 0)
        return HWPICK_OK;
    *folder = hwpick__arena_strndup(arena, any, (size_t)(name - any));
    struct names files;
    status = *folder ? folder_list(arena, *folder, false, &files) : HWPICK_ERR_NO_MEMORY;
    for (size_t i = 0; status == HWPICK_OK && i < files.count; i++)
        if (hwpick__compare_strings(strrchr(files.items[i], '.'), PROFILE_SUFFIX) == 0)
            names_add(arena, out, files.items[i]);
    return arena->failed ? HWPICK_ERR_NO_MEMORY : status;
}

/* Adds to the last error the names that --app would find. */
static void offer_apps(struct hwpick__arena *arena)
{
    struct hwpick__buffer message = {0};
    hwpick__buffer_puts(&message, hwpick_last_error());
    const char *folder;
    struct names files;
    hwpick_status status = stored_defaults(arena, &folder, &files);
    for (size_t i = 0; status == HWPICK_OK && i < files.count; i++)
        hwpick__buffer_printf(&message, "%s %.*s", i ? "," : "; apps with a profile:",
                              (int)(strlen(files.items[i]) - strlen(PROFILE_SUFFIX)),
                              files.items[i]);
    if (!message.failed)
        hwpick__set_error("%s", message.text);
    hwpick__buffer_release(&message);
}

hwpick_status stored_check_target(const char *path)
{
    const struct hwpick_profile_index *index;
    hwpick_status status = hwpick_profile_outline_create(&index, path);
    hwpick_profile_index_destroy(index);
    if (status != HWPICK_OK && status != HWPICK_ERR_NOT_FOUND)
        return as_input(status);
    struct hwpick__update update;
    status = hwpick__update_begin(&update, path, 0);
    hwpick__update_end(&update);
    /* To find it locked, we had to be allowed to write it. */
    return status == HWPICK_ERR_BUSY ? HWPICK_OK : status;
}

const char *entry_origin_text(const struct hwpick_profile_entry *entry)
{
    if (!entry->live_count)
        return "measured";
    return entry->series_count ? "measured and learnt live" : "learnt live";
}

static hwpick_status learn_machine(struct stored *stored)
{
    hwpick_context *context;
    hwpick_status status =
        hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_DEFAULT_PROFILE));
    if (status != HWPICK_OK)
        return status;
    stored->machine = hwpick__arena_strdup(&stored->arena, hwpick_profile_machine(context));
    hwpick_close(context);
    return stored->machine ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

static hwpick_status open_listed(struct stored *stored, const char *given_path, const char *app,
                                 hwpick_status (*list)(const struct hwpick_profile_index **,
                                                       const char *))
{
    *stored = (struct stored){0};
    hwpick_status status = stored_path(&stored->arena, given_path, app, &stored->path);
    if (status == HWPICK_OK)
        status = as_input(list(&stored->index, stored->path));
    if (!given_path && (!stored->path || status == HWPICK_ERR_NOT_FOUND))
        offer_apps(&stored->arena);
    return status == HWPICK_OK ? learn_machine(stored) : status;
}

hwpick_status stored_open(struct stored *stored, const char *given_path, const char *app)
{
    return open_listed(stored, given_path, app, hwpick_profile_outline_create);
}

hwpick_status stored_open_with_points(struct stored *stored, const char *path)
{
    return open_listed(stored, path, NULL, hwpick_profile_index_create);
}

void stored_close(struct stored *stored)
{
    hwpick_close(stored->context);
    hwpick_profile_index_destroy(stored->index);
    hwpick__arena_release(&stored->arena);
    *stored = (struct stored){0};
}

static unsigned entry_rank(const struct stored *stored, const struct hwpick_profile_entry *entry,
                           const char *app)
{
    return (strcmp(entry->machine, stored->machine) == 0 ? 2u : 0u) + (app && entry->app);
}

static const struct hwpick_profile_entry *best_entry(const struct stored *stored, const char *app,
                                                     const char *name)
{
    const struct hwpick_profile_entry *best = NULL;
    for (size_t i = 0; i < stored->index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = stored->index->entries[i];
        if (strcmp(entry->params->name, name) != 0 ||
            (app && entry->app && strcmp(entry->app, app) != 0) ||
            (stored->configuration &&
             hwpick__compare_strings(entry->params->configuration, stored->configuration) != 0))
            continue;
        unsigned rank = entry_rank(stored, entry, app);
        if (!best || rank > entry_rank(stored, best, app) ||
            (rank == entry_rank(stored, best, app) &&
             entry->updated_unix_us > best->updated_unix_us))
            best = entry;
    }
    return best;
}

/* Both names may hold dots, so every split is tried. */
static void find_entry(struct stored *stored, const char *app, const char *name)
{
    stored->entry = best_entry(stored, app, name);
    stored->app = stored->entry && !app ? stored->entry->app : app;
    for (const char *dot = name; !stored->entry && (dot = strchr(dot, '.')); dot++) {
        stored->app = hwpick__arena_strndup(&stored->arena, name, (size_t)(dot - name));
        if (stored->app && (!app || strcmp(app, stored->app) == 0))
            stored->entry = best_entry(stored, stored->app, dot + 1);
    }
}

static hwpick_status fail_no_entry(const struct stored *stored, const char *app, const char *name)
{
    if (stored->configuration)
        return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND,
                            "%s has no operation '%s' in the configuration '%s'", stored->path,
                            name, stored->configuration);
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(name)};
    for (size_t i = 0; i < stored->index->entry_count; i++) {
        const struct hwpick_profile_entry *entry = stored->index->entries[i];
        if (!app || !entry->app || strcmp(entry->app, app) == 0)
            hwpick__nearest_offer(&nearest, entry->params->name);
    }
    return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND, "%s has no operation '%s'%s%s%s", stored->path, name,
                        app ? " for the app " : "", app ? app : "", suggest(&nearest, "").text);
}

static void log_unless_silent(void *user, hwpick_log_level level, const char *message)
{
    const struct stored *stored = user;
    if (!stored->silent)
        report_log(NULL, level, message);
}

static void log_nothing(void *user, hwpick_log_level level, const char *message)
{
    (void)user;
    (void)level;
    (void)message;
}

hwpick_status stored_open_empty_context(const struct stored *stored, hwpick_context **out)
{
    uint64_t flags = HWPICK_OPEN_DRY_RUN | HWPICK_OPEN_NO_DEFAULT_PROFILE | HWPICK_OPEN_REQUEST_AMX;
    return hwpick_open(out, HWPICK_PARAMS(.app = stored->app, .flags = flags, .log = log_nothing));
}

hwpick_status stored_open_context(struct stored *stored, uint64_t flags)
{
    hwpick_close(stored->context);
    flags |= HWPICK_OPEN_DRY_RUN | HWPICK_OPEN_NO_DEFAULT_PROFILE | HWPICK_OPEN_ANY_BUILD;
    hwpick_status status =
        hwpick_open(&stored->context, HWPICK_PARAMS(.app = stored->app, .flags = flags,
                                                    .log = log_unless_silent, .log_user = stored));
    if (status == HWPICK_OK)
        status = hwpick_set_learning(stored->context, HWPICK_LEARN_FROZEN);
    if (status == HWPICK_OK)
        status = hwpick_profile_load(stored->context, stored->path);
    return as_input(status);
}

static hwpick_status create_selected(struct stored *stored)
{
    hwpick_status status = stored_open_context(
        stored, HWPICK_OPEN_REQUEST_AMX | (stored->nearest ? HWPICK_OPEN_NEAREST_MACHINE : 0));
    const struct hwpick_op_params *params = stored->entry->params;
    if (status == HWPICK_OK)
        status = hwpick_op_create(stored->context, &stored->op, params);
    return status == HWPICK_OK ? hwpick__dims_parse(&stored->arena, params->dims, &stored->dims)
                               : status;
}

hwpick_status stored_select(struct stored *stored, const char *app, const char *name)
{
    find_entry(stored, app, name);
    if (stored->arena.failed)
        return HWPICK_ERR_NO_MEMORY;
    return stored->entry ? create_selected(stored) : fail_no_entry(stored, app, name);
}

hwpick_status stored_select_entry(struct stored *stored, const struct hwpick_profile_entry *entry)
{
    stored->entry = entry;
    stored->app = entry->app;
    return create_selected(stored);
}
