#include "attempt.h"

#include <inttypes.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/protocol/images.h"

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

static fw_resources budget_for(const fw_attempt *attempt, const fw_dispatch *dispatch)
{
    const fw_job *job = attempt->task->outcome->job;
    bool forced =
        attempt->context->options->slots_forced || json_object_get(job->user_env, "MAX_JOBS");
    fw_resources budget = forced ? forced_budget(job) : fw_executor_budget(attempt->post->executor);
    for (int i = 0; i < dispatch->halvings; i++)
        budget = (fw_resources){(budget.cpus + 1) / 2, budget.memory / 2};
    return budget;
}

static void add_arguments(const fw_attempt *attempt, fw_resources budget, fw_strings *arguments)
{
    const fw_run_options *options = attempt->context->options;
    const fw_outcome *outcome = attempt->task->outcome;
    fw_strings_take(arguments, fw_format("--cpus=%d", budget.cpus));
    fw_strings_take(arguments, fw_format("--memory=%" PRId64, budget.memory));
    fw_strings_take(arguments, fw_format("--cache-limit=%" PRId64, options->cache_limit));
    if (options->no_cache)
        fw_strings_add(arguments, "--no-cache");
    if (options->gpu_test && !outcome->shard.total)
        fw_strings_add(arguments, "--gpu-test");
    if (options->audit)
        fw_strings_take(arguments, fw_format("--audit=%d", options->audit));
    if (attempt->context->depot)
        fw_strings_add(arguments, "--ship");
    if (outcome->shard.total)
        fw_strings_take(arguments,
                        fw_format("--shard=%d/%d", outcome->shard.number, outcome->shard.total));
    FW_EACH (selection, attempt->task->selections)
        fw_strings_take(arguments, fw_format("--also=%s", *selection));
}

/* The budget is what keeps all jobs within the engine. These limits stop one that runs away. */
static fw_container_spec container_for(const fw_attempt *attempt, const fw_image *image)
{
    const fw_outcome *outcome = attempt->task->outcome;
    const fw_job *job = outcome->job;
    const fw_executor *executor = attempt->post->executor;
    fw_resources budget = fw_executor_budget(executor);
    int64_t cap = executor->cap.memory;
    int64_t whole = cap && cap < executor->size.memory ? cap : executor->size.memory;
    const char *platform = fw_images_platform(job);
    fw_gpu gpu = job->backend == FW_BACKEND_CUDA ? FW_GPU_NVIDIA : FW_GPU_AMD;
    return (fw_container_spec){
        .image = image->id,
        .platform = fw_equal(platform, executor->platform) ? NULL : platform,
        .name = job->id,
        .memory = cap ? whole : (budget.memory + whole) / 2,
        .cpus = budget.cpus < executor->size.cpus ? budget.cpus : 0,
        .low_priority = true,
        .stack_size = job->backend == FW_BACKEND_CK ? ROCM_STACK : 0,
        .gpu = attempt->context->options->gpu_test && !outcome->shard.total ? gpu : FW_GPU_NONE,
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
        fw_format("%s/%s%s.log", folder, outcome->job->id, options->audit ? ".audit" : kind);
    if (!fw_folder_make(folder, err))
        return NULL;
    FILE *log = fopen(path, again ? "ae" : "we");
    if (!log)
        fw_fail_errno(err, "cannot write %s", path);
    else if (!again)
        outcome->log_path = FW_STEAL(path);
    return log;
}

static json_t *run_in_time(const fw_attempt *attempt, const fw_driver_call *call,
                           fw_driver_report *report, fw_error *err)
{
    const fw_job *job = attempt->task->outcome->job;
    const fw_cancel limit = {.deadline = job->timeout ? fw_now() + (double)job->timeout : 0,
                             .parent = attempt->context->stop};
    json_t *record = fw_driver_run(attempt->post->executor, call, report, &limit, err);
    if (!record && !fw_cancelled(attempt->context->stop) && err->kind == FW_ERROR_CANCELLED) {
        fw_fail(err, FW_ERROR_FAILED, "the time limit of %s ran out",
                fw_duration_label((double)job->timeout).text);
        fw_error_hint(err, "run the command again, or raise `timeout`; finished kernels are kept");
    }
    return record;
}

/* A pod's kernels come with its results. An engine's stay in its cache after a failure, and are
 * fetched. */
static void collect_kernels(const fw_attempt *attempt, const fw_image *image, fw_dispatch *dispatch,
                            json_t *record)
{
    const fw_job *job = attempt->task->outcome->job;
    bool evicted = json_object_del(record, "evicted") == 0;
    fw_post_receive(attempt->post, dispatch, attempt->staging, evicted || !record);
    char *group = job->kernel_group;
    if (!record && job->module && attempt->failure != FW_FAILURE_LOST)
        fw_post_gather(attempt->post, &(fw_strings){&group, 1}, image);
    if (attempt->context->depot) {
        fw_progress_stage(attempt->row, "collect", "packs");
        FW_AUTO_ERROR fw_error told_at_the_end = {0};
        (void)!fw_packs_upload(attempt->context->depot, &told_at_the_end);
    }
}

json_t *fw_attempt_run(fw_attempt *attempt, fw_error *err)
{
    const fw_run_options *options = attempt->context->options;
    fw_outcome *outcome = attempt->task->outcome;
    const fw_job *job = outcome->job;
    fw_post *post = attempt->post;
    const fw_image *image = fw_fetched_image(&post->fetched, post->executor, job, options, err);
    FW_AUTO(close_log) FILE *log = image ? open_log(outcome, options, err) : NULL;
    if (!log)
        return NULL;
    FW_AUTO(fw_events_clear)
    fw_events events = {
        .title = attempt->title, .log = log, .progress = options->progress, .row = attempt->row};
    FW_AUTO(fw_dispatch_clear) fw_dispatch dispatch = fw_post_dispatch(post, job->kernel_group);
    fw_resources budget = budget_for(attempt, &dispatch);
    FW_AUTO_STRINGS fw_strings arguments = {0};
    add_arguments(attempt, budget, &arguments);
    /* What need not be saved from a pod whose driver is killed. */
    FW_AUTO_JSON json_t *known = post->executor->cluster && post->depot
                                     ? json_pack("{sO}", job->kernel_group, dispatch.has)
                                     : NULL;
    const fw_driver_call call = {
        .bundle = {job, attempt->task->source, &dispatch.packs, .network_of = post->executor,
                   .known = known},
        .container = container_for(attempt, image),
        .arguments = arguments,
        .out = attempt->staging,
        .events = &events,
        .keep_failed = options->keep_failed,
        .salvage = attempt->context->depot ? options->cancel : NULL,
    };
    FW_AUTO(fw_driver_report_clear) fw_driver_report report = {0};
    json_t *record = run_in_time(attempt, &call, &report, err);
    attempt->failure = report.failure;
    if (report.killed_for_memory && budget.cpus > 1) {
        fw_post_halve(post, &dispatch);
        fw_progress_note(options->progress,
                         "%s ran out of memory; its group's next pods run half as many compilers",
                         attempt->title);
        attempt->failure = FW_FAILURE_INTERRUPTED;
    }
    outcome->shell = FW_STEAL(report.shell);
    if (!record && !fw_cancelled(attempt->context->stop)) {
        outcome->excerpt = events.excerpt;
        events.excerpt = (fw_strings){0};
    }
    collect_kernels(attempt, image, &dispatch, record);
    json_object_set_new(record, "image",
                        json_pack("{ssssss?}", "name", job->image, "id",
                                  report.image_id ? report.image_id : image->id, "digest",
                                  image->repo_digest));
    return record;
}
