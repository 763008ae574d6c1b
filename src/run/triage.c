#include "triage.h"

#include "fawheel/github/releases.h"
#include "fawheel/wheel/name.h"
#include "images.h"
#include "record.h"

/* The tag of a release that has each wheel, as an object by build key. */
static json_t *published_wheels(const fw_run_options *options, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (options->github && !options->force && !fw_releases_fetch(options->github, &releases, err))
        return NULL;
    json_t *tags = json_object();
    FW_EACH (release, releases) {
        /* Nobody can install from a draft, unless it is the one that this run fills. */
        if (release->draft && !fw_equal(release->tag, options->publishing.tag))
            continue;
        FW_EACH (asset, release->assets) {
            FW_AUTO_FREE char *key = asset->half_made ? NULL : fw_wheel_build_key(asset->name);
            if (key && !json_object_get(tags, key))
                json_object_set_new(tags, key, fw_json_text(release->tag));
        }
    }
    return tags;
}

/* The record of the job's wheels in the output folder, if they are whole and built as it says. */
static json_t *find_present(const fw_job *job, fw_supplies *supplies, const fw_run_options *options)
{
    FW_AUTO_JSON json_t *record = options->force ? NULL : fw_record_load(options->out, job);
    if (!record)
        return NULL;
    /* What lies behind a path can change, and looking costs no download. */
    FW_AUTO_ERROR fw_error problem = {0};
    const fw_source *source =
        job->source[0] == '/' ? fw_supplies_source(supplies, job, options, &problem) : NULL;
    const char *difference = fw_record_difference(record, job, source);
    if (difference)
        fw_fail(&problem, FW_ERROR_FAILED, "the wheel in %s was built differently (other %s)",
                options->out, difference);
    else if (options->gpu_test && !json_object_get(record, "gpu_test"))
        fw_fail(&problem, FW_ERROR_FAILED, "the wheel in %s has not run on a GPU", options->out);
    else if (fw_record_check_files(record, "wheels", options->out, &problem))
        return FW_STEAL(record);
    fw_progress_note(options->progress, "%s: %s, so it is built again", job->id, problem.message);
    return NULL;
}

static bool suggest_bundle(const fw_job *job, fw_error *err)
{
    return fw_error_hint(err,
                         "write it as a folder with `fawheel bundle --only %s`, and run that on a "
                         "machine of its kind",
                         job->id);
}

static bool check_engine(const fw_job *job, const fw_run_options *options, fw_error *err)
{
    const fw_engine_info *engine = fw_engine_describe(options->site.engine);
    bool windows = fw_starts_with(job->platform, "windows");
    bool native = fw_equal(fw_images_platform(job), engine->platform);
    if (windows ? !native : !fw_equal(engine->os, "linux")) {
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
    if (native || options->emulate)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the cell is for %s, and the engine is %s", job->platform,
            engine->platform);
    return fw_error_hint(err, "use an engine with that CPU, or add --emulate, which is far slower");
}

static void settle(fw_outcome *outcome, const json_t *published, fw_supplies *supplies,
                   const fw_run_options *options)
{
    FW_AUTO_FREE char *key = fw_wheel_build_key(outcome->job->wheel);
    const char *tag = key ? fw_json_string(published, key) : NULL;
    /* A run that was cut between the twins left one of them to upload. */
    bool may_be_unfinished = fw_equal(tag, options->publishing.tag);
    if (!tag || may_be_unfinished)
        outcome->record = find_present(outcome->job, supplies, options);

    if (outcome->record) {
        outcome->state = FW_JOB_PRESENT;
    } else if (tag) {
        outcome->state = FW_JOB_PUBLISHED;
        outcome->release_tag = fw_copy(tag);
    } else if (!check_engine(outcome->job, options, &outcome->error)) {
        outcome->state = FW_JOB_ELSEWHERE;
    }
}

bool fw_triage(fw_outcomes *outcomes, fw_supplies *supplies, const fw_run_options *options,
               fw_error *err)
{
    FW_AUTO_JSON json_t *published = published_wheels(options, err);
    if (!published)
        return false;
    FW_EACH (outcome, *outcomes) {
        if (!fw_cancel_check(options->cancel, err))
            return false;
        settle(outcome, published, supplies, options);
    }
    return true;
}
