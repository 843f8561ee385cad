/* Calibration's callbacks. They time the call and sort out exceptions, and leave the rest to the
 * methods of a Workload, in _workload.py. All run on the calling thread, with the GIL. */
#include "binding.h"

#include "base/clock.h"

#include <math.h>
#include <stdio.h>

struct calibration {
    const struct operation *op;
    PyObject *workload;
    PyObject *timer;    /* None: the library's clock. */
    PyObject *progress; /* Or None. */
    PyObject *call;     /* The next call's (args, kwargs). */
    /* The exception that ends the calibration. No Python code runs once there is one. */
    PyObject *type, *value, *traceback;
    char reason[512]; /* Why the latest variant failed. */
};

/* Releases a method's answer, or keeps its exception. Returns as a callback does. */
static int settle(struct calibration *self, PyObject *answer)
{
    if (!answer && !self->type)
        PyErr_Fetch(&self->type, &self->value, &self->traceback);
    Py_XDECREF(answer);
    return self->type ? -1 : 0;
}

static int prepare(struct hwpick_trial *trial)
{
    struct calibration *self = trial->user;
    if (self->type)
        return -1;
    return settle(self, PyObject_CallMethod(self->workload, "prepare", "(N)",
                                            from_call(self->op, trial->sizes)));
}

/* An exception here is left for run() to report, since only that can cancel. */
static int reset(struct hwpick_trial *trial)
{
    struct calibration *self = trial->user;
    Py_CLEAR(self->call);
    if (!self->type)
        self->call = PyObject_CallMethod(self->workload, "next_call", "OK",
                                         trial->checking ? Py_True : Py_False,
                                         (unsigned long long)trial->input);
    if (!self->call)
        settle(self, NULL);
    return 0;
}

static bool read_clock(const struct calibration *self, uint64_t *now_ns)
{
    if (self->timer == Py_None) {
        *now_ns = hwpick__now_ns();
        return true;
    }
    return read_timer(self->timer, now_ns);
}

static int cancel(struct hwpick_trial *trial)
{
    settle(trial->user, NULL);
    trial->cancelled = true;
    return -1;
}

/* Ctrl-C, SystemExit and a lack of memory are no fault of the variant's. */
static int blame_variant(struct hwpick_trial *trial)
{
    struct calibration *self = trial->user;
    if (!PyErr_ExceptionMatches(PyExc_Exception) || PyErr_ExceptionMatches(PyExc_MemoryError))
        return cancel(trial);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback)
        PyException_SetTraceback(value, traceback);
    PyObject *reason = PyObject_CallMethod(self->workload, "failed", "IO", trial->variant, value);
    Py_DECREF(type);
    Py_DECREF(value);
    Py_XDECREF(traceback);
    const char *text = reason ? PyBytes_AsString(reason) : NULL;
    if (text)
        snprintf(self->reason, sizeof self->reason, "%s", text);
    Py_XDECREF(reason);
    trial->error = self->reason;
    return text ? -1 : cancel(trial);
}

/* A checked call's `result` is the number under which the workload keeps its answer. Its
 * output is written unless there was none, so that the library refuses a workload that gives none.
 */
static bool keep_answer(struct hwpick_trial *trial, PyObject *answer)
{
    const struct calibration *self = trial->user;
    PyObject *kept = PyObject_CallMethod(self->workload, "keep", "(O)", answer);
    int is_answer;
    bool good = kept && PyArg_ParseTuple(kept, "O&p", to_u64, &trial->result, &is_answer);
    Py_XDECREF(kept);
    if (good && is_answer)
        *(char *)trial->output = 0;
    return good;
}

/* Reports its own time, which leaves out keeping the answer, and one reading of the clock. */
static int run(struct hwpick_trial *trial)
{
    struct calibration *self = trial->user;
    PyObject *function = PyTuple_GET_ITEM(self->op->functions, (Py_ssize_t)trial->variant);
    PyObject *args, *keywords;
    uint64_t idle_ns, start_ns, end_ns;
    if (self->type ||
        !PyArg_ParseTuple(self->call, "O!O!", &PyTuple_Type, &args, &PyDict_Type, &keywords) ||
        !read_clock(self, &idle_ns) || !read_clock(self, &start_ns))
        return cancel(trial);
    PyObject *answer = PyObject_Call(function, args, keywords);
    if (!answer)
        return blame_variant(trial);
    if (!trial->checking)
        Py_CLEAR(answer); /* Freeing a large result is part of its cost. */
    bool good = read_clock(self, &end_ns) && (!answer || keep_answer(trial, answer));
    Py_XDECREF(answer);
    if (!good)
        return cancel(trial);
    trial->time_ns = fmax((double)(int64_t)((end_ns - start_ns) - (start_ns - idle_ns)), 0);
    return 0;
}

