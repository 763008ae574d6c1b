#include "task.h"

#include <stdio.h>

#include "attempt.h"
#include "fawheel/base/files.h"
#include "fawheel/base/staging.h"
#include "fawheel/protocol/record.h"
#include "fawheel/publish/provenance.h"
#include "out_folder.h"

static bool deliver(json_t *record, const fw_job *job, const char *staging,
                    const fw_task_context *context, fw_progress_row *row, fw_error *err)
{
    fw_progress_stage(row, "verify", NULL);
    return fw_record_check_files(record, "wheels", staging, err) &&
           fw_out_folder_verify(record, job, staging, context->options->cancel, err) &&
           fw_out_folder_deliver(record, job, staging, context->options->out, err) &&
           fw_provenance_write(record, context->options->out, context->options->signing, err);
}

static bool build(fw_attempt *attempt, fw_error *err)
{
    fw_outcome *outcome = attempt->task->outcome;
    const fw_task_context *context = attempt->context;
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!fw_staging_open(&staging, context->options->out, err))
        return false;
    attempt->staging = staging.path;
    FW_AUTO_JSON json_t *record = fw_attempt_run(attempt, err);
    attempt->staging = NULL;
    bool has_wheel = !context->options->driver.audit && !outcome->shard.total;
    if (!record ||
        (has_wheel && !deliver(record, outcome->job, staging.path, context, attempt->row, err)))
        return false;
    outcome->record = FW_STEAL(record);
    return true;
}

static void publish(fw_outcome *outcome, const fw_task_context *context, fw_progress_row *row)
{
    FW_AUTO_PUT fw_put files = {.progress = fw_progress_bytes, .context = row};
    fw_recorded_wheel wheel;
    for (size_t index = 0; fw_record_wheel(outcome->record, index, &wheel); index++) {
        fw_put_file *file = FW_APPEND(files.files);
        file->path = fw_format("%s/%s", context->options->out, wheel.name);
        snprintf(file->sha256.hex, sizeof file->sha256.hex, "%s", wheel.sha256);
    }
    outcome->uploads = json_array();
    fw_progress_stage(row, "upload", NULL);
    if (!fw_publisher_put(context->publisher, &files, outcome->record, &outcome->error)) {
        fw_error_wrap(&outcome->error, "the wheel is kept, but its upload failed");
        return;
    }
    FW_EACH (file, files.files)
        json_array_append_new(outcome->uploads,
                              json_pack("{ssssss?}", "name", fw_base_name(file->path), "outcome",
                                        fw_put_outcome_name(file->outcome), "url",
                                        file->download_url));
    FW_EACH (name, files.removed)
        fw_progress_warn(context->options->progress, FW_TWIN_REMOVED, *name);
    FW_AUTO_ERROR fw_error told_at_the_end = {0};
    if (outcome->state == FW_JOB_BUILT) /* The next wheel may be hours away. */
        (void)!fw_publisher_show(context->publisher, NULL, &(size_t){0}, &told_at_the_end);
}

fw_failure_kind fw_task_run(const fw_task *task, fw_executor_state *state,
                            const fw_task_context *context)
{
    fw_outcome *outcome = task->outcome;
    double started = fw_now();
    FW_AUTO_FREE char *title = fw_outcome_title(outcome);
    fw_progress_row *row = fw_progress_add(context->options->progress, title);
    fw_attempt attempt = {
        .task = task, .state = state, .context = context, .title = title, .row = row};
    if (outcome->state == FW_JOB_WAITING) {
        outcome->engine = fw_copy(state->executor->name);
        if (build(&attempt, &outcome->error))
            outcome->state = outcome->shard.total ? FW_JOB_COMPILED : FW_JOB_BUILT;
        else
            outcome->state = fw_cancelled(context->stop) ? FW_JOB_STOPPED : FW_JOB_FAILED;
    }
    if (outcome->record && context->publisher && !outcome->shard.total)
        publish(outcome, context, row);
    outcome->seconds = fw_now() - started;

    if (outcome->state == FW_JOB_STOPPED) {
        fw_error_clear(&outcome->error);
        fw_progress_finish(row, FW_ROW_SKIPPED, "stopped");
    } else if (outcome->error.kind) {
        fw_progress_finish(row, FW_ROW_FAILED, outcome->error.message);
    } else {
        fw_progress_finish(row, FW_ROW_OK, NULL);
    }
    return outcome->state == FW_JOB_FAILED ? attempt.failure : FW_FAILURE_OWN;
}
