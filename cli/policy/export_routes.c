/* An operation's routes as a C function that needs nothing. */
#include "common/message.h"
#include "export.h"

#include <inttypes.h>

/* The kind of core is one more axis, outside the dimensions. */
enum { CORE_AXIS = HWPICK_MAX_DIMS, AXIS_COUNT };

struct route_exporter {
    struct code *code;
    const struct hwpick_routes *routes;
    const char *axes[AXIS_COUNT]; /* NULL where the operation has none. */
    const char *variants[HWPICK_MAX_VARIANTS];
};

static uint64_t end_along(const struct hwpick_route *route, size_t axis)
{
    return axis == CORE_AXIS ? (uint64_t)route->core : route->max[axis];
}

/* The routes are sorted by their outermost axis, so those that share a range of one are adjacent.
 * Along the innermost, neighbours with one variant count as one. */
static size_t end_of_group(const struct hwpick_route *const *routes, size_t first, size_t end,
                           size_t axis)
{
    size_t next = first + 1;
    while (next < end && (axis ? end_along(routes[next], axis) == end_along(routes[first], axis)
                               : routes[next]->variant == routes[first]->variant))
        next++;
    return next;
}

static void write_axis(const struct route_exporter *exporter, size_t first, size_t end, size_t axis,
                       int indent)
{
    struct code *code = exporter->code;
    const struct hwpick_route *const *routes = exporter->routes->routes;
    for (size_t next; first < end; first = next) {
        next = end_of_group(routes, first, end, axis);
        bool tested = next < end;
        if (tested && axis == CORE_AXIS)
            code_printf(code, "%*sif (%s%s) {\n", indent, "",
                        routes[first]->core == HWPICK_CORE_IN_ORDER ? "" : "!",
                        exporter->axes[axis]);
        else if (tested)
            code_printf(code, "%*sif (%s <= UINT64_C(%" PRIu64 "))%s\n", indent, "",
                        exporter->axes[axis], routes[next - 1]->max[axis], axis ? " {" : "");
        if (axis)
            write_axis(exporter, first, next, axis - 1, indent + 4 * tested);
        else
            code_printf(code, "%*sreturn %s;\n", indent + 4 * tested, "",
                        exporter->variants[routes[first]->variant]);
        if (tested && axis)
            code_printf(code, "%*s}\n", indent, "");
    }
}

static void write_function(struct route_exporter *exporter)
{
    struct code *code = exporter->code;
    const struct hwpick_routes *routes = exporter->routes;
    struct code_scope scope = {0};
    if (routes->routes[0]->core != HWPICK_CORE_AUTO)
        exporter->axes[CORE_AXIS] = code_identifier(code, &scope, "in_order");
    for (size_t axis = 0; axis < routes->dim_count; axis++)
        exporter->axes[axis] = code_identifier(code, &scope, routes->dims[axis]);

    const char *parameters = "";
    const char *uses = "";
    for (size_t axis = 0; axis < AXIS_COUNT; axis++) {
        if (!exporter->axes[axis])
            continue;
        parameters = code_format(code, "%s%s%s %s", parameters, *parameters ? ", " : "",
                                 axis == CORE_AXIS ? "int" : "uint64_t", exporter->axes[axis]);
        uses = code_format(code, "%s    (void)%s;\n", uses, exporter->axes[axis]);
    }
    code_printf(code, "static inline unsigned $pick(%s)\n{\n%s", *parameters ? parameters : "void",
                uses);
    write_axis(exporter, 0, routes->route_count, CORE_AXIS, 4);
    code_puts(code, "}\n\n");
}

static void write_variants(struct route_exporter *exporter, const struct hwpick_op_params *params)
{
    struct code *code = exporter->code;
    struct code_scope scope = {0};
    code_identifier(code, &scope, "h");
    code_puts(code, "enum {\n");
    for (size_t i = 0; i < params->variant_count; i++) {
        const struct hwpick_variant *variant = &params->variants[i];
        exporter->variants[i] = code_format(
            code, "@%s", code_upper(code, code_identifier(code, &scope, variant->name)));
        code_printf(code, "    %s = %zu%s", exporter->variants[i], i,
                    i + 1 < params->variant_count ? "," : "");
        if (variant->needs)
            code_printf(code, " /* Needs %s */", code_comment(code, variant->needs));
        code_puts(code, "\n");
    }
    code_puts(code, "};\n\nstatic inline const char *$name(unsigned variant)\n{\n"
                    "    switch (variant) {\n");
    for (size_t i = 0; i < params->variant_count; i++)
        code_printf(code, "    case %s: return %s;\n", exporter->variants[i],
                    code_literal(code, params->variants[i].name));
    code_puts(code, "    default: return \"\";\n    }\n}\n\n");
}

static void warn_of_what_is_baked_in(const struct stored *stored,
                                     const struct hwpick_routes *routes)
{
    const struct hwpick_op_params *params = stored->entry->params;
    bool warned[HWPICK_MAX_VARIANTS] = {0};
    bool is_pinned = false, is_measured = false;
    for (size_t i = 0; i < routes->route_count; i++) {
        const struct hwpick_route *route = routes->routes[i];
        const struct hwpick_variant *variant = &params->variants[route->variant];
        is_pinned |= route->source < HWPICK_SOURCE_MEASURED;
        is_measured |= route->source == HWPICK_SOURCE_MEASURED;
        if (variant->needs && !warned[route->variant])
            report_note("'%s' needs %s, which the exported function does not check", variant->name,
                        variant->needs);
        warned[route->variant] = true;
    }
    if (is_pinned)
        report_warning("an override in the environment decides these routes");
    else if (!is_measured)
        report_warning("no measurement of '%s' holds on this machine; these routes are its rules",
                       params->name);
}

hwpick_status export_routes(struct code *code, const struct stored *stored)
{
    struct route_exporter exporter = {.code = code};
    hwpick_status status = hwpick_routes_create(stored->op, &exporter.routes);
    if (status != HWPICK_OK)
        return status;
    warn_of_what_is_baked_in(stored, exporter.routes);
    code_printf(code,
                "/* The routes of the operation '%s' on the CPU model %s.\n"
                " * Nothing here checks that a machine has what a variant needs.\n"
                " * Written by `hwpick policy`: export it again rather than edit it. */\n"
                "#ifndef @H\n#define @H\n\n#include <stdint.h>\n\n",
                code_comment(code, stored->entry->params->name),
                code_comment(code, stored->machine));
    write_variants(&exporter, stored->entry->params);
    write_function(&exporter);
    code_puts(code, "#endif\n");
    hwpick_routes_destroy(exporter.routes);
    return HWPICK_OK;
}
