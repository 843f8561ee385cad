#include "base/build.h"

#include "base/hash.h"

#include <string.h>

enum { NAME_DIGITS = 8, ID_DIGITS = 8, MODULE_DIGITS = NAME_DIGITS + ID_DIGITS };

static void write_folded_hash(char *digits, uint64_t hash)
{
    hash ^= hash >> 32;
    for (int i = 0; i < 8; i++)
        digits[i] = "0123456789abcdef"[hash >> (28 - 4 * i) & 15];
}

bool hwpick__modules_add(struct hwpick__modules *modules, struct hwpick__span name, uint64_t id,
                         uintptr_t start, uintptr_t end)
{
    if (modules->count == HWPICK__MAX_MODULES)
        return true;
    if (!hwpick__reserve(&modules->list, &modules->capacity, modules->count + 1,
                         sizeof *modules->list))
        return false;
    struct hwpick__module *module = &modules->list[modules->count++];
    module->start = start;
    module->end = end;
    write_folded_hash(module->digits, hwpick__hash_add(HWPICK__HASH_START, name.at, name.len));
    write_folded_hash(module->digits + NAME_DIGITS, id);
    return true;
}

static int compare_module_digits(const void *a, const void *b)
{
    return memcmp(a, b, MODULE_DIGITS);
}

static int compare_module_names(const void *a, const void *b)
{
    return memcmp(a, b, NAME_DIGITS);
}

/* Sorted, so that the order of loading does not matter. */
static bool write_build(struct hwpick__modules *modules)
{
    modules->text = hwpick__alloc(modules->count * MODULE_DIGITS + 2, 1);
    if (!modules->text)
        return false;
    /* A system that lists nothing has one build. */
    modules->text[0] = '0';
    for (size_t i = 0; i < modules->count; i++)
        memcpy(modules->text + i * MODULE_DIGITS, modules->list[i].digits, MODULE_DIGITS);
    qsort(modules->text, modules->count, MODULE_DIGITS, compare_module_digits);
    return true;
}

void hwpick__modules_hold(struct hwpick__modules **slot, struct hwpick__modules *modules)
{
    struct hwpick__modules *old = *slot;
    *slot = modules;
    if (modules)
        modules->users++;
    if (!old || --old->users)
        return;
    free(old->list);
    free(old->text);
    free(old);
}

hwpick_status hwpick__modules_update(struct hwpick__modules **modules)
{
    uint64_t epoch = hwpick__modules_epoch();
    if (*modules && epoch && (*modules)->epoch == epoch)
        return HWPICK_OK;
    struct hwpick__modules *fresh = hwpick__alloc(1, sizeof *fresh);
    if (!fresh)
        return HWPICK_ERR_NO_MEMORY;
    fresh->users = 1;
    fresh->epoch = epoch;
    bool complete = hwpick__modules_gather(fresh) && write_build(fresh);
    /* Operations then go on sharing one list where the system has no epochs. */
    bool same = complete && !epoch && *modules && strcmp((*modules)->text, fresh->text) == 0;
    if (complete && !same)
        hwpick__modules_hold(modules, fresh);
    hwpick__modules_hold(&fresh, NULL);
    return complete ? HWPICK_OK : HWPICK_ERR_NO_MEMORY;
}

/* Under any name, since a file may be renamed. */
static bool lists_id(const char *build, size_t count, const struct hwpick__module *module)
{
    for (size_t i = 0; i < count; i++)
        if (memcmp(build + i * MODULE_DIGITS + NAME_DIGITS, module->digits + NAME_DIGITS,
                   ID_DIGITS) == 0)
            return true;
    return false;
}

static bool lists_anchors(const char *build, size_t count, const struct hwpick__modules *modules,
                          const struct hwpick__anchors *anchors)
{
    bool anchored = false;
    for (size_t i = 0; i < modules->count; i++) {
        const struct hwpick__module *module = &modules->list[i];
        bool is_anchor = false;
        for (size_t k = 0; k < HWPICK__ANCHOR_COUNT; k++)
            is_anchor |= anchors->addresses[k] && anchors->addresses[k] >= module->start &&
                         anchors->addresses[k] < module->end;
        if (is_anchor && !lists_id(build, count, module))
            return false;
        anchored |= is_anchor;
    }
    return anchored || (modules->count && lists_id(build, count, &modules->list[0]));
}

bool hwpick__modules_match(const struct hwpick__modules *modules,
                           const struct hwpick__anchors *anchors, const char *build)
{
    if (strcmp(build, modules->text) == 0)
        return true;
    size_t count = strlen(build) / MODULE_DIGITS;
    if (!lists_anchors(build, count, modules, anchors))
        return false;
    for (size_t i = 0; i < modules->count; i++) {
        const struct hwpick__module *module = &modules->list[i];
        const char *namesake =
            bsearch(module->digits, build, count, MODULE_DIGITS, compare_module_names);
        if (namesake && compare_module_digits(namesake, module->digits) != 0 &&
            !lists_id(build, count, module))
            return false;
    }
    return true;
}
