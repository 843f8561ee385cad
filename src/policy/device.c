#include "policy/device.h"

#include "base/text.h"
#include "machine/gpu/gpu.h"

#include <hwpick/targets.h>
#include <string.h>

hwpick_status hwpick__policy_cpu(struct hwpick__machine *machine, struct hwpick__policy_device *out)
{
    *out = (struct hwpick__policy_device){hwpick__machine_id(machine), HWPICK_TARGET_unknown};
    return hwpick__machine_take_error(machine);
}

/* A device that the catalogue cannot place goes by its name, in a product's form. */
static const char *product_from_name(const char *name, struct hwpick__arena *arena)
{
    char product[HWPICK_MAX_GPU_NAME_BYTES + 1];
    size_t len = 0;
    for (const char *at = name; at && *at && len < HWPICK_MAX_GPU_NAME_BYTES; at++) {
        if (hwpick__is_alphanumeric(*at) || (unsigned char)*at > 0x7f)
            product[len++] = hwpick__lower(*at);
        else if (len && product[len - 1] != '-')
            product[len++] = '-';
    }
    len -= len && product[len - 1] == '-';
    product[len] = '\0';
    hwpick__make_printable(product);
    return len ? hwpick__arena_strdup(arena, product) : NULL;
}

static hwpick_status describe_gpu(const struct hwpick_identity *identity, const char *name,
                                  struct hwpick__arena *arena, struct hwpick__policy_device *out)
{
    out->capability = *identity->capability;
    out->product = identity->product ? hwpick__arena_strdup(arena, identity->product)
                                     : product_from_name(name, arena);
    return arena->failed ? HWPICK_ERR_NO_MEMORY : HWPICK_OK;
}

static bool find_target(const char *name, struct hwpick__policy_device *out)
{
    const char *target;
    for (size_t i = 0; (target = hwpick_target_name_at(i)); i++) {
        const struct hwpick_capability *capability;
        const char *product;
        hwpick_target_get(target, &capability, &product);
        if (hwpick__span_is_nocase(hwpick__span_of(name), target) || strcmp(name, product) == 0) {
            *out = (struct hwpick__policy_device){product, *capability};
            return true;
        }
    }
    return false;
}

static hwpick_status describe_named_gpu(struct hwpick__machine *machine, const char *name,
                                        struct hwpick__arena *arena,
                                        struct hwpick__policy_device *out)
{
    if (find_target(name, out))
        return HWPICK_OK;
    struct hwpick_identity identity;
    struct hwpick_capability capability;
    hwpick_status status =
        hwpick__catalog_identify(hwpick__machine_catalog(machine), HWPICK_EVIDENCE(.name = name),
                                 arena, &identity, &capability);
    if (status == HWPICK_OK)
        status = describe_gpu(&identity, name, arena, out);
    if (status == HWPICK_OK && !out->product)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "'%.200s' cannot name a device", name);
    return status;
}

hwpick_status hwpick__policy_gpu(struct hwpick__machine *machine, const struct hwpick_gpu *gpu,
                                 const char *name, struct hwpick__arena *arena,
                                 struct hwpick__policy_device *out)
{
    *out = (struct hwpick__policy_device){NULL, HWPICK_TARGET_unknown};
    if (!gpu && name)
        return describe_named_gpu(machine, name, arena, out);
    hwpick_status status = gpu ? HWPICK_OK : hwpick__gpu_list(machine, NULL, &gpu);
    return status == HWPICK_OK && gpu ? describe_gpu(gpu->identity, gpu->name, arena, out) : status;
}

hwpick_status hwpick__vendor_parse(const char *name, hwpick_vendor *out)
{
    struct hwpick__nearest nearest = {.typed = hwpick__span_of(name)};
    for (int vendor = HWPICK_VENDOR_NONE; hwpick_vendor_name((hwpick_vendor)vendor); vendor++) {
        *out = (hwpick_vendor)vendor;
        if (hwpick__span_is_nocase(nearest.typed, hwpick_vendor_name(*out)))
            return HWPICK_OK;
        hwpick__nearest_offer(&nearest, hwpick_vendor_name(*out));
    }
    return HWPICK__FAIL(HWPICK_ERR_INVALID, "no vendor is named '%.200s'; did you mean '%s'?", name,
                        nearest.name);
}
