/* Which jobs are expected to share kernels. The cache decides by content, so a
 * wrong guess costs time and never a wrong wheel. */
#include "fawheel/plan/kernel_group.h"

#include <inttypes.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/http/url.h"
#include "fawheel/matrix/version.h"
#include "fingerprint.h"
#include "steps.h"

/* The items of a job's group_basis. */
enum {
    SOURCE_CLASS,
    TORCH_CLASS,
    OLD_ABI
};

/* CK is a submodule that moves from tag to tag, so only CUDA's kernels have classes. */
static const char *source_class(const fw_partial_job *partial)
{
    const char *class = fw_json_string(partial->tag.entry, "class");
    if (class && partial->tag.exact && !fw_partial_is_rocm(partial))
        return class;
    return partial->job.is_of_commit ? partial->job.ref : partial->job.version;
}

static bool is_remote(const char *source)
{
    return source[strcspn(source, ":/")] == ':' && !fw_starts_with(source, "file:");
}

/* A remote source without what varies between its spellings: a token, a final slash and ".git".
 * An SSH user stays. */
static char *bare_address(const char *source)
{
    char *address =
        fw_starts_with(source, "http") ? fw_url_without_credentials(source) : fw_copy(source);
    size_t length = strcspn(address, "?#");
    while (length && address[length - 1] == '/')
        length--;
    address[length] = '\0';
    if (fw_ends_with(address, ".git"))
        address[length - strlen(".git")] = '\0';
    return address;
}

static char *usual_spelling(const char *source)
{
    if (!is_remote(source))
        return fw_copy(source[0] == '/' ? fw_base_name(source) : source);
    FW_AUTO_FREE char *bare = bare_address(source);
    return fw_format("%s.git", bare);
}

/* Leaving out kernel files changes none of the others, so those lists do not count.
 * Stored packs are found by this, so it must not vary with the checkout's path or the release.
 * `head_dims` is a value for that variable, or NULL. */
static uint32_t fingerprint(const fw_job *job, const char *source, const char *head_dims)
{
    FW_AUTO_FREE char *toolkit = fw_minor_version(job->toolkit);
    const char *texts[] = {source,
                           json_string_value(json_array_get(job->group_basis, SOURCE_CLASS)),
                           toolkit,
                           job->directory,
                           job->image,
                           json_string_value(json_array_get(job->group_basis, TORCH_CLASS)),
                           json_is_true(json_array_get(job->group_basis, OLD_ABI)) ? "old" : "new"};
    uint64_t print = 0;
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        print = fw_fingerprint_text(print, texts[i]);
    print = fw_fingerprint_strings(print, &job->archs);
    print = fw_fingerprint_strings(print, &job->defines);
    print = fw_fingerprint_json(print, job->patches);

    FW_AUTO_JSON json_t *flags = json_copy(job->env);
    json_object_del(flags, "MAX_JOBS");
    json_object_del(flags, "NVCC_THREADS");
    if (head_dims)
        json_object_set_new(flags, job->project->variables.head_dims, json_string(head_dims));
    return (uint32_t)fw_fingerprint_json(print, flags);
}

/* Stored packs are found by this too. */
static uint64_t step_fingerprint(const fw_partial_job *partial, const char *source)
{
    const fw_job *job = &partial->job;
    const char *texts[] = {source, source_class(partial), job->directory, job->image};
    uint64_t print = 0;
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        print = fw_fingerprint_text(print, texts[i]);
    return fw_fingerprint_strings(print, &job->defines);
}

bool fw_choose_group(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    if (job->backend == FW_BACKEND_TRITON) {
        job->kernel_group = fw_copy("triton");
        return true;
    }
    bool names_torch = (job->project->is_ordinary || !fw_partial_is_rocm(partial)) &&
                       !fw_json_flag(partial->rules, "torch_free");
    job->group_basis = json_pack("[ss?b]", source_class(partial),
                                 names_torch ? partial->torch_class : NULL, partial->old_abi);
    FW_AUTO_FREE char *source = usual_spelling(job->source);
    FW_AUTO_FREE char *toolkit = fw_minor_version(job->toolkit);
    FW_AUTO_FREE char *kernels =
        partial->job.is_of_commit
            ? fw_format("git%.7s", source_class(partial))
            : fw_format("%s%s", job->project->id_prefix, source_class(partial));
    FW_AUTO_FREE char *stem = fw_format(
        "%s-%s%s-%s", kernels, fw_partial_is_rocm(partial) ? "rocm" : "cu", toolkit, job->platform);
    job->kernel_group = fw_format("%s-%08" PRIx32, stem, fingerprint(job, source, NULL));
    job->step_group =
        fw_format("%s-steps-%08" PRIx32, stem, (uint32_t)step_fingerprint(partial, source));
    if (names_torch && !fw_partial_is_windows(partial) &&
        fw_json_flag(job->project->kernels, "sampling")) {
        const char *class = partial->gpu_class ? partial->gpu_class : partial->torch_class;
        uint64_t print = fw_fingerprint_text(fw_fingerprint_text(0, job->step_group), class);
        job->ptx_group =
            fw_fingerprint_json(fw_fingerprint_strings(print, &job->archs), job->user_env);
    }
    return true;
}

static void add_name(const fw_job *job, const char *source, const char *head_dims,
                     fw_strings *names)
{
    int stem = (int)(strrchr(job->kernel_group, '-') - job->kernel_group);
    FW_AUTO_FREE char *name =
        fw_format("%.*s-%08" PRIx32, stem, job->kernel_group, fingerprint(job, source, head_dims));
    if (!fw_equal(name, job->kernel_group) && !fw_strings_contain(names, name))
        fw_strings_add(names, name);
}

void fw_job_former_groups(const fw_job *job, fw_strings *names)
{
    if (!job->group_basis)
        return;
    FW_AUTO_STRINGS fw_strings spellings = {0};
    fw_strings_take(&spellings, usual_spelling(job->source));
    if (is_remote(job->source)) {
        fw_strings_add(&spellings, job->source);
        fw_strings_take(&spellings, bare_address(job->source));
    }
    FW_AUTO_FREE char *head_dims = fw_strings_join(&job->head_dims, ",");
    FW_EACH (source, spellings) {
        add_name(job, *source, NULL, names);
        if (job->backend == FW_BACKEND_CK && *head_dims && job->project->variables.head_dims)
            add_name(job, *source, head_dims, names);
    }
}
