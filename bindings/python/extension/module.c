/* hwpick._native. The package's Python files are its only callers, and _native.pyi describes it. */
#include "binding.h"

static PyMethodDef functions[] = {
    {"take_message", take_message, METH_NOARGS, NULL},
    {"inherit_fast_calls", inherit_fast_calls, METH_O, NULL},
    {0},
};

static struct PyModuleDef definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "hwpick._native",
    .m_size = -1,
    .m_methods = functions,
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    PyObject *module = convert_init() ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddType(module, &context_type) < 0 ||
                   PyModule_AddType(module, &operation_type) < 0 ||
                   PyModule_AddType(module, &function_type) < 0 ||
                   PyModule_AddStringConstant(module, "version", hwpick_version()) < 0))
        Py_CLEAR(module);
    return module;
}
