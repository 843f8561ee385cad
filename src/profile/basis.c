#include "profile/basis.h"

#include "base/hash.h"

static double overhead_ns(const struct hwpick__basis *basis, const struct hwpick__series *series)
{
    return basis->expected_calls ? (double)series->setup_ps / 1000 / (double)basis->expected_calls
                                 : 0;
}

uint64_t hwpick__basis_digest(const struct hwpick__basis *basis)
{
    uint64_t digest = 0;
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        const struct hwpick__series *series = basis->timings[i];
        if (!series)
            continue;
        struct hwpick__span valid = hwpick__span_of(basis->op->variants[i].valid);
        digest = hwpick__hash_add(hwpick__mix(digest, i), valid.at, valid.len);
        digest = hwpick__mix(hwpick__mix(digest, series->points.digest), series->setup_ps);
        digest = hwpick__mix(digest, series->setup_ps ? basis->expected_calls : 0);
    }
    return digest;
}

static hwpick_status fill_model(struct hwpick__model *model, const struct hwpick__basis *basis)
{
    for (size_t i = 0; i < basis->op->variant_count; i++) {
        const struct hwpick__series *series = basis->timings[i];
        if (!series)
            continue;
        struct hwpick__point point = {0};
        for (struct hwpick__packed rest = series->points; hwpick__packed_take(&rest, &point);)
            if (!hwpick__model_add(model, i, &point))
                return HWPICK_ERR_NO_MEMORY;
        hwpick__model_set_overhead(model, i, overhead_ns(basis, series));
    }
    return hwpick__model_fit(model);
}

hwpick_status hwpick__basis_model(struct hwpick__store *store, const struct hwpick__basis *basis,
                                  struct hwpick__model **out)
{
    (void)store;
    *out = hwpick__model_create(&basis->model);
    hwpick_status status = *out ? fill_model(*out, basis) : HWPICK_ERR_NO_MEMORY;
    if (status != HWPICK_OK) {
        hwpick__model_destroy(*out);
        *out = NULL;
    }
    return status;
}

hwpick_status hwpick__basis_tree(struct hwpick__store *store, const struct hwpick__basis *basis,
                                 struct hwpick__tree *out)
{
    *out = (struct hwpick__tree){0};
    struct hwpick__model *model;
    hwpick_status status = hwpick__basis_model(store, basis, &model);
    if (status == HWPICK_OK)
        status = hwpick__tree_grow(out, model);
    hwpick__model_destroy(model);
    return status;
}
