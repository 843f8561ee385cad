/* An operation: its declaration, its lifetime and the controls on its routes. */
#include "binding.h"

#include <stddef.h>

/* From a tuple of (name, needs, when, version, valid). The strings are the tuple's. */
static bool read_variants(PyObject *rows, struct hwpick_variant *variants)
{
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(rows); i++)
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(rows, i), "szzO&z:variant", &variants[i].name,
                              &variants[i].needs, &variants[i].when, to_u64, &variants[i].version,
                              &variants[i].valid))
            return false;
    return true;
}

static bool declare(struct operation *self, PyObject *declaration, PyObject *rows)
{
    struct hwpick_op_params params = {.struct_size = sizeof params,
                                      .variant_count = (size_t)PyTuple_GET_SIZE(rows),
                                      .variant_size = sizeof(struct hwpick_variant)};
    int on_gpu;
    if (!PyArg_ParseTuple(declaration, "szO&zzO&O&p:dispatch", &params.name, &params.dims, to_u64,
                          &params.version, &params.configuration, &params.override_variable, to_u64,
                          &params.expected_calls, to_u64, &params.idle_ns, &on_gpu))
        return false;
    params.flags = on_gpu ? HWPICK_OP_ON_GPU : 0;
    struct hwpick_variant *variants = PyMem_Calloc(params.variant_count, sizeof *variants);
    params.variants = variants;
    uint64_t outer = build_use_code(self->code);
    bool made =
        succeeded(variants ? HWPICK_OK : HWPICK_ERR_NO_MEMORY) && read_variants(rows, variants) &&
        succeeded(hwpick_op_create(context_handle(self->context), &self->handle, &params)) &&
        succeeded(build_settle(self));
    build_use_code(outer);
    PyMem_Free(variants);
    return made;
}

static bool read_kinds(struct operation *self)
{
    size_t count = 0;
    self->has_only_sizes = true;
    for (const struct hwpick_dim *dim; (dim = hwpick_op_dim(self->handle, count)); count++)
        self->has_only_sizes &= dim->kind == HWPICK_DIM_SIZE;
    if (count != self->dim_count)
        PyErr_Format(PyExc_ValueError, "%zu dimensions are declared, not %zu", count,
                     self->dim_count);
    else if (!self->size && !self->has_only_sizes)
        PyErr_SetString(PyExc_TypeError, "len gives no category or real: give a size function");
    return !PyErr_Occurred();
}

/* From a tuple of (position or -1, keyword or None), each with its default if it has one. */
static bool read_parameters(struct operation *self, PyObject *rows)
{
    if ((size_t)PyTuple_GET_SIZE(rows) > Py_ARRAY_LENGTH(self->parameters)) {
        PyErr_Format(PyExc_TypeError, "a size function takes at most %zu arguments",
                     Py_ARRAY_LENGTH(self->parameters));
        return false;
    }
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(rows); i++) {
        Py_ssize_t position;
        PyObject *keyword, *fallback = NULL;
        if (!PyArg_ParseTuple(PyTuple_GET_ITEM(rows, i), "nO|O", &position, &keyword, &fallback))
            return false;
        keyword = PyUnicode_Check(keyword) ? keyword : NULL;
        Py_XINCREF(keyword);
        Py_XINCREF(fallback);
        self->parameters[self->parameter_count++] =
            (struct parameter){(size_t)position, keyword, fallback};
    }
    return true;
}

