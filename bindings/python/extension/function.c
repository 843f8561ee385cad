/* The hot path: the base class of Dispatcher, which sizes a call, picks, and passes it on. */
#include "binding.h"

#include <stddef.h>

struct function {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    struct operation *operation; /* NULL: the next call gets one from self._operation(). */
};

/* Borrowed. NULL if the call lacks it. */
static inline PyObject *find_argument(const struct parameter *parameter, PyObject *const *args,
                                      size_t count, PyObject *keywords)
{
    if (parameter->position < count)
        return args[parameter->position];
    for (Py_ssize_t i = 0; keywords && parameter->keyword && i < PyTuple_GET_SIZE(keywords); i++) {
        PyObject *keyword = PyTuple_GET_ITEM(keywords, i);
        if (keyword == parameter->keyword ||
            (PyUnicode_Check(keyword) && PyUnicode_Compare(keyword, parameter->keyword) == 0))
            return args[count + (size_t)i];
    }
    return parameter->fallback;
}

/* With a `call` it may learn. Inlined, a plain pick pays nothing for that. */
static HWPICK_PRIVATE_INLINE Py_ssize_t pick(const struct operation *op, const uint64_t *sizes,
                                             size_t count, struct hwpick_call *call)
{
    if (call)
        return (Py_ssize_t)hwpick_begin(op->handle, sizes, count, NULL, call);
    return (Py_ssize_t)(count == 1   ? hwpick_pick(op->handle, sizes[0])
                        : count == 2 ? hwpick_pick2(op->handle, sizes[0], sizes[1])
                                     : hwpick_pick_n(op->handle, sizes, count));
}

/* Both of these give -1 after an exception. A call that lacks an argument goes to the reference,
 * whose own TypeError says it best. */
static HWPICK_PRIVATE_INLINE Py_ssize_t pick_by_len(const struct operation *op,
                                                    PyObject *const *args, size_t count,
                                                    PyObject *keywords, struct hwpick_call *call)
{
    PyObject *argument = find_argument(op->parameters, args, count, keywords);
    if (!argument)
        return 0;
    const PySequenceMethods *sequence = Py_TYPE(argument)->tp_as_sequence;
    Py_ssize_t length =
        (sequence && sequence->sq_length ? sequence->sq_length : PyObject_Size)(argument);
    return length < 0 ? -1 : pick(op, &(uint64_t){(uint64_t)length}, 1, call);
}

static Py_ssize_t pick_by_function(const struct operation *op, PyObject *const *args, size_t count,
                                   PyObject *keywords, struct hwpick_call *call)
{
    PyObject *arguments[sizeof op->parameters / sizeof *op->parameters];
    for (size_t i = 0; i < op->parameter_count; i++) {
        arguments[i] = find_argument(&op->parameters[i], args, count, keywords);
        if (!arguments[i])
            return 0;
    }
    uint64_t sizes[HWPICK_MAX_DIMS];
    PyObject *answer = call_within_depth(op->size, arguments, op->parameter_count, NULL);
    bool good = answer && read_call(op, answer, sizes);
    Py_XDECREF(answer);
    return good ? pick(op, sizes, op->dim_count, call) : -1;
}

static HWPICK_PRIVATE_INLINE PyObject *pick_and_call(const struct operation *op,
                                                     PyObject *const *args, size_t nargsf,
                                                     PyObject *keywords, struct hwpick_call *call)
{
    size_t count = (size_t)PyVectorcall_NARGS(nargsf);
    Py_ssize_t index = !op->dim_count ? pick(op, &(uint64_t){0}, 1, call)
                       : op->size     ? pick_by_function(op, args, count, keywords, call)
                                      : pick_by_len(op, args, count, keywords, call);
    if (index < 0)
        return NULL;
    PyObject *variant = PyTuple_GET_ITEM(op->functions, index);
    if (call && call->private_seal)
        return call_timed(op, call, variant, args, nargsf, keywords);
    return call_within_depth(variant, args, nargsf, keywords);
}

