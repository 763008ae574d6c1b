#include "fawheel/matrix/keys.h"

#include <stddef.h>

const fw_key_info fw_keys[FW_KEY_COUNT] = {
    [FW_KEY_FLASH_ATTN] = {"flash-attn-version", "flash-attn"},
    [FW_KEY_PYTHON] = {"python-version", "python"},
    [FW_KEY_TORCH] = {"torch-version", "torch"},
    [FW_KEY_CUDA] = {"cuda-version", "cuda"},
    [FW_KEY_ROCM] = {"rocm-version", "rocm"},
    [FW_KEY_ROCM_BACKEND] = {"rocm-backend", "rocm-backend"},
    [FW_KEY_ARCHS] = {"archs", "archs"},
    [FW_KEY_HEAD_DIMS] = {"head-dims", "head-dims"},
    [FW_KEY_DTYPES] = {"dtypes", "dtypes"},
    [FW_KEY_DISABLE] = {"disable", "disable"},
    [FW_KEY_SOURCE] = {"source", "source"},
    [FW_KEY_IMAGE] = {"image", "image"},
    [FW_KEY_TORCH_INDEX] = {"torch-index", "torch-index"},
    [FW_KEY_LABEL] = {"label", "label"},
    [FW_KEY_TIMEOUT] = {"timeout", "timeout"},
    [FW_KEY_PLATFORM] = {"platform", "platform"},
    [FW_KEY_RUNNER] = {"runner", "runner"},
    [FW_KEY_ENV] = {"env", "env"},
    [FW_KEY_PATCHES] = {"patches", NULL},
};
