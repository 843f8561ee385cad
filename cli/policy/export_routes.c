/* An operation's routes as a C function that needs nothing. */
#include "common/message.h"
#include "export.h"
#include "export_needs.h"
#include "export_test.h"

struct route_exporter {
    struct code *code;
    const struct hwpick_routes *routes;
    const char *variants[HWPICK_MAX_VARIANTS];
    bool is_guarded[HWPICK_MAX_VARIANTS]; /* By a function that asks the CPU. */
    struct code_scope constants;
    struct test_writer tests;
    struct hwpick__buffer body; /* It shows which helpers must come before it. */
};

struct subtree {
    size_t test_count; /* Of those that make a difference. With none, `variant` takes every call. */
    unsigned variant;
};

static struct subtree survey(const struct hwpick_route_step *step)
{
    if (!step->test)
        return (struct subtree){0, step->route->variant};
    struct subtree yes = survey(step->yes), no = survey(step->no);
    size_t below = yes.test_count + no.test_count;
    return (struct subtree){below + (below || yes.variant != no.variant), yes.variant};
}

/* The smaller side is the one nested, which keeps within any compiler's limit of depth. */
static hwpick_status write_steps(struct route_exporter *exporter,
                                 const struct hwpick_route_step *step, int indent)
{
    struct hwpick__buffer *body = &exporter->body;
    while (survey(step).test_count) {
        bool nests_yes = survey(step->yes).test_count <= survey(step->no).test_count;
        const char *test;
        hwpick_status status = test_write(&exporter->tests, step->test, nests_yes, &test);
        if (status != HWPICK_OK)
            return status;
        const struct hwpick_route_step *nested = nests_yes ? step->yes : step->no;
        bool has_braces = survey(nested).test_count > 0;
        hwpick__buffer_printf(body, "%*sif (%s)%s\n", indent, "", test, has_braces ? " {" : "");
        status = write_steps(exporter, nested, indent + 4);
        if (status != HWPICK_OK)
            return status;
        if (has_braces)
            hwpick__buffer_printf(body, "%*s}\n", indent, "");
        step = nests_yes ? step->no : step->yes;
    }
    unsigned variant = survey(step).variant;
    if (exporter->is_guarded[variant])
        hwpick__buffer_printf(body, "%*sreturn $runs_%u() ? %s : %s;\n", indent, "", variant,
                              exporter->variants[variant], exporter->variants[0]);
    else
        hwpick__buffer_printf(body, "%*sreturn %s;\n", indent, "", exporter->variants[variant]);
    return HWPICK_OK;
}

/* `in_order` is the parameter's name, or NULL if there is one set of routes for any core. */
static hwpick_status write_body(struct route_exporter *exporter, const char *in_order)
{
    const struct hwpick_route_step *const *first = exporter->routes->first_step;
    if (!in_order || !first[HWPICK_CORE_IN_ORDER] || !first[HWPICK_CORE_OUT_OF_ORDER])
        return write_steps(exporter, first[exporter->routes->routes[0]->core], 4);
    hwpick__buffer_printf(&exporter->body, "    if (%s) {\n", in_order);
    hwpick_status status = write_steps(exporter, first[HWPICK_CORE_IN_ORDER], 8);
    hwpick__buffer_puts(&exporter->body, "    }\n");
    return status == HWPICK_OK ? write_steps(exporter, first[HWPICK_CORE_OUT_OF_ORDER], 4) : status;
}

static const char *add_parameter(struct route_exporter *exporter, const char *list,
                                 const char *type, const char *name)
{
    hwpick__buffer_printf(&exporter->body, "    (void)%s;\n", name);
    return code_format(exporter->code, "%s%s%s %s", list, *list ? ", " : "", type, name);
}

