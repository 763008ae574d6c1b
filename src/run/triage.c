#include "triage.h"

#include "fawheel/run/published.h"
#include "fawheel/run/record.h"
#include "images.h"

static json_t *find_published(const fw_plan *plan, const fw_run_options *options, fw_error *err)
{
    if (!options->github || options->force)
        return json_object();
    FW_AUTO_STRINGS fw_strings warnings = {0};
    json_t *found =
        fw_published_find(options->github, plan, options->publishing.tag, &warnings, err);
    FW_EACH (warning, warnings)
        fw_progress_warn(options->progress, "%s", *warning);
    return found;
}

static bool check_record(const json_t *record, const fw_job *job, fw_supplies *supplies,
                         const fw_run_options *options, fw_error *problem)
{
    /* What lies behind a path can change, and looking costs no download. */
    const fw_source *source =
        job->source[0] == '/' ? fw_supplies_source(supplies, job, options, problem) : NULL;
    const char *difference = fw_record_difference(record, job, source);
    if (difference)
        return fw_fail(problem, FW_ERROR_FAILED, "the wheel in %s was built differently (other %s)",
                       options->out, difference);
    return fw_record_check_files(record, "wheels", options->out, problem);
}

static bool check_gpu_test(const json_t *record, const fw_run_options *options, fw_error *problem)
{
    return !options->gpu_test || json_object_get(record, "gpu_test") ||
           fw_fail(problem, FW_ERROR_FAILED, "the wheel in %s has not run on a GPU", options->out);
}

/* The record of the job's wheels in the output folder, if they can stand for the job. */
static json_t *find_present(const fw_job *job, fw_supplies *supplies, const fw_run_options *options)
{
    if (options->force)
        return NULL;
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO_FREE char *path = fw_format("%s/%s", options->out, job->wheel);
    bool recorded = fw_record_exists(path);
    FW_AUTO_JSON json_t *record =
        recorded ? fw_record_load(path) : fw_record_of_files(options->out, job, &problem);
    /* A bundle's wheels have a record, and have not been verified. */
    bool needs_verifying = !recorded || options->publishing.tag;
    if (record && (!recorded || check_record(record, job, supplies, options, &problem)) &&
        check_gpu_test(record, options, &problem) &&
        (!needs_verifying ||
         fw_record_verify(record, job, options->out, options->cancel, &problem))) {
        if (!recorded)
            fw_progress_note(options->progress,
                             "%s: the wheel in %s has no record, and is taken as it passes verify",
                             job->id, options->out);
        return FW_STEAL(record);
    }
    if (problem.kind && problem.kind != FW_ERROR_CANCELLED)
        fw_progress_note(options->progress, "%s: %s, so it is built again", job->id,
                         problem.message);
    return NULL;
}

static bool suggest_bundle(const fw_job *job, fw_error *err)
{
    return fw_error_hint(err,
                         "write it as a folder with `fawheel bundle --only %s`, and run that on a "
                         "machine of its kind",
                         job->id);
}

static bool check_site(const fw_job *job, const fw_site *site, const fw_run_options *options,
                       fw_error *err)
{
    bool windows = fw_starts_with(job->platform, "windows");
    bool native = fw_equal(fw_images_platform(job), site->platform);
    if (windows ? !native : !fw_starts_with(site->platform, "linux")) {
        fw_fail(err, FW_ERROR_FAILED, "a %s cell cannot run on this engine", job->platform);
        return suggest_bundle(job, err);
    }
    if (!job->image) {
        fw_fail(err, FW_ERROR_FAILED, "a %s cell runs in a container only if it names an `image`",
                job->platform);
        return suggest_bundle(job, err);
    }
    if (windows && options->gpu_test) {
        fw_fail(err, FW_ERROR_FAILED, "--gpu-test needs CUDA, which Windows containers lack");
        return suggest_bundle(job, err);
    }
    if (site->cluster && job->base_image) {
        fw_fail(err, FW_ERROR_FAILED, "the image %s has to be built, which a cluster cannot do",
                job->image);
        return fw_error_hint(err, "push it to a registry, and name that copy in `image`");
    }
    if (native || (options->emulate && site->engine))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the cell is for %s, and the engine is %s", job->platform,
            site->platform);
    return site->cluster
               ? fw_error_hint(err, "add an engine whose address has platform=%s", job->platform)
               : fw_error_hint(
                     err, "use an engine with that CPU, or add --emulate, which is far slower");
}

uint64_t fw_triage_sites(const fw_job *job, const fw_run_options *options, fw_error *err)
{
    uint64_t able = 0;
    uint64_t native = 0;
    for (size_t i = 0; i < options->sites.count; i++) {
        const fw_site *site = &options->sites.items[i];
        uint64_t bit = check_site(job, site, options, err) ? UINT64_C(1) << i : 0;
        able |= bit;
        native |= fw_equal(fw_images_platform(job), site->platform) ? bit : 0;
    }
    if (able)
        fw_error_clear(err);
    return native ? native : able;
}

static void settle(fw_outcome *outcome, const json_t *published, fw_supplies *supplies,
                   const fw_run_options *options)
{
    const json_t *found = json_object_get(published, outcome->job->id);
    const char *tag = fw_json_string(found, "release");
    /* A run that was cut between the twins left one of them to upload. */
    bool may_be_unfinished = fw_equal(tag, options->publishing.tag);
    if (!tag || may_be_unfinished)
        outcome->record = find_present(outcome->job, supplies, options);

    if (outcome->record) {
        outcome->state = FW_JOB_PRESENT;
    } else if (tag) {
        outcome->state = FW_JOB_PUBLISHED;
        outcome->release_tag = fw_copy(tag);
        outcome->difference = fw_copy(fw_json_string(found, "difference"));
    } else if (!fw_triage_sites(outcome->job, options, &outcome->error)) {
        outcome->state = FW_JOB_ELSEWHERE;
    }
}

bool fw_triage(const fw_plan *plan, fw_outcomes *outcomes, fw_supplies *supplies,
               const fw_run_options *options, fw_error *err)
{
    FW_AUTO_JSON json_t *published = find_published(plan, options, err);
    if (!published)
        return false;
    FW_EACH (outcome, *outcomes) {
        if (!fw_cancel_check(options->cancel, err))
            return false;
        settle(outcome, published, supplies, options);
    }
    return true;
}
