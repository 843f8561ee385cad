/* Between the library's values and Python's. */
#include "binding.h"

#include <stdarg.h>
#include <string.h>

static PyObject *errors_module, *results_module;

bool convert_init(void)
{
    errors_module = PyImport_ImportModule("hwpick._errors");
    results_module = errors_module ? PyImport_ImportModule("hwpick._results") : NULL;
    return results_module != NULL;
}

bool succeeded(hwpick_status status)
{
    if (status == HWPICK_OK)
        return true;
    PyObject *error = status == HWPICK_ERR_NO_MEMORY
                          ? PyErr_NoMemory()
                          : PyObject_CallMethod(errors_module, "error_for", "iN", (int)status,
                                                from_text(hwpick_last_error()));
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return false;
}

PyObject *none_or_raise(hwpick_status status)
{
    if (!succeeded(status))
        return NULL;
    Py_RETURN_NONE;
}

int to_u64(PyObject *object, void *out)
{
    PyObject *number = PyNumber_Index(object);
    if (!number)
        return 0;
    *(uint64_t *)out = PyLong_AsUnsignedLongLong(number);
    if (PyErr_Occurred()) {
        PyErr_Clear();
        PyErr_Format(PyExc_ValueError, "%R is not between 0 and 2**64 - 1", number);
    }
    Py_DECREF(number);
    return !PyErr_Occurred();
}

bool read_timer(PyObject *timer, uint64_t *now_ns)
{
    PyObject *reading = PyObject_CallNoArgs(timer);
    bool good = reading && to_u64(reading, now_ns);
    Py_XDECREF(reading);
    return good;
}

int to_path(PyObject *object, void *out)
{
    return object == Py_None ? 1 : PyUnicode_FSConverter(object, out);
}

const char *path_text(PyObject *path)
{
    return path ? PyBytes_AS_STRING(path) : NULL;
}

PyObject *from_text(const char *text)
{
    if (!text)
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

PyObject *from_number(int64_t number)
{
    if (number == HWPICK_UNKNOWN)
        Py_RETURN_NONE;
    return PyLong_FromLongLong(number);
}

PyObject *from_real(double value, bool known)
{
    if (!known)
        Py_RETURN_NONE;
    return PyFloat_FromDouble(value);
}

static PyObject *text_at(const void *texts, size_t index)
{
    return from_text(((const char *const *)texts)[index]);
}

PyObject *from_texts(const char *const *texts, size_t count)
{
    return tuple_of(text_at, texts, count);
}

PyObject *tuple_of(PyObject *(*item)(const void *from, size_t index), const void *from,
                   size_t count)
{
    /* An item may run Python code, which must not come across a tuple with holes. */
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) {
        PyObject *value = item(from, i);
        if (!value || PyList_Append(list, value) < 0)
            Py_CLEAR(list);
        Py_XDECREF(value);
    }
    PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
    Py_XDECREF(list);
    return tuple;
}

PyObject *record(const char *class_name, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    PyObject *fields = Py_VaBuildValue(format, values);
    va_end(values);
    /* An exception is pending if another field of the enclosing record has failed. */
    PyObject *type =
        fields && !PyErr_Occurred() ? PyObject_GetAttrString(results_module, class_name) : NULL;
    PyObject *result = type ? PyObject_VectorcallDict(type, NULL, 0, fields) : NULL;
    Py_XDECREF(type);
    Py_XDECREF(fields);
    return result;
}
