/* A context's profile: where it is, and loading it. */
#include "context/context.h"

#include "profile/fetch.h"
#include "profile/kernel.h"
#include "profile/load.h"
#include "profile/reload.h"

#include <hwpick/profile.h>

#if defined(_WIN32)

#define CACHE_VARIABLE "LOCALAPPDATA"

static const char *cached_profile_path(hwpick_context *context, const char *app)
{
    const char *folder = context->env.values[HWPICK__ENV_LOCALAPPDATA];
    bool is_whole = folder && folder[0] && (folder[1] == ':' || folder[0] == '\\');
    return is_whole ? hwpick__arena_printf(&context->arena, "%s\\hwpick\\%s.profile", folder, app)
                    : NULL;
}

#else

#define CACHE_VARIABLE "HOME"
#if defined(__APPLE__)
#define CACHE_IN_HOME "Library/Caches"
#else
#define CACHE_IN_HOME ".cache"
#endif

static const char *cached_profile_path(hwpick_context *context, const char *app)
{
    const char *const *env = context->env.values;
    /* The XDG specification says to ignore a relative path. */
    if (env[HWPICK__ENV_XDG_CACHE_HOME] && env[HWPICK__ENV_XDG_CACHE_HOME][0] == '/')
        return hwpick__arena_printf(&context->arena, "%s/hwpick/%s.profile",
                                    env[HWPICK__ENV_XDG_CACHE_HOME], app);
    if (env[HWPICK__ENV_HOME] && env[HWPICK__ENV_HOME][0] == '/')
        return hwpick__arena_printf(&context->arena, "%s/" CACHE_IN_HOME "/hwpick/%s.profile",
                                    env[HWPICK__ENV_HOME], app);
    return NULL;
}

#endif

static const char *default_profile_path(hwpick_context *context)
{
    const char *named = context->env.values[HWPICK__ENV_PROFILE];
    const char *app = context->router.store.app;
    if (named && *named)
        return named;
    const char *cached = app ? cached_profile_path(context, app) : NULL;
    context->has_default_cache = cached != NULL;
    return cached;
}

/* Remembers the latest error as the reason why a profile gave nothing. */
static hwpick_status note_trouble(hwpick_context *context, hwpick_log_level level)
{
    struct hwpick__store *store = &context->router.store;
    free(store->trouble);
    store->trouble = hwpick__strdup(hwpick_last_error());
    if (!store->trouble)
        return HWPICK_ERR_NO_MEMORY;
    hwpick__log(&context->log, level, "%s%s", store->trouble,
                level == HWPICK_LOG_WARNING ? "; this profile is not used" : "");
    return HWPICK_OK;
}

/* Damage in another machine's section costs only the loan. */
static hwpick_status load_lenders(hwpick_context *context, struct hwpick__entry **out,
                                  const struct hwpick__profile_source *source,
                                  struct hwpick__request request)
{
    hwpick_status status = hwpick__profile_load_lenders(out, source, request);
    if (status == HWPICK_OK || status == HWPICK_ERR_NO_MEMORY)
        return status;
    hwpick__log(&context->log, HWPICK_LOG_WARNING, "%s; less is borrowed, or nothing",
                hwpick_last_error());
    return HWPICK_OK;
}

/* The file may be out of reach by the time an operation is created, as in a sandbox, so an open
 * reads as much of its trees as a quick start allows. */
enum { OPENED_FORK_BYTES = 200 * 1024 };

/* What a load takes from a profile. */
struct profile_load {
    const char *path; /* NULL: `text`. */
    struct hwpick__span text;
    bool with_policies;
    bool skips_calls, skips_forks; /* They can be fetched when they are needed. */
    uint64_t fork_allowance;
    bool leaves_older; /* They too. */
};

