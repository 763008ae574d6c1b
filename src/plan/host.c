#include "fawheel/plan/host.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/base/process.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/version.h"
#include "lookup.h"
#include "sysfs.h"

enum {
    QUERY_PATIENCE_SECONDS = 20 /* A wedged driver can make nvidia-smi hang for good. */
};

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
        if (fw_equal(*target, "native") ||
            (fw_starts_with(*target, "gfx") &&
             !(*target)[3 + strspn(*target + 3, "0123456789abcdef")]))
            continue;
        fw_fail(err, FW_ERROR_USAGE, "the variable %s holds \"%s\"", name, *target);
        return fw_error_hint(err, "give targets like 'gfx90a;gfx942', or unset it");
    }
    return true;
}

static bool query_nvidia_smi(fw_text *output)
{
    static const char *const words[] = {"nvidia-smi", "--query-gpu=compute_cap",
                                        "--format=csv,noheader", NULL};
    FW_AUTO_ERROR fw_error ignored = {0};
    bool succeeded = false;
    return fw_process_ask(&(fw_question){.words = words, .seconds = QUERY_PATIENCE_SECONDS}, output,
                          &succeeded, &ignored) &&
           succeeded;
}

static void find_nvidia_targets(fw_strings *targets)
{
    FW_AUTO_TEXT fw_text output = {0};
    FW_AUTO_STRINGS fw_strings lines = {0};
    if (query_nvidia_smi(&output))
        fw_strings_split(&lines, fw_text_string(&output), " \r\n");
    FW_EACH (line, lines) {
        fw_version capability = fw_version_parse(*line);
        FW_AUTO_FREE char *target = fw_format("%d%d", capability.parts[0], capability.parts[1]);
        if (capability.count == 2 && !fw_strings_contain(targets, target))
            fw_strings_add(targets, target);
    }
}

void fw_host_gpu_targets(bool amd, fw_strings *targets)
{
    if (amd)
        fw_sysfs_amd_targets("", targets);
    else
        find_nvidia_targets(targets);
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
    if (native_cuda)
        fw_host_gpu_targets(false, &options->native_cuda);
    if (rocm)
        fw_host_gpu_targets(true, &options->native_rocm);
    return read_count("MAX_JOBS", &options->forced.max_jobs, err) &&
           read_count("NVCC_THREADS", &options->forced.nvcc_threads, err) &&
           (!rocm || read_rocm_archs(&options->rocm_archs, err));
}

fw_resources fw_host_resources(void)
{
    cpu_set_t allowed;
    fw_resources machine = {
        .cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                    ? CPU_COUNT(&allowed)
                    : (int)sysconf(_SC_NPROCESSORS_ONLN),
        .memory = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
    };
    return fw_sysfs_limit("", machine);
}
