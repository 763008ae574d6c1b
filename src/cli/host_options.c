#include "host_options.h"

#include <string.h>
#include <unistd.h>

#include "fawheel/base/units.h"
#include "fawheel/host/host.h"
#include "fawheel/project/tables.h"

static bool read_count(const char *name, int *count, fw_error *err)
{
    const char *text = fw_getenv(name);
    int64_t value = 0;
    if (text && !fw_parse_integer(text, 1, FW_MOST_THREADS, &value)) {
        fw_fail(err, FW_ERROR_USAGE, "the variable %s is \"%s\"", name, text);
        return fw_error_hint(err, "give a whole number from 1 to %d, or unset it", FW_MOST_THREADS);
    }
    *count = (int)value;
    return true;
}

static bool read_rocm_archs(fw_strings *archs, fw_error *err)
{
    const char *name = fw_getenv("GPU_ARCHS") ? "GPU_ARCHS" : "PYTORCH_ROCM_ARCH";
    if (fw_getenv(name))
        fw_strings_split(archs, fw_getenv(name), ",; ");
    FW_EACH (target, *archs) {
        FW_AUTO_FREE char *plain = fw_key_plain_word(FW_KEY_ARCHS, *target);
        if (fw_equal(plain, *target) && !strspn(plain, "0123456789"))
            continue;
        fw_fail(err, FW_ERROR_USAGE, "the variable %s holds \"%s\"", name, *target);
        return fw_error_hint(err, "give targets like 'gfx90a;gfx942', or unset it");
    }
    return true;
}

bool fw_host_fill_options(const fw_matrix *matrix, fw_plan_options *options, fw_error *err)
{
    bool rocm = false;
    bool native_cuda = false;
    FW_EACH (cell, matrix->cells) {
        rocm |= cell->values[FW_KEY_ROCM] != NULL;
        native_cuda |=
            cell->values[FW_KEY_CUDA] && fw_list_has(cell->values[FW_KEY_ARCHS], "native");
    }
    for (char **variable = environ; *variable; variable++)
        if (!fw_ends_with(*variable, "="))
            fw_strings_take(&options->variables, fw_copy_n(*variable, strcspn(*variable, "=")));
    if (native_cuda)
        fw_host_gpu_targets(false, &options->native_cuda);
    if (rocm)
        fw_host_gpu_targets(true, &options->native_rocm);
    return read_count("MAX_JOBS", &options->forced.max_jobs, err) &&
           read_count("NVCC_THREADS", &options->forced.nvcc_threads, err) &&
           (!rocm || read_rocm_archs(&options->rocm_archs, err));
}