static hwpick_status write_function(struct route_exporter *exporter)
{
    struct code *code = exporter->code;
    const struct hwpick__dims *dims = exporter->tests.dims;
    struct code_scope scope = {0};
    const char *in_order = exporter->routes->first_step[HWPICK_CORE_AUTO]
                               ? NULL
                               : code_identifier(code, &scope, "in_order");
    const char *parameters = "";
    for (size_t i = 0; i < dims->count; i++) {
        const char *type = dims->dims[i].kind == HWPICK_DIM_REAL ? "double" : "uint64_t";
        exporter->tests.parameters[i] = code_identifier(code, &scope, dims->dims[i].name);
        parameters = add_parameter(exporter, parameters, type, exporter->tests.parameters[i]);
    }
    if (in_order)
        parameters = add_parameter(exporter, parameters, "int", in_order);
    hwpick_status status = write_body(exporter, in_order);
    if (status != HWPICK_OK || exporter->body.failed)
        return status == HWPICK_OK ? HWPICK_ERR_NO_MEMORY : status;
    code_printf(code, "%sstatic inline unsigned $pick(%s)\n{\n%s}\n\n",
                exporter->tests.needs_helpers ? test_helpers : "",
                *parameters ? parameters : "void", exporter->body.text);
    return HWPICK_OK;
}

static const char *new_constant(struct route_exporter *exporter, const char *name)
{
    struct code *code = exporter->code;
    return code_format(code, "@%s",
                       code_upper(code, code_identifier(code, &exporter->constants, name)));
}

static hwpick_status write_categories(struct route_exporter *exporter, size_t index)
{
    struct code *code = exporter->code;
    const struct hwpick_dim *dim = &exporter->tests.dims->dims[index];
    if (!dim->category_count)
        return HWPICK_OK;
    const char **constants = exporter->tests.categories[index] =
        hwpick__arena_alloc(&code->arena, dim->category_count, sizeof *constants);
    if (!constants)
        return HWPICK_ERR_NO_MEMORY;
    code_puts(code, "enum {\n");
    for (size_t i = 0; i < dim->category_count; i++) {
        constants[i] =
            new_constant(exporter, code_format(code, "%s_%s", dim->name, dim->categories[i]));
        code_printf(code, "    %s = %zu%s /* %s */\n", constants[i], i,
                    i + 1 < dim->category_count ? "," : "", code_comment(code, dim->categories[i]));
    }
    code_puts(code, "};\n\n");
    return HWPICK_OK;
}

static void write_variants(struct route_exporter *exporter, const struct hwpick_op_params *params)
{
    struct code *code = exporter->code;
    code_identifier(code, &exporter->constants, "h");
    code_puts(code, "enum {\n");
    for (size_t i = 0; i < params->variant_count; i++) {
        const struct hwpick_variant *variant = &params->variants[i];
        exporter->variants[i] = new_constant(exporter, variant->name);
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
            report_note("'%s' needs %s, of which the exported function checks only CPU features",
                        variant->name, variant->needs);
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
    struct route_exporter exporter = {.code = code, .tests = {.code = code, .dims = &stored->dims}};
    hwpick_status status = hwpick_routes_create(stored->op, &exporter.routes);
    if (status != HWPICK_OK)
        return status;
    warn_of_what_is_baked_in(stored, exporter.routes);
    code_printf(
        code,
        "/* The routes of the operation '%s' on the CPU model %s.\n"
        " * Of what a variant needs, only CPU features are checked: with GCC or Clang, on x86\n"
        " * and on Linux for AArch64. Where one is missing, the first variant answers.\n"
        " * Written by `hwpick policy`: export it again rather than edit it. */\n"
        "#ifndef @H\n#define @H\n\n#include <float.h>\n#include <stdint.h>\n\n",
        code_comment(code, stored->entry->params->name), code_comment(code, stored->machine));
    write_variants(&exporter, stored->entry->params);
    struct needs_writer needs = {.code = code, .context = stored->context};
    for (unsigned i = 0; i < stored->entry->params->variant_count; i++)
        exporter.is_guarded[i] = needs_write(&needs, stored->entry->params->variants[i].needs, i);
    for (size_t i = 0; status == HWPICK_OK && i < stored->dims.count; i++)
        status = write_categories(&exporter, i);
    if (status == HWPICK_OK)
        status = write_function(&exporter);
    code_puts(code, "#endif\n");
    hwpick__buffer_release(&exporter.body);
    hwpick_routes_destroy(exporter.routes);
    return status;
}
