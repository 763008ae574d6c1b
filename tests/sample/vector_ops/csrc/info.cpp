#include <torch/python.h>

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "vector_ops_info", nullptr, -1};

PyMODINIT_FUNC PyInit_vector_ops_info()
{
    return PyModule_Create(&definition);
}
