#include <torch/python.h>

#include <ck_tile/fmha.hpp>

static PyObject *call(PyObject *, PyObject *head_dim)
{
    const bool small = PyLong_AsLong(head_dim) == 64;
    return PyLong_FromLong(small ? fmha_fwd_<64>(false) : fmha_fwd_<128>(false));
}

static PyMethodDef methods[] = {{"call", call, METH_O, nullptr}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "flash_attn_2_cuda", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_flash_attn_2_cuda()
{
    return PyModule_Create(&definition);
}
