#include "routing.h"

enum { MAX_ROUTES_CHECKED = 12 };

static const struct hwpick_variant demanding_variants[] = {
    {.name = "scalar"},
    {.name = "narrow", .needs = "!cpu.avx2 && !cpu.neon"},
    {.name = "simd", .needs = "cpu.avx2 || cpu.neon", .when = "bytes >= 64"},
    {.name = "wide", .needs = "cpu.avx512_fp16 || cpu.sve_bits > 128", .when = "bytes >= 1Ki"},
    {.name = "threads", .needs = "cpu.threads > 3", .when = "bytes > 1Mi && patterns < 9"},
    {.name = "cuda", .needs = "gpu.cuda", .when = "bytes >= gpu.solo_bytes"},
    {.name = "a,b", .needs = "gpu.version >= 90 || gpu.memory_bytes > 16Gi || gpu.vulkan"},
};

static const struct hwpick_switch demanding_switches[] = {
    {.variable = "APP_WIDE", .on = "wide", .off = "simd"},
    {.variable = "APP_OLD", .on = "cuda", .replaced_by = "APP_DISPATCH"},
};

const struct hwpick_op_params demanding_op = {
    .struct_size = sizeof demanding_op,
    .name = "op",
    .dims = "bytes, patterns",
    .override_variable = "APP_DISPATCH",
    HWPICK_VARIANTS(demanding_variants),
    HWPICK_SWITCHES(demanding_switches),
};

hwpick_context *real_machine(void)
{
    static hwpick_context *context;
    if (!context)
        REQUIRE_OK(hwpick_open(&context, HWPICK_PARAMS(.flags = HWPICK_OPEN_NO_ENVIRONMENT)));
    return context;
}

static void require_picked(const hwpick_op *op, const uint64_t *dims, size_t dim_count,
                           unsigned variant)
{
    REQUIRE(hwpick_pick_n(op, dims, dim_count) == variant);
    REQUIRE(dim_count > 2 || hwpick_pick2(op, dims[0], dim_count == 2 ? dims[1] : 0) == variant);
    REQUIRE(dim_count > 1 || hwpick_pick(op, dims[0]) == variant);
}

static void require_explained(hwpick_op *op, const struct hwpick_route *route, size_t dim_count)
{
    const struct hwpick_explanation *explanation;
    REQUIRE_OK(hwpick_explain(op, &explanation, route->min, dim_count));
    REQUIRE(explanation->variant == route->variant && explanation->source == route->source);
    REQUIRE(explanation->candidates[explanation->variant]->eligible);
    require_lines(explanation->text);
    hwpick_explanation_destroy(explanation);
}

/* Whether the corners of its box are calls that it takes. */
static bool has_corners(const hwpick_op *op, const struct hwpick_route *route)
{
    const struct hwpick_dim *dim;
    for (size_t i = 0; (dim = hwpick_op_dim(op, i)); i++)
        if (dim->kind != HWPICK_DIM_SIZE)
            return false;
    return !route->condition;
}

const char *require_sound_routes(hwpick_op *op)
{
    const struct hwpick_routes *routes;
    REQUIRE_OK(hwpick_routes_create(op, &routes));
    REQUIRE(routes->route_count && hwpick_op_eligible(op, 0));
    size_t stride = 1 + routes->route_count / MAX_ROUTES_CHECKED;
    for (size_t i = 0; i < routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i];
        REQUIRE(hwpick_op_eligible(op, route->variant));
        /* The routes of the other kind of core are not this thread's. */
        if (route->core != HWPICK_CORE_AUTO || !has_corners(op, route))
            continue;
        require_picked(op, route->min, routes->dim_count, route->variant);
        require_picked(op, route->max, routes->dim_count, route->variant);
        if (i % stride == 0)
            require_explained(op, route, routes->dim_count);
    }
    const char *text = text_of(hwpick__span_of(routes->text));
    require_lines(text);
    hwpick_routes_destroy(routes);
    return text;
}

static void require_real_features(hwpick_context *context, hwpick_context *real)
{
    static const char *const facts[] = {"cpu.avx2", "cpu.avx512f",   "cpu.aes",    "cpu.sve",
                                        "cpu.rvv",  "cpu.x86_level", "gpu.usable", "gpu.cuda"};
    for (size_t i = 0; i < HWPICK__COUNT(facts); i++) {
        int64_t claimed, actual;
        REQUIRE_OK(hwpick_fact_get(context, facts[i], &claimed, NULL));
        REQUIRE_OK(hwpick_fact_get(real, facts[i], &actual, NULL));
        REQUIRE(claimed <= 0 || claimed <= actual);
    }
}

const char *require_safe_routes(hwpick_context *context, hwpick_context *real)
{
    hwpick_op *op;
    REQUIRE_OK(hwpick_op_create(context, &op, &demanding_op));
    for (unsigned i = 1; i < demanding_op.variant_count; i++) {
        bool holds = true;
        if (hwpick_op_eligible(op, i))
            REQUIRE_OK(hwpick_holds(real, demanding_variants[i].needs, &holds));
        REQUIRE(holds);
    }
    require_real_features(context, real);
    const char *text = require_sound_routes(op);
    hwpick_op_destroy(op);
    return text;
}
