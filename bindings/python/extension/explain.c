/* Explanations and routes, in the shape of the command line's JSON. */
#include "binding.h"

#include <math.h>

static PyObject *from_core(hwpick_core_order core)
{
    return from_text(core == HWPICK_CORE_AUTO ? NULL : hwpick_core_order_name(core));
}

static PyObject *from_limit(uint64_t size, uint64_t none)
{
    return size == none ? from_text(NULL) : PyLong_FromUnsignedLongLong(size);
}

struct corner {
    const struct hwpick_dim *const *dims;
    const uint64_t *bounds;
};

/* A category's is its index. */
static PyObject *bound_at(const void *from, size_t index)
{
    const struct corner *corner = from;
    double real = hwpick_real_value(corner->bounds[index]);
    return corner->dims[index]->kind == HWPICK_DIM_REAL
               ? from_real(real, isfinite(real))
               : from_limit(corner->bounds[index], UINT64_MAX);
}

static PyObject *from_corner(const struct hwpick_routes *routes, const uint64_t *bounds)
{
    return tuple_of(bound_at, &(struct corner){routes->dim_details, bounds}, routes->dim_count);
}

static PyObject *from_dim_bits(const hwpick_op *op, uint64_t bits)
{
    const char *names[HWPICK_MAX_DIMS];
    size_t count = 0;
    for (size_t dim = 0; dim < HWPICK_MAX_DIMS; dim++)
        if (bits >> dim & 1)
            names[count++] = hwpick_op_dim(op, dim)->name;
    return from_texts(names, count);
}

/* clang-format off */
static PyObject *candidate_at(const void *candidates, size_t index)
{
    const struct hwpick_candidate *candidate =
        ((const struct hwpick_candidate *const *)candidates)[index];
    return record("Candidate", "{sN sN sN sN sN sN sN sN sN sN sN}",
                  "name", from_text(candidate->name),
                  "reason", from_text(candidate->reason),
                  "time_ns", from_real(candidate->time_ns, candidate->time_ns >= 0),
                  "setup_ns", from_real(candidate->setup_ns, candidate->setup_ns >= 0),
                  "eligible", PyBool_FromLong(candidate->eligible),
                  "rejected", PyBool_FromLong(candidate->rejected),
                  "valid", PyBool_FromLong(candidate->valid),
                  "allowed", PyBool_FromLong(candidate->allowed),
                  "set_aside", PyBool_FromLong(candidate->set_aside),
                  "checked", PyBool_FromLong(candidate->checked),
                  "held_back", PyBool_FromLong(candidate->held_back));
}

static PyObject *from_offload(const struct hwpick_explanation *why)
{
    if (why->offload == HWPICK_OFFLOAD_NONE)
        Py_RETURN_NONE;
    return record("Offload", "{ss sN sN}",
                  "reason", hwpick_offload_reason_name(why->offload),
                  "text", from_text(why->offload_text),
                  "from_", from_limit(why->offload_from, 0));
}

static PyObject *from_explanation(const struct operation *op, const uint64_t *sizes,
                                  const struct hwpick_explanation *why)
{
    return record("Explanation", "{sN sN ss sN sN sN sN sN sN sN sN sN sN sN sN sN sN sN sN sK}",
                  "sizes", from_call(op, sizes),
                  "variant", from_text(hwpick_op_variant_name(op->handle, why->variant)),
                  "source", hwpick_source_name(why->source),
                  "evidence", from_text(why->evidence),
                  "runner_up", from_text(hwpick_op_variant_name(op->handle, why->runner_up)),
                  "margin", from_real(why->margin, why->margin > 0),
                  "tie", PyBool_FromLong(why->tie),
                  "partial", PyBool_FromLong(why->partial),
                  "extrapolated", PyBool_FromLong(why->extrapolated),
                  "disturbed", PyBool_FromLong(why->disturbed),
                  "borrowed_from", from_text(why->borrowed_from),
                  "core", from_core(why->core),
                  "offload", from_offload(why),
                  "candidates", tuple_of(candidate_at, why->candidates, why->candidate_count),
                  "notes", from_texts(why->notes, why->note_count),
                  "unmatched", from_texts(why->unmatched, why->unmatched_count),
                  "text", from_text(why->text),
                  "checks", from_text(why->checks),
                  "deciding_dims", from_dim_bits(op->handle, why->deciding_dims),
                  "live_calls", (unsigned long long)why->live_calls);
}

struct route_list {
    const hwpick_op *op;
    const struct hwpick_routes *routes;
};

static PyObject *route_at(const void *from, size_t index)
{
    const struct route_list *list = from;
    const struct hwpick_route *route = list->routes->routes[index];
    return record("Route", "{sN sN sN ss sN sN sN sN sN sN}",
                  "min", from_corner(list->routes, route->min),
                  "max", from_corner(list->routes, route->max),
                  "variant", from_text(hwpick_op_variant_name(list->op, route->variant)),
                  "source", hwpick_source_name(route->source),
                  "runner_up", from_text(hwpick_op_variant_name(list->op, route->runner_up)),
                  "margin", from_real(route->margin, route->margin > 0),
                  "tie", PyBool_FromLong(route->tie),
                  "core", from_core(route->core),
                  "condition", from_text(route->condition),
                  "live", PyBool_FromLong(route->live));
}

static PyObject *from_routes(const struct route_list *list)
{
    return record("Routes", "{sN sN sN sN}",
                  "dims", from_texts(list->routes->dims, list->routes->dim_count),
                  "routes", tuple_of(route_at, list, list->routes->route_count),
                  "text", from_text(list->routes->text),
                  "deciding_dims", from_dim_bits(list->op, list->routes->deciding_dims));
}
/* clang-format on */

PyObject *operation_explain(PyObject *self, PyObject *args)
{
    const struct operation *op = (struct operation *)self;
    uint64_t sizes[HWPICK_MAX_DIMS] = {0};
    const struct hwpick_explanation *explanation;
    PyObject *given;
    const char *flags;
    Py_ssize_t flag_count;
    if (!PyArg_ParseTuple(args, "Oz#:explain", &given, &flags, &flag_count) ||
        !read_call(op, given, sizes))
        return NULL;
    bool allowed[HWPICK_MAX_VARIANTS];
    for (Py_ssize_t i = 0; i < HWPICK_MAX_VARIANTS; i++)
        allowed[i] = !flags || (i < flag_count && flags[i]);
    if (!succeeded(hwpick_explain_among(op->handle, &explanation, sizes, op->dim_count,
                                        flags ? allowed : NULL)))
        return NULL;
    PyObject *result = from_explanation(op, sizes, explanation);
    hwpick_explanation_destroy(explanation);
    return result;
}

PyObject *operation_routes(PyObject *self, PyObject *unused)
{
    (void)unused;
    hwpick_op *op = ((struct operation *)self)->handle;
    struct route_list list = {.op = op};
    if (!succeeded(hwpick_routes_create(op, &list.routes)))
        return NULL;
    PyObject *result = from_routes(&list);
    hwpick_routes_destroy(list.routes);
    return result;
}
