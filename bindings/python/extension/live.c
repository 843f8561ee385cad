/* Learning from live calls: the few that are timed, and the controls. */
#include "binding.h"

/* Its work is still to come, so the time that it took to make says nothing. */
static bool is_lazy(PyObject *result)
{
    const PyAsyncMethods *methods = Py_TYPE(result)->tp_as_async;
    return PyGen_Check(result) || PyAsyncGen_CheckExact(result) || (methods && methods->am_await);
}

/* Gives the variant's result, and leaves the call open unless that is a timing. */
static PyObject *call_and_end(const struct operation *op, struct hwpick_call *call,
                              PyObject *variant, PyObject *const *args, size_t nargsf,
                              PyObject *keywords)
{
    uint64_t start_ns = 0, end_ns = 0;
    if (op->timer && !read_timer(op->timer, &start_ns))
        return NULL;
    PyObject *result = call_within_depth(variant, args, nargsf, keywords);
    if (!result || is_lazy(result))
        return result;
    if (!op->timer)
        hwpick_end(call);
    else if (read_timer(op->timer, &end_ns))
        hwpick_end_with_time(call, end_ns > start_ns ? (double)(end_ns - start_ns) : 0);
    else
        Py_CLEAR(result);
    return result;
}

PyObject *call_timed(const struct operation *op, struct hwpick_call *call, PyObject *variant,
                     PyObject *const *args, size_t nargsf, PyObject *keywords)
{
    PyObject *result = call_and_end(op, call, variant, args, nargsf, keywords);
    hwpick_abandon(call);
    return result;
}

bool start_learning(struct operation *op, PyObject *settings)
{
    if (settings == Py_None)
        return true;
    PyObject *share, *timer;
    if (!PyArg_Parse(settings, "(OO):dispatch", &share, &timer))
        return false;
    op->learns = true;
    op->timer = timer == Py_None ? NULL : timer;
    Py_XINCREF(op->timer);
    if (share == Py_None)
        return true;
    double value = PyFloat_AsDouble(share);
    return !PyErr_Occurred() && succeeded(hwpick_op_set_trial_share(op->handle, value));
}

PyObject *operation_live_totals(PyObject *self, PyObject *unused)
{
    (void)unused;
    struct hwpick_live_totals totals = {.struct_size = sizeof totals};
    if (!succeeded(hwpick_op_live_totals(((struct operation *)self)->handle, &totals)))
        return NULL;
    /* clang-format off */
    return record("LiveTotals", "{sK sK sK sd sd sd sK}",
                  "calls", (unsigned long long)totals.calls,
                  "timed_calls", (unsigned long long)totals.timed_calls,
                  "trials", (unsigned long long)totals.trials,
                  "time_ns", totals.time_ns,
                  "rules_time_ns", totals.rules_time_ns,
                  "trial_loss_ns", totals.trial_loss_ns,
                  "route_changes", (unsigned long long)totals.route_changes);
    /* clang-format on */
}

PyObject *context_set_learning(PyObject *self, PyObject *given)
{
    int learning;
    if (!PyArg_Parse(given, "i", &learning))
        return NULL;
    return none_or_raise(hwpick_set_learning(context_handle(self), (hwpick_learning)learning));
}

/* With the GIL it would hold up the very callers that it is there to spare. */
PyObject *context_learn(PyObject *self, PyObject *unused)
{
    (void)unused;
    bool yielded = sleep_yields(false);
    PyThreadState *thread = PyEval_SaveThread();
    hwpick_status status = hwpick_learn(context_handle(self));
    PyEval_RestoreThread(thread);
    sleep_yields(yielded);
    return none_or_raise(status);
}
