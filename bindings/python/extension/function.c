/* The hot path: the base class of Dispatcher, which sizes a call, picks, and passes it on. */
#include "binding.h"

#include <stddef.h>

struct function {
    PyObject ob_base;
    vectorcallfunc vectorcall;
    struct operation *operation; /* NULL: the next call gets one from self._operation(). */
};

/* The interpreter limits the depth of its own functions. Other callables, such as a dispatcher that
 * is its own variant, could overflow the C stack. */
static inline PyObject *call_within_depth(PyObject *callable, PyObject *const *args, size_t nargsf,
                                          PyObject *keywords)
{
    if (PyFunction_Check(callable))
        return ((PyFunctionObject *)callable)->vectorcall(callable, args, nargsf, keywords);
    if (Py_EnterRecursiveCall(" in a dispatched call"))
        return NULL;
    PyObject *result = PyObject_Vectorcall(callable, args, nargsf, keywords);
    Py_LeaveRecursiveCall();
    return result;
}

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

/* Both picks give -1 after an exception. A call that lacks an argument goes to the reference, whose
 * own TypeError says it best. */
static inline Py_ssize_t pick_by_len(const struct operation *op, PyObject *const *args,
                                     size_t count, PyObject *keywords)
{
    PyObject *argument = find_argument(op->parameters, args, count, keywords);
    if (!argument)
        return 0;
    const PySequenceMethods *sequence = Py_TYPE(argument)->tp_as_sequence;
    Py_ssize_t length =
        (sequence && sequence->sq_length ? sequence->sq_length : PyObject_Size)(argument);
    return length < 0 ? -1 : (Py_ssize_t)hwpick_pick(op->handle, (uint64_t)length);
}

static Py_ssize_t pick_by_function(const struct operation *op, PyObject *const *args, size_t count,
                                   PyObject *keywords)
{
    PyObject *arguments[sizeof op->parameters / sizeof *op->parameters];
    for (size_t i = 0; i < op->parameter_count; i++) {
        arguments[i] = find_argument(&op->parameters[i], args, count, keywords);
        if (!arguments[i])
            return 0;
    }
    uint64_t sizes[HWPICK_MAX_DIMS];
    sizes[0] = sizes[1] = 0; /* Clearing the rest would cost more than the pick. */
    PyObject *answer = call_within_depth(op->size, arguments, op->parameter_count, NULL);
    bool good = answer && read_call(op, answer, sizes);
    Py_XDECREF(answer);
    if (!good)
        return -1;
    return (Py_ssize_t)(op->dim_count < 3 ? hwpick_pick2(op->handle, sizes[0], sizes[1])
                                          : hwpick_pick_n(op->handle, sizes, op->dim_count));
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
    size_t count = (size_t)PyVectorcall_NARGS(nargsf);
    Py_ssize_t variant = !op->dim_count ? (Py_ssize_t)hwpick_pick(op->handle, 0)
                         : op->size     ? pick_by_function(op, args, count, keywords)
                                        : pick_by_len(op, args, count, keywords);
    PyObject *result = variant < 0 ? NULL
                                   : call_within_depth(PyTuple_GET_ITEM(op->functions, variant),
                                                       args, nargsf, keywords);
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