/* Reads this machine's section into `*list`. */
static hwpick_status load_once(hwpick_context *context, struct hwpick__entry **list,
                               const struct profile_load *load)
{
    /* Opening comes first because naming the CPU is slow in a virtual machine. */
    struct hwpick__file file = {.fd = -1};
    hwpick_status status = load->path ? hwpick__file_open(&file, load->path) : HWPICK_OK;
    if (status != HWPICK_OK)
        return status;
    struct hwpick__profile_source source =
        load->path ? hwpick__profile_in_file(&file) : hwpick__profile_in_memory(load->text);
    const char *machine = hwpick__machine_id(context->machine);
    struct hwpick__store *store = &context->router.store;
    struct hwpick__request request = {.machine = machine,
                                      .skips_calls = load->skips_calls,
                                      .skips_forks = load->skips_forks,
                                      .fork_allowance = load->fork_allowance};
    struct hwpick__profile profile = {0};
    status = hwpick__machine_take_error(context->machine);
    if (status == HWPICK_OK)
        status = load->leaves_older ? hwpick__store_load_current(store, &profile, &source, request)
                                    : hwpick__profile_load(&profile, &source, request);
    struct hwpick__profile policies = {0};
    if (status == HWPICK_OK && load->with_policies && profile.may_have_policies)
        status = hwpick__profile_load(&policies, &source,
                                      (struct hwpick__request){.machine = HWPICK__ANY_MACHINE});
    struct hwpick__entry *lenders = NULL;
    if (status == HWPICK_OK && context->borrows)
        status = load_lenders(context, &lenders, &source, request);
    hwpick__file_close(&file);
    if (status != HWPICK_OK) {
        hwpick__entries_destroy(lenders);
        hwpick__entries_destroy(policies.entries);
        hwpick__entries_destroy(profile.entries);
        return status;
    }
    store->kernel_changes += policies.entries != NULL;
    hwpick__store_join(store, list, policies.entries);
    if (lenders) {
        store->machine = machine;
        hwpick__store_take(store, &store->lenders, lenders);
    }

    if (!profile.entries && profile.skipped_machine[0]) {
        hwpick__set_error("%s has nothing for this CPU: machine was %s and is now %s",
                          load->path ? load->path : "the profile in memory",
                          profile.skipped_machine, machine);
        return note_trouble(context, HWPICK_LOG_INFO);
    }
    /* Text that a program holds was measured by an earlier build. */
    if (!load->path && list == &store->loaded)
        profile.entries = hwpick__entries_fold_builds(profile.entries);
    hwpick__store_take(store, list, profile.entries);
    return HWPICK_OK;
}

static hwpick_status load_into(hwpick_context *context, struct hwpick__entry **list,
                               const struct profile_load *load)
{
    hwpick_status status = HWPICK_ERR_BUSY;
    for (int tries = 0; status == HWPICK_ERR_BUSY && tries < HWPICK__READ_TRIES; tries++)
        status = load_once(context, list, load);
    return status;
}

static hwpick_status load_or_miss(hwpick_context *context, struct hwpick__entry **list,
                                  const struct profile_load *load)
{
    hwpick_status status = load_into(context, list, load);
    if (status == HWPICK_OK || status == HWPICK_ERR_NO_MEMORY)
        return status;
    if (status != HWPICK_ERR_NOT_FOUND)
        return note_trouble(context, HWPICK_LOG_WARNING);
    /* That is how every first run starts, and must not hide what was wrong with a shipped one. */
    return context->router.store.trouble ? HWPICK_OK : note_trouble(context, HWPICK_LOG_INFO);
}

static struct hwpick__span profile_span(const char *text, size_t bytes)
{
    return bytes ? (struct hwpick__span){text, bytes} : hwpick__span_of(text);
}

/* Of text that is not kept, copying the bulky points is much quicker than parsing them. */
static hwpick_status load_shipped(hwpick_context *context, const struct hwpick_params *params)
{
    struct hwpick__store *store = &context->router.store;
    bool is_kept = params->flags & HWPICK_OPEN_KEEP_PROFILE_TEXT;
    struct profile_load load = {.text = profile_span(params->profile_text, params->profile_bytes),
                                .with_policies = true,
                                .skips_calls = true,
                                .skips_forks = is_kept};
    hwpick_status status = load_or_miss(context, &store->shipped, &load);
    if (is_kept)
        store->text = load.text;
    return status != HWPICK_OK || is_kept ? status : hwpick__store_copy_text(store, load.text);
}

