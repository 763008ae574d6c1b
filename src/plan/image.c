/* The builder image. One serves every Python and torch of a toolkit, so that they share kernels. */
#include <string.h>

#include "draft.h"
#include "fawheel/base/sha256.h"
#include "fawheel/matrix/version.h"

static void use_cuda_image(fw_draft *draft, const json_t *toolkit)
{
    fw_job *job = &draft->job;
    job->image = fw_copy(fw_json_string(toolkit, job->platform));
    if (job->image)
        return;
    job->base_image = fw_copy(fw_json_string(toolkit, "base"));
    FW_AUTO_FREE char *minor = fw_minor_version(job->toolkit);
    if (!job->base_image) {
        FW_AUTO_FREE char *release =
            fw_format("%s.%d", minor, fw_version_parse(job->toolkit).parts[2]);
        job->base_image =
            fw_replace(fw_facts_default(draft->facts, "cuda_base"), "{cuda}", release);
    }
    /* With the base in the name, an image built on another base is never taken for this one. */
    job->image = fw_format("fawheel-cuda:%s-%s-%.8s", minor, strchr(job->platform, '_') + 1,
                           fw_sha256(job->base_image, strlen(job->base_image)).hex);
}

static void use_rocm_image(fw_draft *draft, const json_t *toolkit)
{
    FW_AUTO_FREE char *minor = fw_minor_version(draft->job.toolkit);
    const char *image = fw_json_string(toolkit, "image");
    draft->job.image =
        fw_replace(image ? image : fw_facts_default(draft->facts, "rocm_image"), "{rocm}", minor);
}

bool fw_choose_image(fw_draft *draft)
{
    fw_job *job = &draft->job;
    bool rocm = fw_draft_is_rocm(draft);
    const json_t *toolkit = fw_facts_toolkit(draft->facts, rocm ? "rocm" : "cuda", job->toolkit);
    if (!toolkit)
        fw_warn(draft, "%s %s is not in the facts; planned by the latest known rules",
                fw_draft_toolkit_name(draft), job->toolkit);
    if (!fw_draft_is_windows(draft))
        job->max_gcc = (int)fw_json_integer(toolkit, "max_gcc");

    const char *image = fw_cell_text(draft->cell, FW_KEY_IMAGE);
    if (image) {
        job->image = fw_draft_fill(draft, image);
        return job->image;
    }
    if (rocm)
        use_rocm_image(draft, toolkit);
    else if (!fw_draft_is_windows(draft))
        use_cuda_image(draft, toolkit);
    return true;
}
