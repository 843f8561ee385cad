#include "calibrate/series.h"

#include "machine/gpu/gpu.h"
#include "route/build.h"
#include "route/gpu_variant.h"
#include "route/kind.h"

struct condition_visit {
    const struct hwpick__store *store;
    struct hwpick__series *series;
};

static void note_condition(void *user, const char *name, size_t depth, size_t index)
{
    (void)depth;
    (void)index;
    const struct condition_visit *visit = user;
    if (!hwpick__gpu_fact_follows_card(name))
        hwpick__store_add_condition(visit->store, visit->series, name);
}

/* Only HWPICK_OP_ON_GPU puts the reference on a GPU, and then every variant is. */
static void note_gpu(const hwpick_op *op, size_t variant, struct hwpick__series *series)
{
    struct hwpick__store store = hwpick__op_store(op);
    if (op->declaration.flags & HWPICK_OP_ON_GPU ||
        hwpick__needs_gpu(op->variants[variant].needs)) {
        hwpick__store_add_condition(&store, series, HWPICK__GPU_CARD);
        hwpick__store_add_condition(&store, series, HWPICK__GPU_DRIVER);
    }
}

static struct hwpick__series *series_or_null(const hwpick_op *op, struct hwpick__series *series)
{
    series->arena.failed |= hwpick__machine_take_error(op->router->machine) != HWPICK_OK;
    if (!series->arena.failed)
        return series;
    hwpick__series_destroy(series);
    return NULL;
}

struct hwpick__series *hwpick__op_new_series(const hwpick_op *op, size_t variant)
{
    const struct hwpick_variant *declared = &op->declaration.variants[variant];
    struct hwpick__series *series = hwpick__series_create(declared->name, declared->version);
    if (!series)
        return NULL;
    series->idle_ns = op->declaration.idle_ns;
    struct hwpick__store store = hwpick__op_store(op);
    hwpick__expr_each_name(op->variants[variant].needs, note_condition,
                           &(struct condition_visit){&store, series});
    note_gpu(op, variant, series);
    if (op->focus)
        hwpick__store_add_condition(&store, series, HWPICK__IN_ORDER_FACT);
    return series_or_null(op, series);
}

struct hwpick__series *hwpick__op_new_verdict(const hwpick_op *op, size_t variant,
                                              const char *reason)
{
    const struct hwpick_variant *declared = &op->declaration.variants[variant];
    struct hwpick__series *series = hwpick__series_create(declared->name, declared->version);
    if (!series)
        return NULL;
    series->is_verdict = true;
    series->valid = hwpick__arena_strdup(&series->arena, declared->valid);
    series->rejection = hwpick__arena_strdup(&series->arena, reason);
    series->reference = hwpick__arena_strdup(&series->arena, op->declaration.variants[0].name);
    series->reference_version = op->declaration.variants[0].version;
    note_gpu(op, variant, series);
    return series_or_null(op, series);
}

struct hwpick__fault hwpick__fault_copy(struct hwpick__arena *arena, struct hwpick__fault fault)
{
    fault.calls = hwpick__arena_strdup(arena, fault.calls);
    fault.failure = hwpick__arena_strdup(arena, fault.failure);
    fault.aside = hwpick__arena_strdup(arena, fault.aside);
    return fault;
}

struct hwpick__series *hwpick__op_amend_verdict(const hwpick_op *op, size_t variant)
{
    const struct hwpick__match *match = &op->variants[variant].match;
    /* Another build's rejection stands until this one has passed. */
    struct hwpick__series *series = hwpick__op_new_verdict(op, variant, match->rejection);
    if (series && match->verdict && !match->borrowed)
        series->fault = hwpick__fault_copy(&series->arena, match->verdict->fault);
    if (series && match->may_be_mended && series->fault.barred)
        series->fault = (struct hwpick__fault){0};
    return series ? series_or_null(op, series) : NULL;
}

static hwpick_status commit_series(hwpick_op *op, struct hwpick__series *list, bool names_build)
{
    struct hwpick__router *router = op->router;
    if (!list)
        return HWPICK_OK;
    const char *machine = hwpick__machine_id(router->machine);
    hwpick_status status = hwpick__machine_take_error(router->machine);
    if (status == HWPICK_OK)
        status = hwpick__machine_check_measurable(router->machine);
    const char *build = NULL;
    if (status == HWPICK_OK && names_build)
        status = hwpick__op_build_text(op, &build);
    if (status != HWPICK_OK) {
        hwpick__series_destroy(list);
        return status;
    }
    status = hwpick__store_add(&router->store, machine, build, &op->declaration, list);
    return status == HWPICK_OK ? hwpick__op_refresh(op) : status;
}

hwpick_status hwpick__op_commit(hwpick_op *op, struct hwpick__series *list)
{
    return commit_series(op, list, true);
}

hwpick_status hwpick__op_commit_imported(hwpick_op *op, struct hwpick__series *list)
{
    return commit_series(op, list, false);
}
