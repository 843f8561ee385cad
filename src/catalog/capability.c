#include "catalog/capability.h"

#include "base/text.h"
#include "catalog/catalog.h"

#include <hwpick/identify.h>
#include <string.h>

/* Arrays in place of pointers, here and below, leave the loader nothing to relocate. */
static const struct target {
    char name[16];
    char product[24];
    struct hwpick_capability capability;
} targets[] = {
#define TARGET_ROW(name, product) {#name, product, HWPICK_TARGET_##name},
    HWPICK_TARGETS(TARGET_ROW)
#undef TARGET_ROW
};

static const struct {
    char name[23];
    uint8_t offset;
} limit_fields[HWPICK_LIMIT_COUNT] = {
#define LIMIT_FIELD(field) #field, offsetof(struct hwpick_capability, field)
    [HWPICK_LIMIT_VERSION] = {LIMIT_FIELD(version)},
    [HWPICK_LIMIT_WARP_SIZE] = {LIMIT_FIELD(warp_size)},
    [HWPICK_LIMIT_BLOCK_THREADS] = {LIMIT_FIELD(block_threads)},
    [HWPICK_LIMIT_SHARED_BYTES] = {LIMIT_FIELD(shared_bytes)},
    [HWPICK_LIMIT_SHARED_OPTIN_BYTES] = {LIMIT_FIELD(shared_optin_bytes)},
    [HWPICK_LIMIT_THREAD_REGISTERS] = {LIMIT_FIELD(thread_registers)},
    [HWPICK_LIMIT_L2_BYTES] = {LIMIT_FIELD(l2_bytes)},
    [HWPICK_LIMIT_MEMORY_BYTES] = {LIMIT_FIELD(memory_bytes)},
    [HWPICK_LIMIT_MEMORY_BYTES_PER_S] = {LIMIT_FIELD(memory_bytes_per_s)},
    [HWPICK_LIMIT_COMPUTE_UNITS] = {LIMIT_FIELD(compute_units)},
#undef LIMIT_FIELD
};

const char *hwpick_vendor_name(hwpick_vendor vendor)
{
    static const char names[][16] = {
        [HWPICK_VENDOR_NONE] = "none",
        [HWPICK_VENDOR_OTHER] = "other",
        [HWPICK_VENDOR_NVIDIA] = "nvidia",
        [HWPICK_VENDOR_AMD] = "amd",
        [HWPICK_VENDOR_INTEL] = "intel",
        [HWPICK_VENDOR_APPLE] = "apple",
        [HWPICK_VENDOR_ARM] = "arm",
        [HWPICK_VENDOR_QUALCOMM] = "qualcomm",
        [HWPICK_VENDOR_IMAGINATION] = "imagination",
        [HWPICK_VENDOR_BROADCOM] = "broadcom",
        [HWPICK_VENDOR_ILUVATAR] = "iluvatar",
        [HWPICK_VENDOR_MOORETHREADS] = "moorethreads",
    };
    return vendor && (size_t)vendor < HWPICK__COUNT(names) ? names[vendor] : NULL;
}

const char *hwpick_gpu_kind_name(hwpick_gpu_kind kind)
{
    static const char names[][12] = {
        [HWPICK_GPU_KIND_DISCRETE] = "discrete",
        [HWPICK_GPU_KIND_INTEGRATED] = "integrated",
        [HWPICK_GPU_KIND_VIRTUAL] = "virtual",
        [HWPICK_GPU_KIND_SOFTWARE] = "software",
    };
    return kind && (size_t)kind < HWPICK__COUNT(names) ? names[kind] : NULL;
}

const char *hwpick_limit_name(hwpick_limit limit)
{
    return (size_t)limit < HWPICK_LIMIT_COUNT ? limit_fields[limit].name : NULL;
}

const char *hwpick_origin_name(hwpick_origin origin)
{
    static const char names[][8] = {
        [HWPICK_ORIGIN_ASSUMED] = "assumed",
        [HWPICK_ORIGIN_CATALOG] = "catalog",
        [HWPICK_ORIGIN_DRIVER] = "driver",
    };
    return origin && (size_t)origin < HWPICK__COUNT(names) ? names[origin] : NULL;
}

static int64_t figure_in(const struct hwpick_capability *capability, hwpick_limit limit)
{
    int64_t value;
    memcpy(&value, (const char *)capability + limit_fields[limit].offset, sizeof value);
    return value;
}

static hwpick_origin origin_of_known(const struct hwpick_capability *capability, hwpick_limit limit)
{
    if (capability->from_driver & (1U << limit))
        return HWPICK_ORIGIN_DRIVER;
    return capability->assumed & (1U << limit) ? HWPICK_ORIGIN_ASSUMED : HWPICK_ORIGIN_CATALOG;
}

int64_t hwpick_capability_get(const struct hwpick_capability *capability, hwpick_limit limit,
                              hwpick_origin *origin)
{
    bool exists = capability && (size_t)limit < HWPICK_LIMIT_COUNT;
    int64_t value = exists ? figure_in(capability, limit) : HWPICK_UNKNOWN;
    if (origin)
        *origin =
            value == HWPICK_UNKNOWN ? HWPICK_ORIGIN_UNKNOWN : origin_of_known(capability, limit);
    return value;
}

void hwpick__capability_set(struct hwpick_capability *capability, hwpick_limit limit, int64_t value,
                            hwpick_origin origin)
{
    if (value < 1)
        return;
    memcpy((char *)capability + limit_fields[limit].offset, &value, sizeof value);
    unsigned bit = 1U << limit;
    capability->from_driver =
        (uint16_t)((capability->from_driver & ~bit) | (origin == HWPICK_ORIGIN_DRIVER ? bit : 0));
    capability->assumed =
        (uint16_t)((capability->assumed & ~bit) | (origin == HWPICK_ORIGIN_ASSUMED ? bit : 0));
}

void hwpick__capability_fill(struct hwpick_capability *capability,
                             const struct hwpick_capability *from)
{
    for (hwpick_limit limit = 0; limit < HWPICK_LIMIT_COUNT; limit++) {
        int64_t value = figure_in(from, limit);
        if (value != HWPICK_UNKNOWN && figure_in(capability, limit) == HWPICK_UNKNOWN)
            hwpick__capability_set(capability, limit, value, origin_of_known(from, limit));
    }
}

const char *hwpick_target_name_at(size_t index)
{
    return index < HWPICK__COUNT(targets) ? targets[index].name : NULL;
}

static hwpick_status no_such_target(const char *name)
{
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(name)};
    for (size_t i = 0; i < HWPICK__COUNT(targets); i++)
        hwpick__nearest_offer(&nearest, targets[i].name);
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "no target is named '%.*s'; the nearest is %s",
                        HWPICK__SHOW(nearest.typed), nearest.name);
}

hwpick_status hwpick_target_get(const char *name, const struct hwpick_capability **capability,
                                const char **product)
{
    const struct target *found = NULL;
    for (size_t i = 0; name && !found && i < HWPICK__COUNT(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            found = &targets[i];
    if (capability)
        *capability = found ? &found->capability : NULL;
    if (product)
        *product = found ? found->product : NULL;
    return found ? HWPICK_OK : no_such_target(name);
}

const struct hwpick_capability *hwpick__target_of_product(const char *product)
{
    for (size_t i = 0; i < HWPICK__COUNT(targets); i++)
        if (strcmp(targets[i].product, product) == 0)
            return &targets[i].capability;
    return NULL;
}
