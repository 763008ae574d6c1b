#include "up_to_date.h"

#include "eligible.h"
#include "fawheel/protocol/record.h"
#include "fawheel/publish/provenance.h"
#include "fawheel/publish/published.h"
#include "out_folder.h"

static json_t *find_published(const fw_plan *plan, const fw_run_options *options, fw_error *err)
{
    if (!options->store || options->force)
        return json_object();
    FW_AUTO_STRINGS fw_strings warnings = {0};
    json_t *found =
        fw_published_find(options->store, plan, options->publishing.release.tag, &warnings, err);
    FW_EACH (warning, warnings)
        fw_progress_warn(options->progress, "%s", *warning);
    return found;
}

static bool check_record(const json_t *record, const fw_job *job, fw_fetched *fetched,
                         const fw_run_options *options, fw_error *problem)
{
    /* What lies behind a path can change, and looking costs no download. */
    const fw_source *source =
        job->source[0] == '/' ? fw_fetched_source(fetched, job, problem) : NULL;
    const char *difference = fw_record_difference(record, job, source ? source->identity : NULL);
    if (difference)
        return fw_fail(problem, FW_ERROR_FAILED, "the wheel in %s was built differently (other %s)",
                       options->out, difference);
    return fw_record_check_files(record, "wheels", options->out, problem);
}

static bool check_options(const json_t *record, const fw_run_options *options, fw_error *problem)
{
    fw_record_report report = fw_record_read_report(record);
    if (options->driver.no_sampling && report.sampled)
        return fw_fail(problem, FW_ERROR_FAILED, "the wheel in %s may rest on a sample",
                       options->out);
    if (options->driver.packs_checked && !fw_json_flag(record, "packs_checked"))
        return fw_fail(problem, FW_ERROR_FAILED,
                       "the wheel in %s may hold kernels of unchecked packs", options->out);
    return !options->driver.gpu_test || report.gpu_tested ||
           fw_fail(problem, FW_ERROR_FAILED, "the wheel in %s has not run on a GPU", options->out);
}

/* The record of the job's wheels in the output folder, if they can stand for the job. */
static json_t *find_present(const fw_job *job, fw_fetched *fetched, const fw_run_options *options)
{
    if (options->force)
        return NULL;
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO_FREE char *path = fw_format("%s/%s", options->out, job->wheel);
    bool recorded = fw_record_exists(path);
    FW_AUTO_JSON json_t *record =
        recorded ? fw_record_load(path) : fw_out_folder_describe(options->out, job, &problem);
    /* A bundle's wheels have a record, and have not been verified. */
    bool needs_verifying = !recorded || options->publishing.release.tag;
    if (record && (!recorded || check_record(record, job, fetched, options, &problem)) &&
        check_options(record, options, &problem) &&
        (!needs_verifying ||
         fw_out_folder_verify(record, job, options->out, options->cancel, &problem))) {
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

static void classify(fw_outcome *outcome, const json_t *published, fw_fetched *fetched,
                     const fw_run_options *options)
{
    const json_t *found = json_object_get(published, outcome->job->id);
    const char *tag = fw_json_string(found, "release");
    /* A run that was cut between the twins left one of them to upload. */
    bool may_be_unfinished = fw_equal(tag, options->publishing.release.tag);
    if (!tag || may_be_unfinished)
        outcome->record = find_present(outcome->job, fetched, options);

    if (outcome->record) {
        outcome->state = FW_JOB_PRESENT;
    } else if (tag) {
        outcome->state = FW_JOB_PUBLISHED;
        outcome->release_tag = fw_copy(tag);
        outcome->difference = fw_copy(fw_json_string(found, "difference"));
    } else if (!fw_eligible_executors(outcome->job, options, &outcome->error)) {
        outcome->state = FW_JOB_ELSEWHERE;
    }
}

bool fw_find_up_to_date(const fw_plan *plan, fw_outcomes *outcomes, fw_fetched *fetched,
                        const fw_run_options *options, fw_error *err)
{
    FW_AUTO_JSON json_t *published = find_published(plan, options, err);
    if (!published)
        return false;
    FW_EACH (outcome, *outcomes) {
        if (!fw_cancel_check(options->cancel, err))
            return false;
        classify(outcome, published, fetched, options);
        if (outcome->record && fw_signing_signs(options->signing) &&
            !options->publishing.release.dry_run &&
            !fw_provenance_write(outcome->record, options->out, options->signing, err))
            return false;
    }
    return true;
}
