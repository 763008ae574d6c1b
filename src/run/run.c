#include "fawheel/run/run.h"
#include "fawheel/protocol/record.h"

#include <stdlib.h>

#include "eligible.h"
#include "fawheel/base/staging.h"
#include "fawheel/cache/pack_folder.h"
#include "image_pins.h"
#include "prefetch.h"
#include "task_list.h"
#include "up_to_date.h"
#include "workers.h"

static fw_publisher *open_publisher(const fw_outcomes *outcomes, const fw_run_options *options,
                                    fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    fw_publisher_options publishing = options->publishing;
    publishing.release.planned_names = &names;
    publishing.signing = options->signing;
    FW_EACH (outcome, *outcomes) {
        const fw_job *job = outcome->job;
        if (outcome->state == FW_JOB_WAITING) {
            fw_strings_add(&names, job->wheel);
            publishing.release.planned_unnamed +=
                job->module && fw_starts_with(job->platform, "linux");
        }
        fw_recorded_wheel wheel;
        for (size_t index = 0; fw_record_wheel(outcome->record, index, &wheel); index++)
            fw_strings_add(&names, wheel.name);
    }
    return fw_publisher_open(options->store, &publishing, err);
}

/* Finds out now if the wheels will have nowhere to go. */
static bool prepare_out(const char *out, fw_error *err)
{
    fw_staging_sweep(out);
    FW_AUTO(fw_staging_close) fw_staging trial = {0};
    return fw_staging_open(&trial, out, err) ||
           fw_error_hint(err, "give --out a folder that you can write to");
}

static bool open_packs(fw_task_context *context, fw_error *err)
{
    const fw_run_options *options = context->options;
    bool packs_move = options->executors.count > 1 || !options->executors.items[0]->keeps_cache ||
                      options->cache_release;
    if (options->driver.no_cache || !packs_move)
        return true;
    context->packs =
        fw_packs_open(&(fw_packs_options){options->cache, options->cache_store,
                                          options->cache_release, options->driver.no_sampling,
                                          options->progress, options->cancel, options->signing},
                      err);
    return context->packs != NULL;
}

static bool open_executors(fw_task_context *context, fw_error *err)
{
    const fw_run_options *options = context->options;
    context->executors = fw_alloc(options->executors.count * sizeof *context->executors);
    for (size_t i = 0; i < options->executors.count; i++) {
        fw_executor_state *state = &context->executors[i];
        *state = (fw_executor_state){
            options->executors.items[i],
            .images = {.progress = options->progress, .cancel = options->cancel}};
        fw_executor_sync_open(&state->sync, state->executor, context->packs);
    }
    FW_EACH (executor, options->executors)
        if (!options->publishing.release.dry_run &&
            !fw_executor_sweep(*executor, options->progress, options->cancel, err))
            return false;
    return true;
}

static void close_context(fw_task_context *context)
{
    const fw_run_options *options = context->options;
    for (size_t i = 0; context->executors && i < options->executors.count; i++) {
        fw_fetched_clear(&context->executors[i].images);
        fw_executor_sync_close(&context->executors[i].sync);
    }
    free(context->executors);
    fw_publisher_close(&context->publisher);
    if (!context->packs)
        return;
    fw_packs_close(&context->packs);
    int64_t freed = 0;
    FW_AUTO_ERROR fw_error problem = {0};
    if (!fw_pack_folder_prune(options->cache, options->driver.cache_limit, &freed, &problem))
        fw_progress_warn(options->progress, "%s", problem.message);
}

static bool open_context(fw_task_context *context, const fw_outcomes *outcomes, fw_error *err)
{
    const fw_run_options *options = context->options;
    if (options->publishing.release.tag && !options->driver.shard.total) {
        context->publisher = open_publisher(outcomes, options, err);
        if (!context->publisher)
            return false;
    }
    return (options->publishing.release.dry_run ||
            (prepare_out(options->out, err) && open_packs(context, err))) &&
           open_executors(context, err);
}

/* With --shard, a job has done as well as the shard of its group. */
static void follow_shards(fw_outcomes *outcomes)
{
    FW_EACH (outcome, *outcomes) {
        if (outcome->state == FW_JOB_WAITING && !outcome->job->module)
            outcome->state = FW_JOB_COMPILED;
        FW_EACH (shard, outcomes->shards)
            if (outcome->state == FW_JOB_WAITING &&
                fw_equal(shard->job->kernel_group, outcome->job->kernel_group))
                outcome->state = shard->state;
    }
}

/* Packs are all that a shard makes, so there they must arrive. */
static void save_packs(fw_outcomes *outcomes, const fw_task_context *context)
{
    FW_AUTO_ERROR fw_error problem = {0};
    if (fw_packs_publish(context->packs, &problem))
        return;
    if (context->options->driver.shard.total)
        fw_error_copy(&outcomes->release_error, &problem);
    else
        fw_progress_warn(context->options->progress, "%s", problem.message);
}

static void run_tasks(fw_outcomes *outcomes, fw_fetched *sources, const fw_task_context *context)
{
    const fw_run_options *options = context->options;
    FW_AUTO_FREE fw_task *items = fw_alloc(outcomes->count * sizeof *items);
    fw_tasks jobs = {items, outcomes->count};
    for (size_t i = 0; i < jobs.count; i++) {
        FW_AUTO_ERROR fw_error told_before = {0};
        items[i].outcome = &outcomes->items[i];
        items[i].executors = fw_eligible_executors(outcomes->items[i].job, options, &told_before);
    }
    if (!options->publishing.release.dry_run) {
        fw_image_pins_add(&jobs, options);
        fw_prefetch(&jobs, sources, context);
    }
    FW_AUTO(fw_task_list_clear) fw_task_list list = {0};
    fw_task_list_fill(&list, &jobs, outcomes, context);
    FW_EACH (machine, list.scheduler.machines)
        if (options->containers && (size_t)options->containers < machine->width)
            machine->width = (size_t)options->containers;
    fw_workers_run(&list, context);
    if (context->packs && !fw_cancelled(options->cancel))
        save_packs(outcomes, context);
    if (options->driver.shard.total)
        follow_shards(outcomes);
    outcomes->out_of_time = options->deadline > 0 && fw_now() >= options->deadline;
}

static void finish_release(fw_publisher *publisher, fw_outcomes *outcomes,
                           const fw_run_options *options)
{
    bool failed = false;
    FW_EACH (outcome, *outcomes)
        failed |= outcome->error.kind != FW_ERROR_NONE;
    /* Beside failed jobs, this error would not be the one that ends the command. */
    if (!fw_publisher_finish(publisher, &outcomes->release_error) && failed)
        fw_progress_error(options->progress, &outcomes->release_error);
}

bool fw_run(const fw_plan *plan, const fw_run_options *options, fw_outcomes *outcomes,
            fw_error *err)
{
    FW_EACH (job, plan->jobs)
        FW_APPEND(*outcomes)->job = job;
    FW_AUTO(fw_fetched_clear)
    fw_fetched fetched = {.progress = options->progress, .cancel = options->cancel};
    if (!fw_find_up_to_date(plan, outcomes, &fetched, options, err))
        return false;
    fw_cancel stop = {.deadline = options->deadline, .parent = options->cancel};
    FW_AUTO(close_context) fw_task_context context = {.options = options, .stop = &stop};
    if (!open_context(&context, outcomes, err))
        return false;
    run_tasks(outcomes, &fetched, &context);
    if (context.publisher && !fw_cancelled(options->cancel))
        finish_release(context.publisher, outcomes, options);
    return true;
}
