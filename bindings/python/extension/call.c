/* A call's values, to and from Python: an integer for a size, a float for a real, and a name for a
 * category, which may also be given by its index. */
#include "binding.h"

#include <string.h>

static inline bool read_size(PyObject *object, uint64_t *size)
{
    int overflow;
    PyObject *number = PyNumber_Index(object);
    if (!number)
        return false;
    long long value = PyLong_AsLongLongAndOverflow(number, &overflow);
    *size = overflow > 0 ? PyLong_AsUnsignedLongLong(number) : value < 0 ? 0 : (uint64_t)value;
    if (overflow > 0)
        PyErr_Clear();
    Py_DECREF(number);
    return true;
}

/* One that is not declared is out of range, which selects no variant that depends on it. */
static bool read_category(const struct hwpick_dim *dim, PyObject *object, uint64_t *index)
{
    if (!PyUnicode_Check(object)) {
        Py_ssize_t given = PyNumber_AsSsize_t(object, NULL);
        *index = given < 0 ? dim->category_count : (uint64_t)given;
        return !PyErr_Occurred();
    }
    const char *name;
    if (!PyArg_Parse(object, "s", &name))
        return false;
    for (*index = 0; *index < dim->category_count && strcmp(dim->categories[*index], name) != 0;)
        ++*index;
    return true;
}

static inline bool read_value(const struct operation *op, size_t index, PyObject *object,
                              uint64_t *value)
{
    const struct hwpick_dim *dim = op->has_only_sizes ? NULL : hwpick_op_dim(op->handle, index);
    if (!dim || dim->kind == HWPICK_DIM_SIZE)
        return read_size(object, value);
    if (dim->kind == HWPICK_DIM_CATEGORY)
        return read_category(dim, object, value);
    *value = hwpick_real(PyFloat_AsDouble(object));
    return !PyErr_Occurred();
}

static inline bool read_values(const struct operation *op, PyObject *object, bool skips_none,
                               uint64_t *values)
{
    size_t count = op->dim_count;
    if (count == 1 && !PyTuple_Check(object) && !PyList_Check(object))
        return read_value(op, 0, object, values);
    PyObject *items = PySequence_Check(object) ? PySequence_Tuple(object) : NULL;
    bool good = items && (size_t)PyTuple_GET_SIZE(items) == count;
    if (!good && !PyErr_Occurred())
        PyErr_Format(PyExc_TypeError, "the operation takes %zu size%s, not %.200R", count,
                     count == 1 ? "" : "s", object);
    for (size_t i = 0; good && i < count; i++) {
        PyObject *item = PyTuple_GET_ITEM(items, (Py_ssize_t)i);
        good = (skips_none && item == Py_None) || read_value(op, i, item, &values[i]);
    }
    Py_XDECREF(items);
    return good;
}

bool read_call(const struct operation *op, PyObject *object, uint64_t *call)
{
    return read_values(op, object, false, call);
}

bool read_bounds(const struct operation *op, PyObject *object, uint64_t *bounds)
{
    return read_values(op, object, true, bounds);
}

struct call {
    const hwpick_op *op;
    const uint64_t *values;
};

static PyObject *value_at(const void *from, size_t index)
{
    const struct call *call = from;
    const struct hwpick_dim *dim = hwpick_op_dim(call->op, index);
    uint64_t value = call->values[index];
    if (dim->kind == HWPICK_DIM_REAL)
        return PyFloat_FromDouble(hwpick_real_value(value));
    if (dim->kind == HWPICK_DIM_CATEGORY && value < dim->category_count)
        return from_text(dim->categories[value]);
    return PyLong_FromUnsignedLongLong(value);
}

PyObject *from_call(const struct operation *op, const uint64_t *call)
{
    return tuple_of(value_at, &(struct call){op->handle, call}, op->dim_count);
}
