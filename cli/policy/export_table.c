/* A policy table as a header. The code that it writes follows src/policy/select.c and fit.c, and
 * keeps to what C11 and C++17's constexpr have in common. */
#include "export.h"
#include "fields.h"
#include "term.h"

#include <inttypes.h>
#include <string.h>

struct exporter {
    struct code *code;
    const struct hwpick_policy_table *table;
    const struct hwpick_policy_choice *target;
    struct fields fields;
    bool scales;
};

static void write_fits(const struct exporter *exporter)
{
    struct code *code = exporter->code;
    const struct hwpick_policy_table *table = exporter->table;
    const char *const *parameters = exporter->fields.expressions;
    code_puts(code, "/* A limit below 1 is not checked. */\n"
                    "@FUNCTION bool $fits(struct $query q, struct $choice c, int64_t warp_size, "
                    "int64_t shared_limit)\n{\n"
                    "    (void)q, (void)c, (void)warp_size, (void)shared_limit;\n");
    if (table->threads)
        code_printf(code,
                    "    int64_t threads = %s;\n"
                    "    if (!$within(threads, 1, q.device.block_threads) ||\n"
                    "        (threads != @UNKNOWN && warp_size > 0 && threads %% warp_size))\n"
                    "        return false;\n",
                    term_value(code, table->threads, parameters));
    if (table->shared_bytes)
        code_printf(code, "    if (!$within(%s, 0, shared_limit))\n        return false;\n",
                    term_value(code, table->shared_bytes, parameters));
    if (table->fits)
        code_printf(code, "    int64_t verdict = %s;\n    return verdict != 0;\n}\n\n",
                    term_value(code, table->fits, parameters));
    else
        code_puts(code, "    return true;\n}\n\n");
}

static void write_scale(const struct exporter *exporter)
{
    const char *threads = exporter->fields.items[exporter->table->scaled_threads].member;
    const char *items = exporter->fields.items[exporter->table->scaled_items].member;
    code_printf(
        exporter->code,
        "@FUNCTION bool $resize(struct $query q, struct $choice *c, int64_t threads, int64_t "
        "items,\n"
        "                      int64_t warp_size, int64_t shared_limit)\n{\n"
        "    struct $choice resized = *c;\n"
        "    resized.%s = threads;\n"
        "    resized.%s = items;\n"
        "    resized.scaled = threads != c->%s || items != c->%s;\n"
        "    resized.measured = c->measured && !resized.scaled;\n"
        "    if (!$fits(q, resized, warp_size, shared_limit))\n"
        "        return false;\n"
        "    *c = resized;\n"
        "    return true;\n}\n\n"
        "/* Takes a row for 4-byte elements to the largest block that fits. */\n"
        "@FUNCTION bool $scale(struct $query q, struct $choice *c, int64_t shared_limit)\n{\n"
        "    int64_t warp = q.device.warp_size > 0 ? q.device.warp_size : %d;\n"
        "    int64_t limit = shared_limit > 0 ? shared_limit : %d;\n"
        "    int64_t most_threads = c->%s;\n"
        "    int64_t most_items = c->%s * 4 / (q.element_bytes < 2 ? 2 : q.element_bytes);\n"
        "    for (int64_t items = most_items ? most_items : 1; items; items /= 2)\n"
        "        for (int64_t threads = most_threads; threads; threads = (threads - 1) / warp * "
        "warp)\n"
        "            if ($resize(q, c, threads, items, q.device.warp_size, limit))\n"
        "                return true;\n"
        "    for (int64_t threads = (most_threads < warp ? most_threads : warp) / 2; threads; "
        "threads /= 2)\n"
        "        if ($resize(q, c, threads, 1, 0, limit))\n"
        "            return true;\n"
        "    return false;\n}\n\n",
        threads, items, threads, items, HWPICK_ASSUMED_WARP_SIZE, HWPICK_ASSUMED_SHARED_BYTES,
        threads, items);
}

static void write_serves(const struct exporter *exporter)
{
    struct code *code = exporter->code;
    code_printf(code,
                "@FUNCTION bool $serves(struct $query q, struct $choice *c%s)\n{\n"
                "    int64_t shared_limit = %sq.device.shared_bytes;\n",
                exporter->scales ? ", bool scales" : "",
                exporter->table->flags & HWPICK_POLICY_SHARED_OPTIN
                    ? "q.device.shared_optin_bytes > 0 ? q.device.shared_optin_bytes : "
                    : "");
    if (exporter->scales)
        code_puts(code, "    if (scales && q.element_bytes != 4) {\n"
                        "        struct $query nominal = q;\n"
                        "        nominal.element_bytes = 4;\n"
                        "        return $fits(nominal, *c, q.device.warp_size, shared_limit) &&\n"
                        "               $scale(q, c, shared_limit);\n"
                        "    }\n");
    code_puts(code, "    return $fits(q, *c, q.device.warp_size, shared_limit);\n}\n\n");
}

