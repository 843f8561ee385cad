/* What the files of hwpick._native share.
 *
 * Two rules keep the GIL and the library's mutex from deadlocking, and a fork() from finding that
 * mutex held:
 * - No Python code runs under the mutex. Log messages wait in a queue until the call has returned.
 * - A call into the library keeps the GIL. A calibration gives it up only in its callbacks and
 *   pauses, where the mutex is free. learn() and the two calls that wait for other processes do so
 *   only under a lock that fork() takes. */
#ifndef HWPICK_PYTHON_BINDING_H
#define HWPICK_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <hwpick.h>

/* Closed when the last reference goes, so never while it is in use. */
struct context {
    PyObject ob_base;
    hwpick_context *handle;
    PyObject *profile_text; /* Which the library goes on reading. Or None. */
};

/* An operation with its variants' code. It never changes, so a call that holds a reference to it
 * is safe from whatever the variants and other threads do. */
struct operation {
    PyObject ob_base;
    hwpick_op *handle;
    PyObject *context;
    PyObject *functions; /* A tuple, with a callable for each variant. */
    PyObject *size;      /* Gives a call's sizes. NULL: len() does. */
    size_t dim_count;
    bool has_only_sizes;
    bool learns;
    PyObject *timer; /* Of live calls. NULL: the library's clock. */
    uint64_t code;   /* Stands for the Python code behind it. */
    /* The arguments that `size` takes. */
    struct parameter {
        size_t position;    /* SIZE_MAX: it is keyword-only. */
        PyObject *keyword;  /* NULL: it is positional-only. */
        PyObject *fallback; /* Its default, or NULL. */
    } parameters[8];
    size_t parameter_count;
};

extern PyTypeObject context_type, operation_type, function_type;

/* convert.c */

bool convert_init(void);
/* Raises the exception for a failure, and returns whether there was none. */
bool succeeded(hwpick_status status);
PyObject *none_or_raise(hwpick_status status);

/* Converters for "O&". A path becomes new bytes, or NULL for None; path_text() reads either. */
int to_u64(PyObject *object, void *out);
int to_path(PyObject *object, void *out);
const char *path_text(PyObject *path);
/* Calls a function that gives nanoseconds. */
bool read_timer(PyObject *timer, uint64_t *now_ns);

/* These return new references, and None for what is unknown. */
PyObject *from_text(const char *text);
PyObject *from_number(int64_t number);
PyObject *from_real(double value, bool known);
PyObject *from_texts(const char *const *texts, size_t count);
PyObject *tuple_of(PyObject *(*item)(const void *from, size_t index), const void *from,
                   size_t count);
/* Makes a dataclass of hwpick._results from the dictionary that `format` builds. */
PyObject *record(const char *class_name, const char *format, ...);

/* call.c */

/* Takes a sequence with a value for each dimension, or the value of the only one. A negative size
 * is 0, and a huge one the largest. */
bool read_call(const struct operation *op, PyObject *object, uint64_t *call);
/* The same for a workload's bounds, in which None is left out. */
bool read_bounds(const struct operation *op, PyObject *object, uint64_t *bounds);
PyObject *from_call(const struct operation *op, const uint64_t *call);

/* build.c */

/* Makes `code` part of the build that the library sees on this thread. Returns the one before. */
uint64_t build_use_code(uint64_t code);
/* Has a new operation look at its build now, while its code is in use. */
hwpick_status build_settle(const struct operation *op);

/* sleep.c */

/* Whether the library's waits on this thread give up the GIL, which it must then hold. Returns the
 * setting before. */
bool sleep_yields(bool on);

/* log.c */

hwpick_log_fn queue_message;
PyObject *take_message(PyObject *module, PyObject *unused);

/* machine.c */

PyObject *context_identify(PyObject *self, PyObject *args);
PyObject *context_probe(PyObject *self, PyObject *unused);
PyObject *context_fact(PyObject *self, PyObject *args);
PyObject *context_holds(PyObject *self, PyObject *args);

/* tune.c */

PyObject *context_tune(PyObject *self, PyObject *args);

/* explain.c */

PyObject *operation_explain(PyObject *self, PyObject *args);
PyObject *operation_routes(PyObject *self, PyObject *unused);

/* calibrate.c */

PyObject *operation_calibrate(PyObject *operation, PyObject *args);

/* live.c */

/* `settings` is None, or (trial share or None, timer or None). */
bool start_learning(struct operation *op, PyObject *settings);
/* Calls the variant, and ends or abandons `call`. */
PyObject *call_timed(const struct operation *op, struct hwpick_call *call, PyObject *variant,
                     PyObject *const *args, size_t nargsf, PyObject *keywords);
PyObject *operation_live_totals(PyObject *self, PyObject *unused);
PyObject *context_set_learning(PyObject *self, PyObject *given);
PyObject *context_learn(PyObject *self, PyObject *unused);

/* function.c */

PyObject *inherit_fast_calls(PyObject *module, PyObject *subclass);

static inline hwpick_context *context_handle(PyObject *context)
{
    return ((struct context *)context)->handle;
}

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

#endif