static PyObject *operation_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)keywords;
    PyObject *context, *declaration, *variants, *functions, *size, *parameters, *learning;
    Py_ssize_t dim_count;
    uint64_t code;
    if (!PyArg_ParseTuple(args, "O!O!O!O!OO!nO&O:Operation", &context_type, &context, &PyTuple_Type,
                          &declaration, &PyTuple_Type, &variants, &PyTuple_Type, &functions, &size,
                          &PyTuple_Type, &parameters, &dim_count, to_u64, &code, &learning))
        return NULL;
    if (PyTuple_GET_SIZE(functions) != PyTuple_GET_SIZE(variants))
        return PyErr_Format(PyExc_ValueError, "each variant needs one function");
    if (dim_count < 0 || dim_count > HWPICK_MAX_DIMS)
        return PyErr_Format(PyExc_ValueError, "more than %d dimensions", HWPICK_MAX_DIMS);
    if (size == Py_None && dim_count && (dim_count > 1 || PyTuple_GET_SIZE(parameters) != 1))
        return PyErr_Format(PyExc_TypeError, "len gives one size, of one argument");

    struct operation *self = (struct operation *)type->tp_alloc(type, 0);
    if (!self)
        return NULL;
    self->context = context;
    self->functions = functions;
    self->size = size == Py_None ? NULL : size;
    self->dim_count = (size_t)dim_count;
    self->code = code;
    Py_INCREF(self->context);
    Py_INCREF(self->functions);
    Py_XINCREF(self->size);
    if (!read_parameters(self, parameters) || !declare(self, declaration, variants) ||
        !read_kinds(self) || !start_learning(self, learning))
        Py_CLEAR(self);
    return (PyObject *)self;
}

/* As with a tuple there is no tp_clear: any cycle also runs through something mutable. */
static int operation_traverse(PyObject *object, visitproc visit, void *arg)
{
    struct operation *self = (struct operation *)object;
    Py_VISIT(self->functions);
    Py_VISIT(self->size);
    Py_VISIT(self->timer);
    for (size_t i = 0; i < self->parameter_count; i++)
        Py_VISIT(self->parameters[i].fallback);
    return 0;
}

static void operation_dealloc(PyObject *object)
{
    struct operation *self = (struct operation *)object;
    PyObject_GC_UnTrack(object);
    if (self->handle)
        hwpick_op_destroy(self->handle);
    Py_DECREF(self->context);
    Py_DECREF(self->functions);
    Py_XDECREF(self->size);
    Py_XDECREF(self->timer);
    for (size_t i = 0; i < self->parameter_count; i++) {
        Py_XDECREF(self->parameters[i].keyword);
        Py_XDECREF(self->parameters[i].fallback);
    }
    Py_TYPE(object)->tp_free(object);
}

static hwpick_op *op_handle(PyObject *self)
{
    return ((struct operation *)self)->handle;
}

/* None is no variant. */
static bool read_index(PyObject *given, unsigned *variant)
{
    *variant = HWPICK_NO_VARIANT;
    return given == Py_None || PyArg_Parse(given, "I", variant);
}

static PyObject *operation_force(PyObject *self, PyObject *index)
{
    unsigned i;
    return read_index(index, &i) ? none_or_raise(hwpick_op_force(op_handle(self), i)) : NULL;
}

static PyObject *operation_disable(PyObject *self, PyObject *index)
{
    unsigned i;
    return read_index(index, &i) ? none_or_raise(hwpick_op_disable(op_handle(self), i)) : NULL;
}

static PyObject *operation_enable(PyObject *self, PyObject *index)
{
    unsigned i;
    return read_index(index, &i) ? none_or_raise(hwpick_op_enable(op_handle(self), i)) : NULL;
}

static PyObject *operation_eligible(PyObject *self, PyObject *index)
{
    unsigned i;
    return read_index(index, &i) ? PyBool_FromLong(hwpick_op_eligible(op_handle(self), i)) : NULL;
}

static PyMethodDef operation_methods[] = {
    {"force", operation_force, METH_O, NULL},
    {"disable", operation_disable, METH_O, NULL},
    {"enable", operation_enable, METH_O, NULL},
    {"eligible", operation_eligible, METH_O, NULL},
    {"explain", operation_explain, METH_VARARGS, NULL},
    {"routes", operation_routes, METH_NOARGS, NULL},
    {"live_totals", operation_live_totals, METH_NOARGS, NULL},
    {"calibrate", operation_calibrate, METH_VARARGS, NULL},
    {0},
};

PyTypeObject operation_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "hwpick._native.Operation",
    .tp_basicsize = sizeof(struct operation),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = operation_new,
    .tp_traverse = operation_traverse,
    .tp_dealloc = operation_dealloc,
    .tp_methods = operation_methods,
};
