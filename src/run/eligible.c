#include "eligible.h"

static bool suggest_bundle(const fw_job *job, fw_error *err)
{
    return fw_error_hint(err,
                         "write it as a folder with `fawheel bundle --only %s`, and run that on a "
                         "machine of its kind",
                         job->id);
}

static bool check_executor(const fw_job *job, const fw_executor *executor,
                           const fw_run_options *options, fw_error *err)
{
    bool windows = fw_starts_with(job->platform, "windows");
    bool native = fw_equal(fw_job_image_platform(job), executor->platform);
    if (windows ? !native : !fw_starts_with(executor->platform, "linux")) {
        fw_fail(err, FW_ERROR_FAILED, "a %s cell cannot run on this engine", job->platform);
        return suggest_bundle(job, err);
    }
    if (!job->image) {
        fw_fail(err, FW_ERROR_FAILED, "a %s cell runs in a container only if it names an `image`",
                job->platform);
        return suggest_bundle(job, err);
    }
    if (windows && options->driver.gpu_test) {
        fw_fail(err, FW_ERROR_FAILED, "--gpu-test needs CUDA, which Windows containers lack");
        return suggest_bundle(job, err);
    }
    if (!executor->holds_images && !executor->is_this_machine && job->base_image) {
        fw_fail(err, FW_ERROR_FAILED, "the image %s has to be built, which a cluster cannot do",
                job->image);
        return fw_error_hint(err, "push it to a registry, and name that copy in `image`");
    }
    if (native || (options->emulate && executor->emulates))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the cell is for %s, and the engine is %s", job->platform,
            executor->platform);
    if (executor->is_this_machine)
        return suggest_bundle(job, err);
    return executor->sized_by_address
               ? fw_error_hint(err, "add an engine whose address has platform=%s", job->platform)
               : fw_error_hint(
                     err, "use an engine with that CPU, or add --emulate, which is far slower");
}

uint64_t fw_eligible_executors(const fw_job *job, const fw_run_options *options, fw_error *err)
{
    uint64_t able = 0;
    uint64_t native = 0;
    for (size_t i = 0; i < options->executors.count; i++) {
        const fw_executor *executor = options->executors.items[i];
        uint64_t bit = check_executor(job, executor, options, err) ? UINT64_C(1) << i : 0;
        able |= bit;
        native |= fw_equal(fw_job_image_platform(job), executor->platform) ? bit : 0;
    }
    if (able)
        fw_error_clear(err);
    return native ? native : able;
}
