/* Whether a cell's torch exists, and where to get it. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/matrix/version.h"
#include "fawheel/wheel/label.h"
#include "steps.h"

#define FLAT_PREFIX "flat:"
#define OTHER_BUILDS "; if you have such a build, add it with --facts"

typedef struct {
    fw_table_entry found;
    bool nightly;
    const char *local; /* What follows the "+", or "". */
    bool certain; /* The facts list this minor version's builds, so what they lack is refused. */
} torch_facts;

static torch_facts identify(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    const char *wanted = fw_cell_text(partial->cell, FW_KEY_TORCH);
    fw_table_entry minor = fw_facts_torch(partial->facts, wanted);
    const json_t *releases = minor.exact ? json_object_get(minor.entry, "releases") : NULL;
    fw_version version = fw_version_parse(wanted);
    if (version.count > 2) {
        job->torch = fw_copy(wanted);
    } else {
        const char *newest = fw_list_item(releases, json_array_size(releases) - 1);
        job->torch = newest ? fw_copy(newest) : fw_format("%s.0", wanted);
        fw_notice(partial, "torch %s is taken to mean %s", wanted, job->torch);
    }

    const char *plus = strchrnul(job->torch, '+');
    const char *dev = strstr(job->torch, ".dev");
    partial->nightly = dev && dev < plus ? dev : "";
    torch_facts torch = {.nightly = *partial->nightly, .local = plus + (*plus == '+')};
    FW_AUTO_FREE char *release = fw_copy_n(job->torch, (size_t)(plus - job->torch));
    FW_AUTO_FREE char *mark = fw_label_torch_mark(job->torch);
    torch.found = fw_facts_torch(partial->facts, release);
    torch.certain = torch.found.exact && !torch.nightly && !*mark;
    bool is_at_hand = partial->options->has_torch;
    if (*mark && !is_at_hand && !partial->cell->values[FW_KEY_IMAGE] &&
        !partial->cell->values[FW_KEY_TORCH_INDEX])
        fw_warn(partial,
                "PyTorch's index is not known to have torch %s; set image or torch-index to one "
                "that has it, or run a bundle where it is installed",
                job->torch);
    else if (*mark)
        fw_notice(partial, "torch %s is not the release, so its wheels are labelled torch%d.%d%s",
                  job->torch, version.parts[0], version.parts[1], mark);
    else if (!is_at_hand && (!torch.certain || (releases && !fw_list_has(releases, release))))
        fw_warn(partial, "torch %s is %s; planned by the rules of torch %s", job->torch,
                torch.nightly ? "a nightly" : "not in the facts", torch.found.name);
    const char *class = torch.certain ? fw_json_string(torch.found.entry, "class") : NULL;
    /* The classes hold for the few names of torch that an ABI probe covers. */
    partial->torch_class = fw_copy(class && !job->project->is_ordinary ? class : job->torch);
    partial->gpu_class = torch.certain ? fw_json_string(torch.found.entry, "gpu_class") : NULL;
    return torch;
}

/* The CUDA or ROCm that a torch names after its "+", such as "12.8" or "6.2.4"; else NULL. */
static char *named_toolkit(torch_facts torch, bool rocm)
{
    const char *word = rocm ? "rocm" : "cu";
    const char *start = fw_starts_with(torch.local, word) ? torch.local + strlen(word) : "";
    fw_version version = fw_version_parse(start);
    if (!version.count)
        return NULL;
    return rocm ? fw_copy_n(start, (size_t)(version.rest - start))
                : fw_format("%d.%d", version.parts[0] / 10, version.parts[0] % 10);
}

static bool check_named_toolkit(fw_partial_job *partial, torch_facts torch)
{
    const fw_job *job = &partial->job;
    bool rocm = fw_partial_is_rocm(partial);
    FW_AUTO_FREE char *own = named_toolkit(torch, rocm);
    FW_AUTO_FREE char *foreign = named_toolkit(torch, !rocm);
    if (!foreign && !fw_starts_with(torch.local, "cpu") &&
        !(own &&
          fw_version_compare(fw_version_parse(own), fw_version_parse(job->toolkit), rocm ? 2 : 1)))
        return true;
    return fw_refuse(partial, "torch %s is not built for %s %s; change one of them, or remove +%s",
                     job->torch, fw_partial_toolkit_name(partial), job->toolkit, torch.local);
}

static bool check_python(fw_partial_job *partial, torch_facts torch)
{
    const fw_job *job = &partial->job;
    const json_t *pythons = json_object_get(torch.found.entry, "python");
    if (fw_partial_is_windows(partial) && json_object_get(torch.found.entry, "windows_python"))
        pythons = json_object_get(torch.found.entry, "windows_python");
    if (fw_facts_python_is_new(partial->facts, job->python) && !fw_partial_follows(partial)) {
        fw_warn(partial, "Python %s is not in the facts; torch may not exist for it", job->python);
        return true;
    }
    if (!torch.certain || !pythons || fw_list_has(pythons, job->python))
        return true;
    FW_AUTO_FREE char *list = fw_list_phrase(pythons);
    return fw_refuse(partial, "torch %s exists for Python %s, not %s" OTHER_BUILDS, job->torch,
                     list, job->python);
}

static void use_pytorch_index(fw_partial_job *partial, torch_facts torch, const char *build)
{
    FW_AUTO_FREE char *digits = fw_replace(build, ".", "");
    bool rocm = fw_partial_is_rocm(partial);
    partial->job.index_kind = FW_INDEX_SIMPLE;
    partial->job.index =
        fw_format("%s/%s%s%s", fw_facts_default(partial->facts, "torch_index"),
                  torch.nightly ? "nightly/" : "", rocm ? "rocm" : "cu", rocm ? build : digits);
}

