/* The builder image. One serves every Python and torch of a toolkit, so that they share kernels. */
#include <string.h>

#include "fawheel/base/sha256.h"
#include "fawheel/matrix/version.h"
#include "steps.h"

static void use_cuda_image(fw_partial_job *partial, const json_t *toolkit)
{
    fw_job *job = &partial->job;
    job->image = fw_copy(fw_json_string(toolkit, job->platform));
    if (job->image)
        return;
    job->base_image = fw_copy(fw_json_string(toolkit, "base"));
    FW_AUTO_FREE char *minor = fw_minor_version(job->toolkit);
    if (!job->base_image) {
        FW_AUTO_FREE char *release =
            fw_format("%s.%d", minor, fw_version_parse(job->toolkit).parts[2]);
        job->base_image =
            fw_replace(fw_facts_default(partial->facts, "cuda_base"), "{cuda}", release);
    }
    /* With the base in the name, an image built on another base is never taken for this one. */
    job->image = fw_format("fawheel-cuda:%s-%s-%.8s", minor, strchr(job->platform, '_') + 1,
                           fw_sha256(job->base_image, strlen(job->base_image)).hex);
}

static void use_rocm_image(fw_partial_job *partial, const json_t *toolkit)
{
    FW_AUTO_FREE char *minor = fw_minor_version(partial->job.toolkit);
    const char *image = fw_json_string(toolkit, "image");
    partial->job.image =
        fw_replace(image ? image : fw_facts_default(partial->facts, "rocm_image"), "{rocm}", minor);
}

static void note_image_needs(fw_partial_job *partial)
{
    const char *image =
        partial->job.module && !partial->options->has_torch ? partial->job.image : NULL;
    const char *needs =
        image ? fw_json_string(fw_facts_table(partial->facts, "images"), image) : NULL;
    if (needs && *needs)
        fw_notice(partial,
                  "a wheel built in %s needs %s; for older systems, set image to PyTorch's builder",
                  image, needs);
}

bool fw_choose_image(fw_partial_job *partial)
{
    fw_job *job = &partial->job;
    bool rocm = fw_partial_is_rocm(partial);
    const json_t *toolkit = fw_facts_toolkit(partial->facts, rocm ? "rocm" : "cuda", job->toolkit);
    if (!toolkit)
        fw_warn(partial, "%s %s is not in the facts; planned by the latest known rules",
                fw_partial_toolkit_name(partial), job->toolkit);
    if (!fw_partial_is_windows(partial))
        job->max_gcc = (int)fw_json_integer(toolkit, "max_gcc");

    const char *image = fw_cell_text(partial->cell, FW_KEY_IMAGE);
    if (image)
        job->image = fw_partial_fill(partial, image);
    else if (rocm)
        use_rocm_image(partial, toolkit);
    else if (!fw_partial_is_windows(partial))
        use_cuda_image(partial, toolkit);
    note_image_needs(partial);
    return job->image || !image;
}
