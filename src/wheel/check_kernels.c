#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"
#include "fawheel/base/files.h"
#include "fawheel/matrix/targets.h"
#include "fawheel/wheel/label.h"

/* torch, and both vendors' drivers and toolkits. A second copy of one breaks at run time. */
static const char never_bundled[] =
    "?(lib)@(torch|c10|cu@(da|blas|dnn|fft|file|pti|rand|solver|sparse|tensor|inj)|nccl|npp|"
    "nv@(blas|cuda|fatbin|idia-|jitlink|jpeg|ml|rtc|shmem|toolsext|tx|vm)|"
    "amd@(hip|_comgr|_smi|ocl)|drm_amdgpu|hsa@(-|kmt)|miopen|migraphx|rccl|"
    "@(hip|roc)@(blas|fft|m|profiler|rand|rtc|solver|sparse|tensor|tracer|tx))*";

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void sort_targets(fw_strings *targets)
{
    if (targets->count)
        qsort(targets->items, targets->count, sizeof *targets->items, compare_versions);
}

/* Whether each of its kernels has code that runs on `gpu`. */
static bool all_run_on(const fw_binary *binary, const char *gpu)
{
    FW_EACH (target, binary->targets)
        if (fw_target_runs_on(*target, gpu) &&
            !fw_strings_contain(&binary->partial_targets, *target))
            return true;
    return false;
}

static void check_target(const fw_examination *exam, const char *wanted, bool uniform)
{
    if (!fw_targets_run_on(&exam->verdict->targets, wanted)) {
        FW_AUTO_FREE char *found = fw_strings_join(&exam->verdict->targets, ", ");
        fw_add_problem(exam, "it has no code for the GPU target %s; it has %s", wanted,
                       *found ? found : "none");
        return;
    }
    FW_EACH (binary, exam->contents->binaries)
        if (uniform && fw_targets_run_on(&binary->targets, wanted) && !all_run_on(binary, wanted))
            fw_add_problem(exam, "some kernels in %s have no code for the GPU target %s",
                           binary->path, wanted);
}

static void check_vendor(const fw_examination *exam, const char *label)
{
    const fw_verdict *verdict = exam->verdict;
    bool cuda = fw_starts_with(label, "cu") && isdigit((unsigned char)label[2]);
    bool amd_code = verdict->targets.count && fw_starts_with(verdict->targets.items[0], "gfx");
    if (!verdict->extensions.count)
        fw_add_problem(exam, "it has no extension, so nothing was compiled");
    else if (!verdict->targets.count && !verdict->ptx.count)
        fw_add_problem(exam, "its extension has no GPU code");
    else if (amd_code ? cuda : fw_starts_with(label, "rocm"))
        fw_add_problem(exam, "its label is %s, and its GPU code is %s's", label,
                       amd_code ? "AMD" : "NVIDIA");
    else if (fw_equal(exam->name->platform, "any") || fw_equal(exam->name->abi, "none"))
        fw_add_problem(exam, "it has an extension, and its name says that it runs anywhere");
}

/* Upstream's labels state the ABI. Otherwise it follows torch, which has only the new from 2.7. */
static void check_abi(const fw_examination *exam, const char *label, fw_cxx_abi stated)
{
    const char *torch = strstr(label, "torch");
    const char *wanted = torch && strverscmp(torch + strlen("torch"), "2.7") >= 0 ? "cxx11" : NULL;
    if (stated)
        wanted = stated == FW_ABI_CXX11 ? "cxx11" : "pre-cxx11";
    const char *found = exam->verdict->cxx_abi;
    if (wanted && found && !fw_equal(wanted, found))
        fw_add_problem(exam, "it uses the %s C++ ABI, and its label %s calls for %s", found,
                       exam->name->label, wanted);
}

static void check_bundled(const fw_examination *exam)
{
    FW_EACH (path, exam->verdict->bundled)
        if (fnmatch(never_bundled, fw_base_name(*path), FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            fw_add_problem(exam, "it bundles %s, which must come with torch or the driver", *path);
}

/* torch brings only the runtime of its own toolkit. Up to ROCm 7, HIP's number is ROCm's. */
static void check_runtime_version(const fw_examination *exam, const char *label)
{
    static const char *const runtimes[][2] = {
        {"cu", "libcudart.so."}, {"cu", "cudart64_"}, {"rocm", "libamdhip64.so."}};
    for (size_t i = 0; i < FW_COUNT(runtimes); i++) {
        const char *major =
            fw_starts_with(label, runtimes[i][0]) ? label + strlen(runtimes[i][0]) : "";
        int digits = *major == '1' ? 2 : 1;
        if (!isdigit((unsigned char)*major) || (*label == 'r' && digits == 2))
            continue;
        FW_EACH (library, exam->verdict->needed)
            if (fw_starts_with(*library, runtimes[i][1]) &&
                strncmp(*library + strlen(runtimes[i][1]), major, (size_t)digits) != 0)
                fw_add_problem(exam, "it needs %s, and its label %s calls for version %.*s of that",
                               *library, label, digits, major);
    }
}

void fw_check_kernels(const fw_examination *exam)
{
    fw_verdict *verdict = exam->verdict;
    FW_EACH (binary, exam->contents->binaries) {
        FW_EACH (target, binary->targets)
            fw_binary_note(&verdict->targets, *target);
        FW_EACH (target, binary->ptx)
            fw_binary_note(&verdict->ptx, *target);
    }
    sort_targets(&verdict->targets);
    sort_targets(&verdict->ptx);

    FW_AUTO_STRINGS fw_strings wanted = {0};
    if (exam->expected.archs)
        FW_EACH (target, *exam->expected.archs)
            fw_binary_note(&wanted, *target);
    fw_cxx_abi abi;
    FW_AUTO_FREE char *label =
        fw_label_usual_form(exam->name->label ? exam->name->label : "", &abi);
    const json_t *uniform = json_object_get(exam->expected.projects, exam->name->project);
    if (uniform) {
        check_bundled(exam);
        /* A Triton wheel compiles at run time, for whatever GPU it meets. */
        if (strstr(label, "triton") && !verdict->extensions.count)
            return;
        check_vendor(exam, label);
        check_abi(exam, label, abi);
        check_runtime_version(exam, label);
        FW_AUTO(fw_label_limits_clear) fw_label_limits promised = fw_label_read_limits(label);
        FW_EACH (target, promised.archs)
            fw_binary_note(&wanted, *target);
    }
    FW_EACH (target, wanted)
        check_target(exam, *target, json_is_true(uniform));
}
