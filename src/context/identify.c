/* The public question to the catalogue. */
#include "context/context.h"

struct owned_identity {
    struct hwpick_identity identity; /* First, so that a pointer to it leads back here. */
    struct hwpick_capability capability;
    struct hwpick__arena arena;
};

hwpick_status hwpick__evidence_copy(struct hwpick_evidence *copy,
                                    const struct hwpick_evidence *given)
{
    hwpick_status status = hwpick__params_copy(copy, sizeof *copy, given, "hwpick_evidence");
    if (status == HWPICK_OK)
        status = hwpick__check_flags(copy->flags, HWPICK_EVIDENCE_SLICE, "hwpick_evidence");
    if (status != HWPICK_OK)
        return status;
    if (copy->kind > HWPICK_GPU_KIND_SOFTWARE)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "kind is not a hwpick_gpu_kind");
    return HWPICK_OK;
}

hwpick_status hwpick_identify(hwpick_context *context, const struct hwpick_identity **out,
                              const struct hwpick_evidence *evidence)
{
    if (out)
        *out = NULL;
    if (!context || !out)
        return HWPICK__FAIL(HWPICK_ERR_INVALID, "the context or output pointer is NULL");
    struct hwpick_evidence copy;
    hwpick_status status = hwpick__evidence_copy(&copy, evidence);
    if (status != HWPICK_OK)
        return status;
    struct owned_identity *owned = hwpick__alloc(1, sizeof *owned);
    if (!owned)
        return HWPICK_ERR_NO_MEMORY;

    hwpick__mutex_lock(&context->mutex);
    status = hwpick__catalog_identify(hwpick__machine_catalog(context->machine), &copy,
                                      &owned->arena, &owned->identity, &owned->capability);
    hwpick__mutex_unlock(&context->mutex);
    if (status == HWPICK_OK)
        *out = &owned->identity;
    else
        hwpick_identity_destroy(&owned->identity);
    return status;
}

void hwpick_identity_destroy(const struct hwpick_identity *identity)
{
    struct owned_identity *owned = (struct owned_identity *)identity;
    if (owned)
        hwpick__arena_release(&owned->arena);
    free(owned);
}
