/* Which jobs are expected to share kernels. The cache decides by content, so a
 * wrong forecast costs time and never a wrong wheel. */
#include <inttypes.h>

#include "draft.h"
#include "fawheel/base/files.h"
#include "fingerprint.h"

/* CK is a submodule that moves from tag to tag, so only CUDA's kernels have classes. */
static const char *source_class(const fw_draft *draft)
{
    const char *class = fw_json_string(draft->tag.entry, "class");
    if (class && draft->tag.exact && !fw_draft_is_rocm(draft))
        return class;
    return draft->by_commit ? draft->job.ref : draft->job.version;
}

/* Leaving out kernel files changes none of the others, so those lists do not count.
 * Stored packs are found by this, so it must not vary with the checkout's path or the release. */
static uint64_t fingerprint(const fw_draft *draft, const char *toolkit)
{
    const fw_job *job = &draft->job;
    bool names_torch = !fw_draft_is_rocm(draft) && !fw_json_flag(draft->rules, "torch_free");
    const char *texts[] = {job->source[0] == '/' ? fw_base_name(job->source) : job->source,
                           source_class(draft),
                           toolkit,
                           job->directory,
                           job->image,
                           names_torch ? draft->torch_class : NULL,
                           draft->old_abi ? "old" : "new"};
    uint64_t print = 0;
    for (size_t i = 0; i < FW_COUNT(texts); i++)
        print = fw_fingerprint_text(print, texts[i]);
    print = fw_fingerprint_strings(print, &job->archs);
    print = fw_fingerprint_strings(print, &job->defines);
    print = fw_fingerprint_json(print, job->patches);

    FW_AUTO_JSON json_t *flags = json_copy(job->env);
    json_object_del(flags, "MAX_JOBS");
    json_object_del(flags, "NVCC_THREADS");
    json_object_del(flags, "FLASH_ATTN_LOCAL_VERSION");
    return fw_fingerprint_json(print, flags);
}

bool fw_choose_group(fw_draft *draft)
{
    fw_job *job = &draft->job;
    if (job->backend == FW_BACKEND_TRITON) {
        job->kernel_group = fw_copy("triton");
        return true;
    }
    FW_AUTO_FREE char *toolkit = fw_minor_version(job->toolkit);
    FW_AUTO_FREE char *kernels =
        fw_format(draft->by_commit ? "git%.7s" : "fa%s", source_class(draft));
    job->kernel_group =
        fw_format("%s-%s%s-%s-%08" PRIx32, kernels, fw_draft_is_rocm(draft) ? "rocm" : "cu",
                  toolkit, job->platform, (uint32_t)fingerprint(draft, toolkit));
    return true;
}
