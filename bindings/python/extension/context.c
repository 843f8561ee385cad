/* A context and its profile. */
#include "binding.h"

static const struct {
    const char *name;
    uint64_t bit;
} open_flags[] = {
    {"no_environment", HWPICK_OPEN_NO_ENVIRONMENT},
    {"no_default_profile", HWPICK_OPEN_NO_DEFAULT_PROFILE},
    {"dry_run", HWPICK_OPEN_DRY_RUN},
    {"request_amx", HWPICK_OPEN_REQUEST_AMX},
    {"software_gpu", HWPICK_OPEN_SOFTWARE_GPU},
    {"nearest_machine", HWPICK_OPEN_NEAREST_MACHINE},
    {"any_build", HWPICK_OPEN_ANY_BUILD},
};

/* From a dictionary of booleans. */
static int to_open_flags(PyObject *settings, void *out)
{
    for (size_t i = 0; i < sizeof open_flags / sizeof *open_flags; i++)
        if (PyDict_GetItemString(settings, open_flags[i].name) == Py_True)
            *(uint64_t *)out |= open_flags[i].bit;
    return 1;
}

static PyObject *context_new(PyTypeObject *type, PyObject *args, PyObject *keywords)
{
    static char *names[] = {"flags",        "app",       "disable",      "profile_text",
                            "profile_path", "lock_path", "machine_path", "catalog_path",
                            "quiet",        NULL};
    /* Every level is passed on, since `logging` can change its mind at any time. */
    struct hwpick_params params = {.struct_size = sizeof params, .log_level = HWPICK_LOG_DEBUG};
    PyObject *profile = NULL, *lock = NULL, *machine = NULL, *catalog = NULL, *text = Py_None;
    int quiet = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "O&|zzOO&O&O&O&p:Context", names,
                                     to_open_flags, &params.flags, &params.app, &params.disable,
                                     &text, to_path, &profile, to_path, &lock, to_path, &machine,
                                     to_path, &catalog, &quiet))
        return NULL;
    bool is_read = PyArg_Parse(text, "z", &params.profile_text);
    params.flags |= HWPICK_OPEN_KEEP_PROFILE_TEXT;
    params.log = quiet ? NULL : queue_message;
    params.profile_path = path_text(profile);
    params.lock_path = path_text(lock);
    params.machine_path = path_text(machine);
    params.catalog_path = path_text(catalog);

    struct context *self = is_read ? (struct context *)type->tp_alloc(type, 0) : NULL;
    if (self) {
        Py_INCREF(text);
        self->profile_text = text;
    }
    if (self && !succeeded(hwpick_open(&self->handle, &params)))
        Py_CLEAR(self);
    Py_XDECREF(profile);
    Py_XDECREF(lock);
    Py_XDECREF(machine);
    Py_XDECREF(catalog);
    return (PyObject *)self;
}

static void context_dealloc(PyObject *self)
{
    hwpick_close(context_handle(self));
    Py_DECREF(((struct context *)self)->profile_text);
    Py_TYPE(self)->tp_free(self);
}

static PyObject *context_profile_path(PyObject *self, PyObject *unused)
{
    (void)unused;
    const char *path = hwpick_profile_path(context_handle(self));
    if (!path)
        Py_RETURN_NONE;
    return PyUnicode_DecodeFSDefault(path);
}

static PyObject *context_load_profile(PyObject *self, PyObject *given)
{
    PyObject *path = NULL;
    if (!to_path(given, &path))
        return NULL;
    hwpick_status status = hwpick_profile_load(context_handle(self), path_text(path));
    Py_XDECREF(path);
    return none_or_raise(status);
}

static PyObject *context_save_profile(PyObject *self, PyObject *given)
{
    PyObject *path = NULL;
    if (!to_path(given, &path))
        return NULL;
    const char *text = path_text(path);
    bool yielded = sleep_yields(false);
    PyThreadState *thread = PyEval_SaveThread();
    hwpick_status status = hwpick_profile_save(context_handle(self), text);
    PyEval_RestoreThread(thread);
    sleep_yields(yielded);
    Py_XDECREF(path);
    return none_or_raise(status);
}

static PyObject *context_ask_drivers(PyObject *self, PyObject *args)
{
    struct hwpick_ask_params params = {.struct_size = sizeof params};
    PyObject *helper = NULL;
    if (!PyArg_ParseTuple(args, "O&O&", to_u64, &params.timeout_ns, to_path, &helper))
        return NULL;
    params.helper_path = path_text(helper);
    bool yielded = sleep_yields(false);
    PyThreadState *thread = PyEval_SaveThread();
    hwpick_status status = hwpick_gpu_ask_drivers(context_handle(self), &params);
    PyEval_RestoreThread(thread);
    sleep_yields(yielded);
    Py_XDECREF(helper);
    return none_or_raise(status);
}

static PyMethodDef context_methods[] = {
    {"profile_path", context_profile_path, METH_NOARGS, NULL},
    {"load_profile", context_load_profile, METH_O, NULL},
    {"save_profile", context_save_profile, METH_O, NULL},
    {"set_learning", context_set_learning, METH_O, NULL},
    {"learn", context_learn, METH_NOARGS, NULL},
    {"ask_drivers", context_ask_drivers, METH_VARARGS, NULL},
    {"identify", context_identify, METH_VARARGS, NULL},
    {"probe", context_probe, METH_NOARGS, NULL},
    {"fact", context_fact, METH_VARARGS, NULL},
    {"holds", context_holds, METH_VARARGS, NULL},
    {"tune", context_tune, METH_VARARGS, NULL},
    {0},
};

PyTypeObject context_type = {
    .ob_base = {PyObject_HEAD_INIT(NULL) 0},
    .tp_name = "hwpick._native.Context",
    .tp_basicsize = sizeof(struct context),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = context_new,
    .tp_dealloc = context_dealloc,
    .tp_methods = context_methods,
};