static struct operation *first_operation(PyObject *self)
{
    PyObject *made = PyObject_CallMethod(self, "_operation", NULL);
    if (made && !Py_IS_TYPE(made, &operation_type)) {
        PyErr_SetString(PyExc_TypeError, "_operation() must return an Operation");
        Py_CLEAR(made);
    }
    return (struct operation *)made;
}

static PyObject *function_call(PyObject *self, PyObject *const *args, size_t nargsf,
                               PyObject *keywords)
{
    struct operation *op = ((struct function *)self)->operation;
    if (op)
        Py_INCREF(op);
    else
        op = first_operation(self);
    if (!op)
        return NULL;
    PyObject *result = op->learns
                           ? pick_and_call(op, args, nargsf, keywords, &(struct hwpick_call){0})
                           : pick_and_call(op, args, nargsf, keywords, NULL);
    Py_DECREF(op);
    return result;
}

static PyObject *function_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    (void)args, (void)keywords;
    struct function *self = (struct function *)type->tp_alloc(type, 0);
    if (self)
        self->vectorcall = function_call;
    return (PyObject *)self;
}

static int function_traverse(PyObject *self, visitproc visit, void *arg)
{
    Py_VISIT(((struct function *)self)->operation);
    return 0;
}

static int function_clear(PyObject *self)
{
    Py_CLEAR(((struct function *)self)->operation);
    return 0;
}

static void function_dealloc(PyObject *self)
{
    PyObject_GC_UnTrack(self);
    function_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *function_bind(PyObject *self, PyObject *instance, PyObject *owner)
{
    (void)owner;
    if (instance && instance != Py_None)
        return PyMethod_New(self, instance);
    Py_INCREF(self);
    return self;
}

static PyObject *get_operation(PyObject *self, void *unused)
{
    (void)unused;
    PyObject *op = (PyObject *)((struct function *)self)->operation;
    return Py_BuildValue("O", op ? op : Py_None);
}

static int set_operation(PyObject *self, PyObject *value, void *unused)
{
    (void)unused;
    value = value == Py_None ? NULL : value;
    if (value && !Py_IS_TYPE(value, &operation_type)) {
        PyErr_SetString(PyExc_TypeError, "_current must be an Operation or None");
        return -1;
    }
    Py_XINCREF(value);
    Py_XSETREF(((struct function *)self)->operation, (struct operation *)value);
    return 0;
}

static PyGetSetDef function_attributes[] = {
    {"_current", get_operation, set_operation, NULL, NULL},
    {0},
};

#define FAST_CALL_FLAGS (Py_TPFLAGS_HAVE_VECTORCALL | Py_TPFLAGS_METHOD_DESCRIPTOR)

PyTypeObject function_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "hwpick._native.Function",
    .tp_basicsize = sizeof(struct function),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | FAST_CALL_FLAGS,
    .tp_new = function_new,
    .tp_traverse = function_traverse,
    .tp_clear = function_clear,
    .tp_dealloc = function_dealloc,
    .tp_vectorcall_offset = offsetof(struct function, vectorcall),
    .tp_call = PyVectorcall_Call,
    .tp_descr_get = function_bind,
    .tp_getset = function_attributes,
};

/* A class written in Python does not inherit these flags, in case it replaces __call__ or __get__
 * later. Without them each call would build a tuple, and each method call a bound method. Freezing
 * the class makes them safe, and lets the interpreter cache a method's look-up. */
PyObject *inherit_fast_calls(PyObject *module, PyObject *subclass)
{
    (void)module;
    if (!PyType_Check(subclass) || !PyType_IsSubtype((PyTypeObject *)subclass, &function_type))
        return PyErr_Format(PyExc_TypeError, "%R is not a subclass of Function", subclass);
    ((PyTypeObject *)subclass)->tp_flags |= FAST_CALL_FLAGS;
#ifdef Py_TPFLAGS_IMMUTABLETYPE
    ((PyTypeObject *)subclass)->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
#endif
    PyType_Modified((PyTypeObject *)subclass);
    Py_RETURN_NONE;
}
