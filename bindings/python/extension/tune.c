/* The tuner's loop. Values are text here, and _tune.py maps them to Python's. */
#include "binding.h"

#include <math.h>

/* The UTF-8 of a tuple of strings or None, which the tuple owns. NULL after an exception. */
static const char **read_texts(PyObject *tuple)
{
    const char **texts = PyMem_Calloc((size_t)PyTuple_GET_SIZE(tuple) + 1, sizeof *texts);
    if (!texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < PyTuple_GET_SIZE(tuple); i++) {
        if (!PyArg_Parse(PyTuple_GET_ITEM(tuple, i), "z", &texts[i])) {
            PyMem_Free(texts);
            texts = NULL;
        }
    }
    return texts;
}

static PyObject *value_at(const void *from, size_t index)
{
    const struct hwpick_config *config = from;
    return Py_BuildValue("NL", from_text(config->values[index]), (long long)config->numbers[index]);
}

static PyObject *from_config(const struct hwpick_config *config)
{
    if (!config)
        Py_RETURN_NONE;
    return tuple_of(value_at, config, config->count);
}

static bool search(hwpick_tuner *tuner, PyObject *measure)
{
    const struct hwpick_config *config;
    while (PyErr_CheckSignals() == 0 && succeeded(hwpick_tuner_ask(tuner, &config))) {
        if (!config)
            return true;
        PyObject *answer = PyObject_CallFunction(measure, "(N)", from_config(config));
        double cost = answer ? PyFloat_AsDouble(answer) : NAN;
        Py_XDECREF(answer);
        if (PyErr_Occurred() || !succeeded(hwpick_tuner_tell(tuner, config, cost)))
            break;
    }
    return false;
}

static PyObject *run_tuner(hwpick_context *context, const struct hwpick_tuner_params *params,
                           PyObject *measure)
{
    hwpick_tuner *tuner;
    const struct hwpick_tuning *tuning;
    PyObject *result = NULL;
    if (succeeded(hwpick_tuner_create(context, &tuner, params)) && search(tuner, measure) &&
        succeeded(hwpick_tuner_result(tuner, &tuning)))
        result = Py_BuildValue("NdNNnnnKK", from_config(tuning->best), tuning->cost,
                               from_config(tuning->tied),
                               from_real(tuning->default_cost, !isnan(tuning->default_cost)),
                               (Py_ssize_t)tuning->evaluations, (Py_ssize_t)tuning->failures,
                               (Py_ssize_t)tuning->rounds, (unsigned long long)tuning->space_size,
                               (unsigned long long)tuning->no_effect);
    hwpick_tuner_destroy(tuner);
    return result;
}

/* One tuple holds rows of equal width: the names, the lists of values, the defaults, and then any
 * candidates. A row that is not given is all None. */
PyObject *context_tune(PyObject *self, PyObject *args)
{
    enum { NAMES, VALUES, DEFAULTS, CANDIDATES };
    struct hwpick_tunable tunables[HWPICK_MAX_TUNABLES];
    struct hwpick_tuner_params params = {
        .struct_size = sizeof params, .tunables = tunables, .tunable_size = sizeof *tunables};
    PyObject *measure, *table;
    uint64_t width;
    int no_finals;
    if (!PyArg_ParseTuple(args, "OO!O&zO&O&p:tune", &measure, &PyTuple_Type, &table, to_u64, &width,
                          &params.where, to_u64, &params.budget, to_u64, &params.seed, &no_finals))
        return NULL;
    size_t rows = width ? (size_t)((uint64_t)PyTuple_GET_SIZE(table) / width) : 0;
    if (width > HWPICK_MAX_TUNABLES || rows < CANDIDATES)
        return PyErr_Format(PyExc_ValueError, "give 1 to %d parameters", HWPICK_MAX_TUNABLES);
    const char **texts = read_texts(table);
    if (!texts)
        return NULL;

    params.tunable_count = (size_t)width;
    for (size_t i = 0; i < width; i++)
        tunables[i] = (struct hwpick_tunable){texts[NAMES * width + i], texts[VALUES * width + i]};
    params.defaults = texts[DEFAULTS * width] ? &texts[DEFAULTS * width] : NULL;
    params.candidate_count = rows - CANDIDATES;
    params.candidates = params.candidate_count ? &texts[CANDIDATES * width] : NULL;
    params.flags = no_finals ? HWPICK_TUNER_NO_FINALS : 0;
    PyObject *result = run_tuner(context_handle(self), &params, measure);
    PyMem_Free(texts);
    return result;
}
