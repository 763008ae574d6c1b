#include "task.h"

#include <inttypes.h>

#include "driver.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/run/record.h"
#include "images.h"
#include "staging.h"

/* CK's link line is megabytes long, and the kernel allows arguments a quarter of the stack. */
#define ROCM_STACK (64 * FW_MIB)
#define UNLIMITED_MEMORY (INT64_C(1) << 50)

static int64_t count_in(const fw_job *job, const char *variable)
{
    int64_t count = 1;
    const char *text = fw_json_string(job->env, variable);
    return text && fw_parse_integer(text, 1, INT16_MAX, &count) ? count : 1;
}

/* The budget in which exactly MAX_JOBS compilers fit. Each has a thread for a target at most. */
static fw_resources forced_budget(const fw_job *job)
{
    int64_t threads = job->backend == FW_BACKEND_CUDA ? count_in(job, "NVCC_THREADS") : 1;
    if (job->archs.count && threads > (int64_t)job->archs.count)
        threads = (int64_t)job->archs.count;
    return (fw_resources){(int)(count_in(job, "MAX_JOBS") * threads), UNLIMITED_MEMORY};
}

static void add_arguments(const fw_job *job, const fw_task_context *context, fw_strings *arguments)
{
    const fw_run_options *options = context->options;
    bool forced = options->slots_forced || json_object_get(job->user_env, "MAX_JOBS");
    fw_resources budget = forced ? forced_budget(job) : context->plan->budget;
    fw_strings_take(arguments, fw_format("--cpus=%d", budget.cpus));
    fw_strings_take(arguments, fw_format("--memory=%" PRId64, budget.memory));
    fw_strings_take(arguments, fw_format("--cache-limit=%" PRId64, options->cache_limit));
    if (options->no_cache)
        fw_strings_add(arguments, "--no-cache");
    if (options->gpu_test)
        fw_strings_add(arguments, "--gpu-test");
    if (options->audit)
        fw_strings_take(arguments, fw_format("--audit=%d", options->audit));
}

/* The budget is what keeps all jobs within the engine. These limits stop one that runs away. */
static fw_container_spec container_for(const fw_task *task, const fw_task_context *context)
{
    const fw_job *job = task->outcome->job;
    const fw_engine_info *engine = fw_engine_describe(context->options->site.engine);
    fw_resources budget = context->plan->budget;
    int64_t cap = context->options->memory_cap;
    int64_t whole = cap && cap < engine->memory ? cap : engine->memory;
    const char *platform = fw_images_platform(job);
    fw_gpu gpu = job->backend == FW_BACKEND_CUDA ? FW_GPU_NVIDIA : FW_GPU_AMD;
    return (fw_container_spec){
        .image = task->image->id,
        .platform = fw_equal(platform, engine->platform) ? NULL : platform,
        .name = job->id,
        .memory = cap ? whole : (budget.memory + whole) / 2,
        .cpus = budget.cpus < engine->cpus ? budget.cpus : 0,
        .low_priority = true,
        .stack_size = job->backend == FW_BACKEND_CK ? ROCM_STACK : 0,
        .gpu = context->options->gpu_test ? gpu : FW_GPU_NONE,
    };
}

static void close_log(FILE **log)
{
    if (*log)
        fclose(*log);
}

static FILE *open_log(fw_outcome *outcome, const fw_run_options *options, fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_format("%s/logs", options->out);
    FW_AUTO_FREE char *path =
        fw_format("%s/%s%s.log", folder, outcome->job->id, options->audit ? ".audit" : "");
    if (!fw_folder_make(folder, err))
        return NULL;
    FILE *log = fopen(path, "we");
    if (log)
        outcome->log_path = FW_STEAL(path);
    else
        fw_fail_errno(err, "cannot write %s", path);
    return log;
}