static bool is_known_major(const fw_facts *facts, const char *cuda)
{
    json_t *known = fw_facts_table(facts, "cuda");
    for (void *at = json_object_iter(known); at; at = json_object_iter_next(known, at))
        if (fw_version_parse(json_object_iter_key(at)).parts[0] == fw_version_parse(cuda).parts[0])
            return true;
    return false;
}

static bool find_cuda_build(fw_partial_job *partial, torch_facts torch)
{
    const fw_job *job = &partial->job;
    const json_t *builds = json_object_get(torch.found.entry, job->platform);
    FW_AUTO_FREE char *named = named_toolkit(torch, false);
    const char *build = named ? named : fw_nearest_build(builds, job->toolkit, INT_MAX);
    bool own_index = partial->cell->values[FW_KEY_TORCH_INDEX];
    FW_AUTO_FREE char *minor = fw_minor_version(job->toolkit);
    if (!build && builds && torch.certain &&
        (is_known_major(partial->facts, minor) || fw_partial_follows(partial))) {
        FW_AUTO_FREE char *list = fw_list_phrase(builds);
        if (!json_array_size(builds))
            return fw_refuse(partial, "torch %s has no CUDA build for %s; use a later torch",
                             job->torch, job->platform);
        return fw_refuse(partial,
                         "torch %s exists on %s for CUDA %s, not for CUDA %s or another "
                         "%d.x" OTHER_BUILDS,
                         job->torch, job->platform, list, minor, fw_version_parse(minor).parts[0]);
    }
    if (!build && !own_index)
        fw_warn(partial,
                "no build of torch %s for CUDA %s on %s is known; trying that index anyway",
                job->torch, minor, job->platform);
    else if (!own_index && !named && !fw_equal(build, minor))
        fw_notice(partial, "CUDA %s uses the build of torch %s for CUDA %s, the nearest on %s",
                  minor, job->torch, build, job->platform);
    build = build ? build : minor;
    partial->old_abi = fw_list_has(json_object_get(torch.found.entry, "old_abi"), build);
    use_pytorch_index(partial, torch, build);
    return true;
}

static bool use_amd_folder(fw_partial_job *partial, const char *toolkit)
{
    fw_job *job = &partial->job;
    const json_t *rocm = fw_facts_toolkit(partial->facts, "rocm", toolkit);
    fw_version version = fw_version_parse(toolkit);
    FW_AUTO_FREE char *minor = fw_minor_version(toolkit);
    const char *release = version.parts[2] ? toolkit : minor;
    if (version.count == 2 && fw_json_string(rocm, "amd_release"))
        release = fw_json_string(rocm, "amd_release");
    job->index_kind = FW_INDEX_FLAT;
    job->index = fw_replace(fw_facts_default(partial->facts, "amd_index"), "{rocm}", release);
    if (partial->cell->values[FW_KEY_TORCH_INDEX] || strchr(job->torch, '+') ||
        (fw_list_has(json_object_get(rocm, "amd_torch"), job->torch) &&
         fw_list_has(json_object_get(rocm, "amd_python"), job->python)))
        return true;
    if (fw_partial_follows(partial))
        return fw_refuse(partial, "torch %s is not known to exist for ROCm %s", job->torch, minor);
    fw_warn(partial,
            "PyTorch has no known torch %s for ROCm %s; trying AMD's folder, which is "
            "not known to have it for Python %s",
            job->torch, minor, job->python);
    return true;
}

/* Unlike CUDA's, ROCm's minor versions do not stand in for each other. */
static bool find_rocm_build(fw_partial_job *partial, torch_facts torch)
{
    const char *toolkit = partial->job.toolkit;
    const char *build = fw_nearest_build(json_object_get(torch.found.entry, "rocm"), toolkit, 0);
    FW_AUTO_FREE char *minor = fw_minor_version(toolkit);
    FW_AUTO_FREE char *named = named_toolkit(torch, true);
    /* Only AMD's own builds go on after the toolkit, with their commit. */
    bool by_amd = named && *fw_version_parse(torch.local + strlen("rocm")).rest;
    if (by_amd || (!named && !build && torch.certain))
        return use_amd_folder(partial, named ? named : toolkit);
    use_pytorch_index(partial, torch, named ? named : build ? build : minor);
    return true;
}

static fw_index_kind kind_of(const char *index)
{
    if (fw_equal(index, "pypi"))
        return FW_INDEX_PYPI;
    if (*index == '/')
        return FW_INDEX_FOLDER;
    bool flat = fw_starts_with(index, FLAT_PREFIX) || fw_ends_with(index, ".html") ||
                strstr(index, "://repo.radeon.com/rocm/manylinux/");
    return flat ? FW_INDEX_FLAT : FW_INDEX_SIMPLE;
}

static bool use_own_index(fw_partial_job *partial, const char *index)
{
    fw_job *job = &partial->job;
    free(FW_STEAL(job->index));
    job->index_kind = kind_of(index);
    if (job->index_kind == FW_INDEX_PYPI)
        return true;
    if (fw_starts_with(index, FLAT_PREFIX))
        index += strlen(FLAT_PREFIX);
    job->index = fw_partial_fill(partial, index);
    return job->index;
}

bool fw_choose_torch(fw_partial_job *partial)
{
    torch_facts torch = identify(partial);
    if (partial->options->has_torch)
        return use_own_index(partial, "pypi");
    if (!check_named_toolkit(partial, torch) || !check_python(partial, torch))
        return false;
    if (!(fw_partial_is_rocm(partial) ? find_rocm_build : find_cuda_build)(partial, torch))
        return false;
    const char *index = fw_cell_text(partial->cell, FW_KEY_TORCH_INDEX);
    return !index || use_own_index(partial, index);
}