/* The conditions on the device below are C, or for a target "true" or NULL. */
static const char *is_product(const struct exporter *exporter, const char *product)
{
    struct code *code = exporter->code;
    if (!product)
        return NULL;
    if (exporter->target)
        return strcmp(product, exporter->target->product) == 0 ? "true" : NULL;
    const char *same = code_format(code, "$same(product, %s)", code_literal(code, product));
    const char *name;
    for (size_t i = 0; (name = hwpick_target_name_at(i)); i++) {
        const char *targets_product;
        if (hwpick_target_get(name, NULL, &targets_product) == HWPICK_OK &&
            strcmp(targets_product, product) == 0)
            return code_format(code, "(%s || $same(product, \"%s\"))", same, name);
    }
    return same;
}

static const char *is_for_device(const struct exporter *exporter,
                                 const struct hwpick_policy_step *step)
{
    struct code *code = exporter->code;
    if (step->level == HWPICK_LEVEL_DEFAULT)
        return "true";
    if (step->product)
        return is_product(exporter, step->product);
    if (exporter->target) {
        const struct hwpick_capability *device = exporter->target->capability;
        bool holds = step->arch ? hwpick_capability_at_least(device, step->vendor, step->arch)
                                : device->vendor == step->vendor;
        return holds ? "true" : NULL;
    }
    const char *vendor = code_upper(code, hwpick_vendor_name(step->vendor));
    if (!step->arch)
        return code_format(code, "q.device.vendor == HWPICK_VENDOR_%s", vendor);
    return code_format(code, "hwpick_capability_at_least(&q.device, HWPICK_VENDOR_%s, %" PRId64 ")",
                       vendor, step->arch);
}

static void write_initialiser(const struct exporter *exporter,
                              const struct hwpick_policy_step *step, hwpick_policy_level level,
                              const char *measured)
{
    struct code *code = exporter->code;
    const struct fields *fields = &exporter->fields;
    code_puts(code, "{");
    for (size_t i = 0; i < fields->parameter_count; i++)
        code_printf(code, "%s, ", field_constant(code, &fields->items[i], step->values[i]->text));
    code_printf(code, "%s, %s, false};\n",
                field_constant(code, fields->level, hwpick_policy_level_name(level)),
                measured ? measured : "false");
}

static void write_step(const struct exporter *exporter, const struct hwpick_policy_step *step)
{
    struct code *code = exporter->code;
    const char *condition = is_for_device(exporter, step);
    if (!condition)
        return;
    bool always = strcmp(condition, "true") == 0;
    if (step->when)
        condition = code_format(code, "%s%s%s", always ? "" : condition, always ? "" : " && ",
                                term_holds(code, step->when));
    code_printf(code, "    /* %s */\n", code_comment(code, step->row));
    if (always && !step->when)
        code_puts(code, "    {\n");
    else
        code_printf(code, "    if (%s) {\n", condition);
    code_puts(code, "        struct $choice c = ");
    write_initialiser(
        exporter, step, step->level,
        step->level == HWPICK_LEVEL_MEASURED ? "true" : is_product(exporter, step->measured_on));
    code_printf(code, "        if ($serves(q, &c%s))\n            return c;\n    }\n",
                !exporter->scales ? ""
                : step->scales    ? ", true"
                                  : ", false");
}

static const char *workload_parameters(const struct code *code)
{
    return code->is_cpp
               ? "uint64_t size = 0, uint64_t element_bytes = 4, const char *operation = \"\""
               : "uint64_t size, uint64_t element_bytes, const char *operation";
}

static const char *target_initialiser(const struct exporter *exporter)
{
    const char *list = "";
    for (int limit = 0; limit < HWPICK_LIMIT_COUNT; limit++)
        list = code_format(
            exporter->code, "%s%s%" PRId64, list, limit ? ", " : "",
            hwpick_capability_get(exporter->target->capability, (hwpick_limit)limit, NULL));
    return code_format(exporter->code, "{%s}", list);
}

static void write_select(const struct exporter *exporter)
{
    struct code *code = exporter->code;
    const struct hwpick_policy_table *table = exporter->table;
    if (exporter->target)
        code_printf(code, "@FUNCTION struct $choice $select(%s)\n{\n", workload_parameters(code));
    else
        code_printf(code,
                    "/* `product` is the device's product, or the name of its target, or null. */\n"
                    "@FUNCTION struct $choice $select(struct hwpick_capability device, const char "
                    "*product,\n    %s)\n{\n    product = product ? product : \"\";\n",
                    workload_parameters(code));
    code_printf(code,
                "    struct $query q = {%s, $saturate(size),\n"
                "        $saturate(element_bytes ? element_bytes : 4), operation ? operation : "
                "\"\"};\n    (void)q%s;\n",
                exporter->target ? target_initialiser(exporter) : "device",
                exporter->target ? "" : ", (void)product");
    for (size_t i = 0; i < table->step_count; i++)
        write_step(exporter, table->steps[i]);
    code_puts(code, "    struct $choice none = ");
    write_initialiser(exporter, table->steps[table->step_count - 1], HWPICK_LEVEL_NONE, NULL);
    code_puts(code, "    return none;\n}\n\n");
}