static json_t *run_driver(const fw_task *task, const fw_task_context *context, const char *staging,
                          fw_progress_row *row, fw_error *err)
{
    const fw_run_options *options = context->options;
    fw_outcome *outcome = task->outcome;
    const fw_job *job = outcome->job;
    FW_AUTO(close_log) FILE *log = open_log(outcome, options, err);
    if (!log)
        return NULL;
    FW_AUTO(fw_transcript_clear)
    fw_transcript transcript = {
        .title = job->id, .log = log, .progress = options->progress, .row = row};
    FW_AUTO_STRINGS fw_strings arguments = {0};
    add_arguments(job, context, &arguments);
    const fw_driver_call call = {
        .parcel = {.job = job, .source = task->source, .network_of = options->site.engine},
        .container = container_for(task, context),
        .arguments = arguments,
        .out = staging,
        .transcript = &transcript,
    };
    const fw_cancel limit = {.deadline = job->timeout ? fw_now() + (double)job->timeout : 0,
                             .parent = context->cancel};
    json_t *record = fw_driver_run(&options->site, &call, &limit, err);
    if (record || fw_cancelled(context->cancel))
        return record;

    if (err->kind == FW_ERROR_CANCELLED) {
        fw_fail(err, FW_ERROR_FAILED, "the time limit of %s ran out",
                fw_duration_label((double)job->timeout).text);
        fw_error_hint(err, "run the command again, or raise `timeout`; finished kernels are kept");
    }
    outcome->excerpt = transcript.excerpt;
    transcript.excerpt = (fw_strings){0};
    return NULL;
}

static bool deliver(json_t *record, const fw_job *job, const char *staging,
                    const fw_task_context *context, fw_progress_row *row, fw_error *err)
{
    fw_progress_stage(row, "verify", NULL);
    return fw_record_check_files(record, "wheels", staging, err) &&
           fw_record_verify(record, job, staging, context->cancel, err) &&
           fw_record_deliver(record, job, staging, context->options->out, err);
}

static bool build(const fw_task *task, const fw_task_context *context, fw_progress_row *row,
                  fw_error *err)
{
    const fw_job *job = task->outcome->job;
    const char *out = context->options->out;
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!fw_staging_open(&staging, out, err))
        return false;
    FW_AUTO_JSON json_t *record = run_driver(task, context, staging.path, row, err);
    if (!record)
        return false;
    json_object_set_new(record, "image",
                        json_pack("{ssssss?}", "name", job->image, "id", task->image->id, "digest",
                                  task->image->repo_digest));
    if (!context->options->audit && !deliver(record, job, staging.path, context, row, err))
        return false;
    task->outcome->record = FW_STEAL(record);
    return true;
}

static void show_upload(void *context, int64_t sent, int64_t total)
{
    fw_progress_bytes(context, sent, total);
}

static void publish(fw_outcome *outcome, const fw_task_context *context, fw_progress_row *row)
{
    outcome->uploads = json_array();
    if (json_object_get(outcome->record, "format"))
        fw_publisher_add_record(context->publisher, outcome->record);
    size_t index;
    const json_t *wheel;
    json_array_foreach (json_object_get(outcome->record, "wheels"), index, wheel) {
        const char *name = fw_json_string(wheel, "name");
        FW_AUTO_FREE char *path = fw_format("%s/%s", context->options->out, name);
        FW_AUTO_PUBLISHED fw_published published = {0};
        fw_progress_stage(row, "upload", index ? "manylinux" : NULL);
        if (!fw_publish(context->publisher, path, show_upload, row, &published, &outcome->error)) {
            fw_error_wrap(&outcome->error, "the wheel is kept, but its upload failed");
            return;
        }
        json_array_append_new(outcome->uploads,
                              json_pack("{ssssss?}", "name", name, "outcome",
                                        fw_publish_outcome_name(published.outcome), "url",
                                        published.download_url));
    }
}

void fw_task_run(const fw_task *task, const fw_task_context *context)
{
    fw_outcome *outcome = task->outcome;
    double started = fw_now();
    fw_progress_row *row = fw_progress_add(context->options->progress, outcome->job->id);
    if (outcome->state == FW_JOB_WAITING) {
        if (build(task, context, row, &outcome->error))
            outcome->state = FW_JOB_BUILT;
        else
            outcome->state = fw_cancelled(context->cancel) ? FW_JOB_STOPPED : FW_JOB_FAILED;
    }
    if (outcome->record && context->publisher)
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
}