/* A comparison that was interrupted must not reject anything. */
static bool agree(const struct hwpick_trial *reference, const struct hwpick_trial *actual)
{
    struct calibration *self = actual->user;
    if (self->type)
        return true;
    PyObject *verdict =
        PyObject_CallMethod(self->workload, "agree", "KK", (unsigned long long)reference->result,
                            (unsigned long long)actual->result);
    bool agreed = verdict != Py_False;
    settle(self, verdict);
    return agreed;
}

static bool report(void *user, const struct hwpick_progress *progress)
{
    static const char *const stages[] = {[HWPICK_STAGE_WAITING] = "waiting",
                                         [HWPICK_STAGE_CHECKING] = "checking",
                                         [HWPICK_STAGE_SWEEPING] = "sweeping",
                                         [HWPICK_STAGE_REFINING] = "refining"};
    struct calibration *self = user;
    if (self->type || PyErr_CheckSignals() < 0)
        return settle(self, NULL) == 0;
    if (self->progress == Py_None)
        return true;
    /* clang-format off */
    PyObject *state = record("Progress", "{ss sK sK sN sN}",
        "stage", stages[progress->stage],
        "spent_ns", (unsigned long long)progress->spent_ns,
        "budget_ns", (unsigned long long)progress->budget_ns,
        "sizes", from_call(self->op, progress->sizes),
        "variant", from_text(hwpick_op_variant_name(self->op->handle, progress->variant)));
    /* clang-format on */
    return settle(self, PyObject_CallFunction(self->progress, "(N)", state)) == 0;
}

/* The library may call such an operation's workload from a thread of its own. */
static bool is_not_by_core(const struct operation *op)
{
    const struct hwpick_routes *routes;
    if (!succeeded(hwpick_routes_create(op->handle, &routes)))
        return false;
    bool by_core = routes->routes[0]->core != HWPICK_CORE_AUTO;
    hwpick_routes_destroy(routes);
    if (by_core)
        PyErr_SetString(PyExc_NotImplementedError,
                        "Python cannot calibrate an operation whose rules name core.in_order");
    return !by_core;
}

/* From a tuple, which may be empty. Release *calls with PyMem_Free(). */
static bool read_listed(const struct operation *op, PyObject *listed, uint64_t **calls)
{
    size_t count = (size_t)PyTuple_GET_SIZE(listed);
    *calls = count ? PyMem_Calloc(count, op->dim_count * sizeof **calls) : NULL;
    bool good = succeeded(*calls || !count ? HWPICK_OK : HWPICK_ERR_NO_MEMORY);
    for (size_t i = 0; good && i < count; i++)
        good = read_call(op, PyTuple_GET_ITEM(listed, (Py_ssize_t)i), *calls + i * op->dim_count);
    return good;
}

PyObject *operation_calibrate(PyObject *operation, PyObject *args)
{
    struct calibration self = {.op = (struct operation *)operation};
    struct hwpick_workload workload = {.struct_size = sizeof workload,
                                       .user = &self,
                                       .output_bytes = 1,
                                       .run = run,
                                       .prepare = prepare,
                                       .reset = reset,
                                       .agree = agree};
    struct hwpick_calibrate_params params = {
        .struct_size = sizeof params, .progress = report, .progress_user = &self};
    PyObject *min, *max, *multiple, *listed;
    uint64_t *calls = NULL;
    int if_needed, recheck, no_check;
    if (!PyArg_ParseTuple(args, "OOOOO!zOO&O&p(pp)O:calibrate", &self.workload, &min, &max,
                          &multiple, &PyTuple_Type, &listed, &workload.where, &self.timer, to_u64,
                          &params.budget_ns, to_u64, &params.wait_ns, &if_needed, &recheck,
                          &no_check, &self.progress) ||
        !read_bounds(self.op, min, workload.min) || !read_bounds(self.op, max, workload.max) ||
        !read_bounds(self.op, multiple, workload.multiple) || !is_not_by_core(self.op) ||
        !read_listed(self.op, listed, &calls)) {
        PyMem_Free(calls);
        return NULL;
    }
    workload.calls = calls;
    workload.call_count = (size_t)PyTuple_GET_SIZE(listed);
    params.flags =
        (recheck ? HWPICK_CALIBRATE_RECHECK : 0U) | (no_check ? HWPICK_CALIBRATE_NO_CHECK : 0U);

    uint64_t outer = build_use_code(self.op->code);
    bool yielded = sleep_yields(true);
    hwpick_status status =
        if_needed ? hwpick_calibrate_if_needed(self.op->handle, &workload, params.budget_ns)
                  : hwpick_calibrate(self.op->handle, &workload, &params);
    sleep_yields(yielded);
    build_use_code(outer);
    PyMem_Free(calls);
    if (self.type)
        PyErr_Restore(self.type, self.value, self.traceback);
    PyObject *result = self.type ? NULL : none_or_raise(status);
    Py_XDECREF(self.call);
    return result;
}