static void write_default_target(struct code *code)
{
    code_printf(code,
                "#define @QUOTE(name) #name\n#define @NAME_OF(name) @QUOTE(name)\n\n"
                "/* For the target that -DHWPICK_TARGET names, or else for an unknown device. */\n"
                "@FUNCTION struct $choice $select_for_target(%s)\n{\n"
                "    struct hwpick_capability device = HWPICK_DEFAULT_TARGET;\n"
                "    return $select(device, @NAME_OF(HWPICK_TARGET), size, element_bytes, "
                "operation);\n}\n\n",
                workload_parameters(code));
}

static void write_query(const struct exporter *exporter)
{
    struct code *code = exporter->code;
    code_puts(code, "struct $query {\n");
    if (exporter->target) {
        code_puts(code, "    struct {\n");
        for (int limit = 0; limit < HWPICK_LIMIT_COUNT; limit++)
            code_printf(code, "        int64_t %s;\n", hwpick_limit_name((hwpick_limit)limit));
        code_puts(code, "    } device;\n");
    } else {
        code_puts(code, "    struct hwpick_capability device;\n");
    }
    code_puts(code, "    int64_t size, element_bytes;\n    const char *operation;\n};\n\n"
                    "@FUNCTION int64_t $saturate(uint64_t number)\n{\n"
                    "    return number > INT64_MAX ? INT64_MAX : (int64_t)number;\n}\n\n");
}

static void write_head(const struct exporter *exporter)
{
    struct code *code = exporter->code;
    const struct hwpick_policy_choice *target = exporter->target;
    code_printf(code,
                "/* The policy of the kernel '%s', version %" PRIu64 ", for %s.\n"
                " * Written by `hwpick policy`: export it again rather than edit it. */\n"
                "#ifndef @H%s\n#define @H%s\n\n",
                code_comment(code, exporter->table->name), exporter->table->version,
                target ? code_comment(code, target->product) : "any device",
                code->is_cpp ? "PP" : "", code->is_cpp ? "PP" : "");
    if (!target)
        code_puts(code, "#ifndef HWPICK_TARGETS_H /* The single-file hwpick.h holds it. */\n"
                        "#include <hwpick/targets.h> /* Needs no library. */\n#endif\n");
    if (code->is_cpp)
        code_printf(code,
                    "#include <stdint.h>\n\n"
                    "#if defined(__CUDACC__) || defined(__HIPCC__)\n"
                    "#define @FUNCTION __host__ __device__ constexpr\n"
                    "#else\n#define @FUNCTION constexpr\n#endif\n"
                    "#define @UNKNOWN INT64_MIN\n\nnamespace %s {\n\n",
                    code->prefix);
    else
        code_puts(code, "#include <stdbool.h>\n#include <stdint.h>\n\n"
                        "#define @FUNCTION static inline\n#define @UNKNOWN INT64_MIN\n\n");
}

static void write_macros(const struct exporter *exporter, const char *workload)
{
    struct code *code = exporter->code;
    const struct hwpick_policy_choice *target = exporter->target;
    if (!target || code->is_cpp || target->level == HWPICK_LEVEL_NONE)
        return;
    code_printf(code, "/* For %s. Level: %s; %s. */\n", code_comment(code, workload),
                hwpick_policy_level_name(target->level),
                target->measured ? "measured" : "unmeasured");
    for (size_t i = 0; i < target->value_count; i++) {
        const struct field *field = &exporter->fields.items[i];
        const char *constant = field_constant(code, field, target->values[i]->text);
        code_printf(code, constant[0] == '-' ? "#define @%s (%s)\n" : "#define @%s %s\n",
                    field->macro, constant);
    }
    code_puts(code, "\n");
}

hwpick_status export_table(struct code *code, const struct hwpick_policy_table *table,
                           const struct hwpick_policy_choice *target, const char *workload)
{
    struct exporter exporter = {.code = code, .table = table, .target = target};
    hwpick_status status = fields_create(code, table, &exporter.fields);
    if (status != HWPICK_OK)
        return status;
    for (size_t i = 0; i < table->step_count; i++)
        exporter.scales |= table->steps[i]->scales;

    /* The body comes first, to show which helpers must go before it. */
    write_fits(&exporter);
    if (exporter.scales)
        write_scale(&exporter);
    write_serves(&exporter);
    write_select(&exporter);
    if (!target)
        write_default_target(code);
    if (code->text.failed)
        return HWPICK_ERR_NO_MEMORY;
    const char *body = code_format(code, "%s", code->text.text);
    hwpick__buffer_release(&code->text);

    write_head(&exporter);
    fields_declare(code, &exporter.fields);
    write_macros(&exporter, workload);
    write_query(&exporter);
    term_write_helpers(code, body);
    code_puts(code, body);
    if (code->is_cpp)
        code_printf(code, "} // namespace %s\n\n", code->prefix);
    code_puts(code, "#undef @FUNCTION\n#undef @UNKNOWN\n\n#endif\n");
    return HWPICK_OK;
}
