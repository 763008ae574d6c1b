#include <torch/python.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C", nullptr, -1};

PyMODINIT_FUNC PyInit__C()
{
    return PyModule_Create(&definition);
}