hwpick_status hwpick__context_open_profile(hwpick_context *context,
                                           const struct hwpick_params *params)
{
    context->borrows = params->flags & HWPICK_OPEN_NEAREST_MACHINE;
    if (params->profile_path)
        context->profile_path = hwpick__arena_strdup(&context->arena, params->profile_path);
    else if (!(params->flags & HWPICK_OPEN_NO_DEFAULT_PROFILE))
        context->profile_path = default_profile_path(context);
    struct hwpick__store *store = &context->router.store;
    store->path = hwpick__path_pin(&context->arena, context->profile_path);
    hwpick_status status = context->arena.failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;

    /* A file's policies wait until one is wanted. */
    struct profile_load file = {.path = context->profile_path,
                                .skips_calls = true,
                                .skips_forks = true,
                                .fork_allowance = OPENED_FORK_BYTES,
                                .leaves_older = true};
    if (status == HWPICK_OK && params->profile_text)
        status = load_shipped(context, params);
    return status == HWPICK_OK && file.path ? load_or_miss(context, &store->loaded, &file) : status;
}

hwpick_status hwpick__context_reload_op(hwpick_op *op)
{
    struct hwpick__router *router = op->router;
    const char *machine = hwpick__machine_id(router->machine);
    bool changed = false;
    hwpick_status status = hwpick__machine_take_error(router->machine);
    if (status == HWPICK_OK)
        status = hwpick__store_reload(&router->store, machine, &op->declaration, &changed);
    return changed ? hwpick__op_refresh(op) : status;
}

hwpick_status hwpick__context_replace_lost(hwpick_op *op)
{
    hwpick_status status = op->router->store.path.given ? hwpick__context_reload_op(op) : HWPICK_OK;
    return status == HWPICK_ERR_NO_MEMORY ? status : hwpick__op_refresh(op);
}

const char *hwpick_profile_path(const hwpick_context *context)
{
    return context ? context->profile_path : NULL;
}

const char *hwpick_profile_machine(hwpick_context *context)
{
    if (!context)
        return NULL;
    hwpick__mutex_lock(&context->mutex);
    const char *machine = hwpick__machine_id(context->machine);
    hwpick__mutex_unlock(&context->mutex);
    return machine;
}

static bool is_own_file(const hwpick_context *context, const char *path)
{
    return path &&
           hwpick__compare_strings(path, hwpick__path_now(&context->router.store.path)) == 0;
}

static hwpick_status load_and_reroute(hwpick_context *context, const char *path,
                                      struct hwpick__span text)
{
    struct profile_load load = {.path = path, .text = text, .with_policies = true};
    hwpick__mutex_lock(&context->mutex);
    hwpick_status status = load_into(context, &context->router.store.loaded, &load);
    if (status == HWPICK_OK && is_own_file(context, path))
        hwpick__places_release(&context->router.store.older);
    /* Memory may have run out after a merge, which frees entries that operations point to. */
    if (status == HWPICK_OK || status == HWPICK_ERR_NO_MEMORY) {
        hwpick_status routing = hwpick__router_refresh(&context->router);
        status = status != HWPICK_OK ? status : routing;
    }
    hwpick__mutex_unlock(&context->mutex);
    return status;
}

hwpick_status hwpick__context_settle_path(const hwpick_context *context, const char **path)
{
    if (!context)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context is NULL");
    *path = *path ? *path : hwpick__path_now(&context->router.store.path);
    if (!*path || !**path)
        return HWPICK__FAIL(HWPICK_ERR_NOT_FOUND,
                            "there is no path for the profile: give one, or "
                            "open with an app's name and " CACHE_VARIABLE " set");
    return HWPICK_OK;
}

hwpick_status hwpick_profile_load(hwpick_context *context, const char *path)
{
    hwpick_status status = hwpick__context_settle_path(context, &path);
    return status == HWPICK_OK ? load_and_reroute(context, path, hwpick__span_of(NULL)) : status;
}

hwpick_status hwpick_profile_load_text(hwpick_context *context, const char *text, size_t bytes)
{
    if (!context || !text)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context or text is NULL");
    return load_and_reroute(context, NULL, profile_span(text, bytes));
}
