#include "profile/load.h"

#include "base/saved.h"
#include "profile/additions.h"
#include "profile/alike.h"
#include "profile/kernel.h"
#include "profile/nearest.h"
#include "profile/sections.h"

#include <string.h>

struct hwpick__profile_source hwpick__profile_in_memory(struct hwpick__span text)
{
    /* An embedded file's size often counts a terminator. */
    while (text.len && !text.at[text.len - 1])
        text.len--;
    return hwpick__profile_in_text(text, "profile in memory");
}

hwpick_status hwpick__profile_check_size(const struct hwpick__profile_source *source)
{
    if (source->bytes <= HWPICK__MAX_PROFILE_BYTES)
        return HWPICK_OK;
    /* A later version may have a later limit. */
    struct hwpick__profile profile;
    struct hwpick__excerpt first_line = {.header_end = 64};
    hwpick_status status =
        hwpick__profile_parse(&profile, source, &(struct hwpick__request){0}, &first_line);
    hwpick__entries_destroy(profile.entries);
    if (status != HWPICK_OK && status != HWPICK_ERR_DAMAGED)
        return status;
    return HWPICK__FAIL(HWPICK_ERR_DAMAGED, "%s is larger than a profile's limit of %sB",
                        source->origin, hwpick__size_text(HWPICK__MAX_PROFILE_BYTES).text);
}

/* Before the text is read a second time. */
static void forget_older(const struct hwpick__request *request)
{
    if (request->older)
        hwpick__places_release(request->older);
}

/* Only a profile that fails as it stands is decoded, so that programs do not pay for it. */
static hwpick_status load_thoroughly(struct hwpick__profile *out,
                                     const struct hwpick__profile_source *source,
                                     struct hwpick__request request)
{
    request.thorough = true;
    struct hwpick__buffer copy = {0};
    hwpick_status status = hwpick__profile_bytes(source, 0, source->bytes, &copy);
    forget_older(&request);
    if (status == HWPICK_OK)
        status = hwpick__saved_accept(&copy, source->origin, HWPICK__A_PROFILE);
    struct hwpick__profile_source decoded =
        hwpick__profile_in_text(hwpick__text_of(&copy), source->origin);
    if (status == HWPICK_OK)
        status = hwpick__additions_find(&decoded);
    if (status == HWPICK_OK)
        status = hwpick__profile_parse(out, &decoded, &request, NULL);
    hwpick__buffer_release(&copy);
    return status;
}

static hwpick_status load_by_hints(struct hwpick__profile *out,
                                   const struct hwpick__profile_source *source,
                                   const struct hwpick__request *request)
{
    uint64_t sorted_bytes = source->additions_at ? source->additions_at : source->bytes;
    if (!request->machine || sorted_bytes <= HWPICK__SMALL_PROFILE_BYTES)
        return hwpick__profile_parse(out, source, request, NULL);
    struct hwpick__excerpt excerpt;
    hwpick_status status = hwpick__profile_excerpt(source, request->machine, &excerpt);
    if (status == HWPICK_OK)
        status = hwpick__profile_parse(out, source, request, &excerpt);
    out->may_have_policies = status == HWPICK_OK;
    if (status != HWPICK_OK || excerpt.found || excerpt.certain ||
        strcmp(request->machine, HWPICK__ANY_MACHINE) == 0)
        return status;
    hwpick__entries_destroy(out->entries);
    forget_older(request);
    return hwpick__profile_parse(out, source, request, NULL);
}

hwpick_status hwpick__profile_load(struct hwpick__profile *out,
                                   const struct hwpick__profile_source *source,
                                   struct hwpick__request request)
{
    *out = (struct hwpick__profile){0};
    hwpick_status status = hwpick__profile_check_size(source);
    if (status != HWPICK_OK)
        return status;
    struct hwpick__profile_source whole = *source;
    if (source->bytes <= HWPICK__SMALL_PROFILE_BYTES)
        request.skips_calls = request.skips_forks = false;
    else
        status = hwpick__additions_find(&whole);
    if (status == HWPICK_OK)
        status = load_by_hints(out, &whole, &request);
    return status == HWPICK_ERR_DAMAGED ? load_thoroughly(out, &whole, request) : status;
}

hwpick_status hwpick__profile_load_from(struct hwpick__profile *out, const char *path,
                                        struct hwpick__request request)
{
    *out = (struct hwpick__profile){0};
    hwpick_status status = HWPICK_ERR_BUSY;
    for (int tries = 0; status == HWPICK_ERR_BUSY && tries < HWPICK__READ_TRIES; tries++) {
        struct hwpick__file file;
        status = hwpick__file_open(&file, path);
        struct hwpick__profile_source source = hwpick__profile_in_file(&file);
        if (status == HWPICK_OK)
            status = hwpick__profile_load(out, &source, request);
        hwpick__file_close(&file);
    }
    return status;
}

hwpick_status hwpick__profile_load_path(struct hwpick__profile *out, const char *path,
                                        const char *machine)
{
    return hwpick__profile_load_from(out, path, (struct hwpick__request){.machine = machine});
}

static hwpick_status load_lender(struct hwpick__entry **list,
                                 const struct hwpick__profile_source *source,
                                 struct hwpick__request request, const char *lender)
{
    const char *machine = request.machine;
    request.machine = lender;
    request.fork_allowance = 0; /* Most of what could be lent never is. */
    struct hwpick__profile profile;
    hwpick_status status = hwpick__profile_load(&profile, source, request);
    *list = hwpick__entries_merge(*list, hwpick__entries_keep_lenders(profile.entries, machine));
    return status;
}

hwpick_status hwpick__profile_load_lenders(struct hwpick__entry **out,
                                           const struct hwpick__profile_source *source,
                                           struct hwpick__request request)
{
    *out = NULL;
    struct hwpick__buffer header = {0};
    struct hwpick__lender_ids lenders;
    hwpick_status status = source->bytes > HWPICK__SMALL_PROFILE_BYTES
                               ? hwpick__profile_header(source, &header)
                               : HWPICK_OK;
    bool indexed = status == HWPICK_OK &&
                   hwpick__alike_choose(hwpick__text_of(&header), request.machine, &lenders);
    hwpick__buffer_release(&header);
    if (!indexed)
        return status == HWPICK_OK ? load_lender(out, source, request, NULL) : status;
    for (size_t i = 0; i < lenders.count && status != HWPICK_ERR_NO_MEMORY; i++) {
        hwpick_status loading = load_lender(out, source, request, lenders.ids[i]);
        status = loading != HWPICK_OK ? loading : status;
    }
    return status;
}
