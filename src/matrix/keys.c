#include "fawheel/matrix/keys.h"

#include <string.h>

#include "fawheel/base/text.h"

const fw_key_info fw_keys[FW_KEY_COUNT] = {
    [FW_KEY_VERSION] = {"flash-attn-version", "flash-attn", "VERSION",
                        "flash-attention: 2.8.3, latest, git:REF or fa3:COMMIT"},
    [FW_KEY_PYTHON] = {"python-version", "python", "VERSION", "Python: 3.12, or 3.13t"},
    [FW_KEY_TORCH] = {"torch-version", "torch", "VERSION",
                      "torch: 2.9.1, a nightly, latest, all or '>=2.8'"},
    [FW_KEY_CUDA] = {"cuda-version", "cuda", "VERSION", "The CUDA toolkit: 12.8"},
    [FW_KEY_ROCM] = {"rocm-version", "rocm", "VERSION", "ROCm, in place of CUDA: 7.2"},
    [FW_KEY_ROCM_BACKEND] = {"rocm-backend", "rocm-backend", "LIST",
                             "ck (default), triton or both"},
    [FW_KEY_ARCHS] = {"archs", "archs", "LIST", "GPU targets: 80,90 or gfx942 or native"},
    [FW_KEY_HEAD_DIMS] = {"head-dims", "head-dims", "LIST", "Only these head dimensions: 64,128"},
    [FW_KEY_DTYPES] = {"dtypes", "dtypes", "LIST", "Only these data types: fp16, bf16"},
    [FW_KEY_DISABLE] = {"disable", "disable", "LIST", "Features to leave out: alibi,softcap"},
    [FW_KEY_SOURCE] = {"source", "source", "WHERE", "A git URL or path, an archive, or pypi"},
    [FW_KEY_PROJECT] = {"project", "project", "PROJECT",
                        "The extension: a built-in name, or a project file"},
    [FW_KEY_IMAGE] = {"image", "image", "IMAGE", "The builder image"},
    [FW_KEY_TORCH_INDEX] = {"torch-index", "torch-index", "WHERE",
                            "torch's index, a folder of wheels, or pypi"},
    [FW_KEY_LABEL] = {"label", "label", "TEXT", "The wheel's local version"},
    [FW_KEY_TIMEOUT] = {"timeout", "timeout", "TIME", "A time limit for each job: 5h30m"},
    [FW_KEY_PLATFORM] = {"platform", "platform", "NAME",
                         "linux_x86_64, linux_aarch64 or windows_x86_64"},
    [FW_KEY_PIN_TORCH] = {"pin-torch", "pin-torch", NULL,
                          "Make the wheel require its torch's minor version"},
    [FW_KEY_RUNNER] = {"runner", "runner", "LIST", "The labels of a GitHub Actions runner"},
    [FW_KEY_ENV] = {"env", "env", "NAME=VALUE", "A further build variable"},
    [FW_KEY_PATCHES] = {"patches", NULL, NULL, "Edits of the source"},
};

const char *fw_git_ref_of(const char *version)
{
    version += fw_starts_with(version, FW_COMMIT_PREFIX) ? strlen(FW_COMMIT_PREFIX) : 0;
    return fw_starts_with(version, FW_GIT_PREFIX) ? version + strlen(FW_GIT_PREFIX) : NULL;
}
