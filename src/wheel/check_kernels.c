#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"
#include "fawheel/base/files.h"

/* A second copy of these beside torch's own breaks at run time. */
static const char *const never_bundled[] = {"torch", "c10", "cudart", "amdhip64", "hsa-runtime"};

static int compare_versions(const void *a, const void *b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

static void sort_targets(fw_strings *targets)
{
    if (targets->count)
        qsort(targets->items, targets->count, sizeof *targets->items, compare_versions);
}

/* "90a" is code for the GPU 90, which is what "90" asks for. */
static bool holds(const fw_strings *targets, const char *wanted)
{
    FW_AUTO_FREE char *specific = fw_format("%sa", wanted);
    FW_AUTO_FREE char *family = fw_format("%sf", wanted);
    return fw_strings_contain(targets, wanted) || fw_strings_contain(targets, specific) ||
           fw_strings_contain(targets, family);
}

static void check_target(const fw_examination *exam, const char *wanted, bool uniform)
{
    if (!holds(&exam->verdict->targets, wanted)) {
        FW_AUTO_FREE char *found = fw_strings_join(&exam->verdict->targets, ", ");
        fw_add_problem(exam, "it has no code for the GPU target %s; it has %s", wanted,
                       *found ? found : "none");
        return;
    }
    FW_EACH (binary, exam->contents->binaries)
        if (uniform && holds(&binary->partial_targets, wanted))
            fw_add_problem(exam, "some kernels in %s have no code for the GPU target %s",
                           binary->path, wanted);
}

/* Adds the targets that label segments such as "sm90" and "gfx942" promise. */
static void add_promised_targets(const char *label, fw_strings *wanted)
{
    FW_AUTO_STRINGS fw_strings segments = {0};
    fw_strings_split(&segments, label, ".");
    FW_EACH (segment, segments) {
        if (fw_starts_with(*segment, "sm") && isdigit((unsigned char)(*segment)[2]))
            fw_binary_note(wanted, *segment + 2);
        else if (fw_starts_with(*segment, "gfx"))
            fw_binary_note(wanted, *segment);
    }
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
static void check_abi(const fw_examination *exam, const char *label)
{
    const char *torch = strstr(label, "torch");
    const char *wanted = torch && strverscmp(torch + strlen("torch"), "2.7") >= 0 ? "cxx11" : NULL;
    if (strstr(label, "cxx11abi"))
        wanted = strstr(label, "cxx11abitrue") ? "cxx11" : "pre-cxx11";
    const char *found = exam->verdict->cxx_abi;
    if (wanted && found && !fw_equal(wanted, found))
        fw_add_problem(exam, "it uses the %s C++ ABI, and its label %s calls for %s", found, label,
                       wanted);
}

static void check_bundled(const fw_examination *exam)
{
    FW_EACH (path, exam->verdict->bundled) {
        const char *file = fw_base_name(*path);
        file += fw_starts_with(file, "lib") ? strlen("lib") : 0;
        for (size_t i = 0; i < FW_COUNT(never_bundled); i++)
            if (fw_starts_with(file, never_bundled[i]))
                fw_add_problem(exam, "it bundles %s, which must come with torch", *path);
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
    const char *label = exam->name->label ? exam->name->label : "";
    const json_t *uniform = json_object_get(exam->expected.projects, exam->name->project);
    if (uniform) {
        check_bundled(exam);
        /* A Triton wheel compiles at run time, for whatever GPU it meets. */
        if (strstr(label, "triton") && !verdict->extensions.count)
            return;
        check_vendor(exam, label);
        check_abi(exam, label);
        add_promised_targets(label, &wanted);
    }
    FW_EACH (target, wanted)
        check_target(exam, *target, json_is_true(uniform));
}
