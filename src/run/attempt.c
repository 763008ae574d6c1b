#include "attempt.h"

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/protocol/record.h"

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

static fw_resources budget_for(const fw_attempt *attempt)
{
    const fw_job *job = attempt->task->outcome->job;
    bool forced =
        attempt->context->options->slots_forced || json_object_get(job->user_env, "MAX_JOBS");
    fw_resources budget =
        forced ? forced_budget(job) : fw_executor_budget(attempt->state->executor);
    for (int i = 0; i < attempt->task->halvings; i++)
        budget = (fw_resources){(budget.cpus + 1) / 2, budget.memory / 2};
    return budget;
}

static fw_driver_options options_for(const fw_attempt *attempt)
{
    fw_driver_options options = attempt->context->options->driver;
    options.shard = attempt->task->outcome->shard;
    options.gpu_test &= !options.shard.total;
    options.also = attempt->task->selections;
    options.budget = budget_for(attempt);
    options.ship = attempt->context->packs != NULL;
    return options;
}

static fw_runtime runtime_for(const fw_job *job, const fw_image *image, bool with_gpu)
{
    fw_gpu gpu = job->backend == FW_BACKEND_CUDA ? FW_GPU_NVIDIA : FW_GPU_AMD;
    return (fw_runtime){
        .name = job->id,
        .image = image->id,
        .platform = fw_job_image_platform(job),
        .budgeted = true,
        .stack_size = job->backend == FW_BACKEND_CK ? ROCM_STACK : 0,
        .gpu = with_gpu ? gpu : FW_GPU_NONE,
    };
}

static void close_log(FILE **log)
{
    if (*log)
        fclose(*log);
}

/* A further try goes on in the same file. */
static FILE *open_log(fw_outcome *outcome, const fw_run_options *options, fw_error *err)
{
    bool again = outcome->log_path != NULL;
    FW_AUTO_FREE char *folder = fw_format("%s/logs", options->out);
    FW_AUTO_FREE char *shard =
        fw_format(".shard-%d-of-%d", outcome->shard.number, outcome->shard.total);
    const char *kind = outcome->shard.total ? shard : "";
    FW_AUTO_FREE char *path =
        fw_format("%s/%s%s.log", folder, outcome->job->id, options->driver.audit ? ".audit" : kind);
    if (!fw_folder_make(folder, err))
        return NULL;
    FILE *log = fopen(path, again ? "ae" : "we");
    if (!log)
        fw_fail_errno(err, "cannot write %s", path);
    else if (!again)
        outcome->log_path = FW_STEAL(path);
    return log;
}

static bool run_in_time(const fw_attempt *attempt, const fw_driver_call *call,
                        fw_driver_result *result, fw_error *err)
{
    const fw_job *job = attempt->task->outcome->job;
    const fw_cancel limit = {.deadline = job->timeout ? fw_now() + (double)job->timeout : 0,
                             .parent = attempt->context->stop};
    if (fw_driver_run(attempt->state->executor, call, result, &limit, err))
        return true;
    if (fw_cancelled(attempt->context->stop) || err->kind != FW_ERROR_CANCELLED)
        return false;
    fw_fail(err, FW_ERROR_FAILED, "the time limit of %s ran out",
            fw_duration_label((double)job->timeout).text);
    return fw_error_hint(err,
                         "run the command again, or raise `timeout`; finished kernels are kept");
}

/* Kernels come with the results. After a failure, those in a cache that lasts are fetched. */
static void collect_kernels(const fw_attempt *attempt, const fw_image *image, fw_transfer *transfer,
                            const fw_driver_result *result)
{
    const fw_job *job = attempt->task->outcome->job;
    const fw_run_options *options = attempt->context->options;
    fw_executor_sync *sync = &attempt->state->sync;
    fw_executor_sync_receive(sync, transfer, attempt->staging,
                             result->evicted || !result->document);
    char *groups[] = {job->kernel_group, job->step_group};
    if (!result->document && job->module && result->execution.failure != FW_FAILURE_LOST)
        fw_executor_sync_gather(sync, &(fw_strings){groups, FW_COUNT(groups)}, image,
                                options->progress, options->cancel);
    if (attempt->context->packs) {
        fw_progress_stage(attempt->row, "collect", "packs");
        FW_AUTO_ERROR fw_error told_at_the_end = {0};
        (void)!fw_packs_upload(attempt->context->packs, &told_at_the_end);
    }
}

static void note_failure(fw_attempt *attempt, fw_resources budget, fw_driver_result *result)
{
    fw_outcome *outcome = attempt->task->outcome;
    attempt->failure = result->execution.failure;
    if (attempt->failure == FW_FAILURE_MEMORY && budget.cpus == 1) /* It cannot do with less. */
        attempt->failure = FW_FAILURE_OWN;
    outcome->shell = FW_STEAL(result->execution.shell);
    if (fw_cancelled(attempt->context->stop))
        return;
    outcome->excerpt = result->excerpt;
    result->excerpt = (fw_strings){0};
}

json_t *fw_attempt_run(fw_attempt *attempt, fw_error *err)
{
    const fw_run_options *options = attempt->context->options;
    const fw_job *job = attempt->task->outcome->job;
    fw_executor_state *state = attempt->state;
    const fw_image *image =
        fw_fetched_image(&state->images, state->executor, job, options->pins, err);
    FW_AUTO(close_log) FILE *log = image ? open_log(attempt->task->outcome, options, err) : NULL;
    if (!log)
        return NULL;
    FW_AUTO(fw_transfer_clear)
    fw_transfer transfer = fw_executor_sync_send(&state->sync, job);
    const fw_driver_options driver = options_for(attempt);
    FW_AUTO_JSON json_t *known = driver.ship && !state->executor->keeps_cache
                                     ? json_pack("{sO}", job->kernel_group, transfer.has)
                                     : NULL;
    if (known && job->step_group)
        json_object_set(known, job->step_group, transfer.has);
    const fw_driver_call call = {
        .bundle = {job, attempt->task->source, &transfer.packs, known, &state->executor->proxies,
                   options->interpreter},
        .options = driver,
        .runtime = runtime_for(job, image, driver.gpu_test),
        .out = attempt->staging,
        .salvage = driver.ship ? options->cancel : NULL,
        .title = attempt->title,
        .log = log,
        .progress = options->progress,
        .row = attempt->row,
    };
    FW_AUTO_JSON json_t *offered = json_object();
    if (attempt->context->packs && job->step_group) {
        fw_packs_digests(attempt->context->packs, job->kernel_group, offered);
        fw_packs_digests(attempt->context->packs, job->step_group, offered);
    }
    FW_AUTO(fw_driver_result_clear) fw_driver_result result = {0};
    if (!run_in_time(attempt, &call, &result, err))
        note_failure(attempt, driver.budget, &result);
    collect_kernels(attempt, image, &transfer, &result);
    const char *id = result.execution.image_id;
    if (image->id)
        fw_record_set_image(result.document, job->image, id ? id : image->id, image->repo_digest);
    if (json_object_size(offered))
        json_object_set(result.document, "packs_offered", offered);
    if (driver.packs_checked)
        json_object_set(result.document, "packs_checked", json_true());
    return FW_STEAL(result.document);
}
