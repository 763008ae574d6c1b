#include <torch/python.h>

#include <stdexcept>

#include "flash.h"

static int dispatch(int head_dim, bool backward, bool alibi)
{
    Params params{};
#ifdef FLASHATTENTION_DISABLE_ALIBI
    if (alibi)
        throw std::runtime_error("this build does not support alibi");
#else
    (void)alibi;
#endif
    if (backward)
        return run_mha_bwd_<cutlass::bfloat16_t, 128>(params);
    return head_dim == 64 ? run_mha_fwd_<cutlass::half_t, 64>(params)
                          : run_mha_fwd_<cutlass::bfloat16_t, 128>(params);
}

static PyObject *call(PyObject *, PyObject *arguments)
{
    int head_dim = 0, backward = 0, alibi = 0;
    if (!PyArg_ParseTuple(arguments, "i|pp", &head_dim, &backward, &alibi))
        return nullptr;
    try {
        return PyLong_FromLong(dispatch(head_dim, backward, alibi));
    } catch (const std::exception &error) {
        PyErr_SetString(PyExc_RuntimeError, error.what());
        return nullptr;
    }
}

static PyMethodDef methods[] = {{"call", call, METH_VARARGS, nullptr}, {}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "flash_attn_2_cuda", nullptr, -1, methods};

PyMODINIT_FUNC PyInit_flash_attn_2_cuda()
{
    return PyModule_Create(&definition);
}
