#include "fawheel/run/run.h"

#include <stdlib.h>

#include "crew.h"
#include "fawheel/engine/container.h"
#include "staging.h"
#include "triage.h"

void fw_outcomes_clear(fw_outcomes *outcomes)
{
    FW_EACH (outcome, *outcomes) {
        fw_error_clear(&outcome->error);
        fw_strings_clear(&outcome->excerpt);
        free(outcome->log_path);
        free(outcome->release_tag);
        free(outcome->difference);
        json_decref(outcome->record);
        json_decref(outcome->uploads);
    }
    free(outcomes->items);
    fw_error_clear(&outcomes->closing);
    *outcomes = (fw_outcomes){0};
}

static fw_publisher *open_publisher(const fw_outcomes *outcomes, const fw_run_options *options,
                                    fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    fw_publisher_options publishing = options->publishing;
    publishing.planned_names = &names;
    FW_EACH (outcome, *outcomes) {
        const fw_job *job = outcome->job;
        if (outcome->state == FW_JOB_WAITING) {
            fw_strings_add(&names, job->wheel);
            publishing.planned_unnamed += job->module && fw_starts_with(job->platform, "linux");
        }
        size_t index;
        const json_t *wheel;
        json_array_foreach (json_object_get(outcome->record, "wheels"), index, wheel)
            fw_strings_add(&names, fw_json_string(wheel, "name"));
    }
    return fw_publisher_open(options->github, &publishing, err);
}

/* Clears away what killed runs left, and finds out now if the wheels will have nowhere to go. */
static bool tidy_up(const fw_run_options *options, fw_error *err)
{
    int removed = 0;
    if (!fw_container_remove_orphans(options->site.engine, &removed, options->cancel, err))
        return false;
    if (removed)
        fw_progress_note(options->progress, "removed %d container%s of a run that was killed",
                         removed, removed == 1 ? "" : "s");
    fw_staging_sweep(options->out);
    FW_AUTO(fw_staging_close) fw_staging trial = {0};
    return fw_staging_open(&trial, options->out, err) ||
           fw_error_hint(err, "give --out a folder that you can write to");
}

/* Every source and image is fetched before any job starts, so that a mistake shows at once. */
static void supply(fw_task *tasks, size_t count, fw_supplies *supplies,
                   const fw_run_options *options, fw_cancel *stop)
{
    for (size_t turn = 0; turn < 2 * count && !fw_cancelled(stop); turn++) {
        fw_task *task = &tasks[turn % count];
        fw_outcome *outcome = task->outcome;
        if (outcome->state != FW_JOB_WAITING)
            continue;
        if (turn < count)
            task->source = fw_supplies_source(supplies, outcome->job, options, &outcome->error);
        else
            task->image = fw_supplies_image(supplies, outcome->job, options, &outcome->error);
        if (outcome->error.kind == FW_ERROR_CANCELLED) {
            fw_error_clear(&outcome->error);
        } else if (outcome->error.kind) {
            outcome->state = FW_JOB_FAILED;
            if (options->fail_fast)
                fw_cancel_request(stop);
        }
    }
}

static void run_tasks(fw_outcomes *outcomes, fw_supplies *supplies, fw_task_context context)
{
    fw_cancel stop = {.parent = context.options->cancel};
    context.cancel = &stop;
    FW_AUTO_FREE fw_task *tasks = fw_alloc(outcomes->count * sizeof *tasks);
    for (size_t i = 0; i < outcomes->count; i++)
        tasks[i].outcome = &outcomes->items[i];
    if (!context.options->publishing.dry_run)
        supply(tasks, outcomes->count, supplies, context.options, &stop);

    size_t count = 0;
    for (size_t i = 0; i < outcomes->count; i++)
        if (tasks[i].image || (tasks[i].outcome->state == FW_JOB_PRESENT && context.publisher))
            tasks[count++] = tasks[i];
    fw_crew_run(tasks, count, &context, &stop);
}

static void finish_release(fw_publisher *publisher, fw_outcomes *outcomes,
                           const fw_run_options *options)
{
    bool failed = false;
    FW_EACH (outcome, *outcomes)
        failed |= outcome->error.kind != FW_ERROR_NONE;
    /* Beside failed jobs, this error would not be the one that ends the command. */
    if (!fw_publisher_finish(publisher, &outcomes->closing) && failed)
        fw_progress_error(options->progress, &outcomes->closing);
}

bool fw_run(const fw_plan *plan, const fw_run_options *options, fw_outcomes *outcomes,
            fw_error *err)
{
    FW_EACH (job, plan->jobs)
        FW_APPEND(*outcomes)->job = job;
    FW_AUTO(fw_supplies_clear) fw_supplies supplies = {0};
    if (!fw_triage(plan, outcomes, &supplies, options, err))
        return false;
    FW_AUTO(fw_publisher_free) fw_publisher *publisher = NULL;
    if (options->publishing.tag) {
        publisher = open_publisher(outcomes, options, err);
        if (!publisher)
            return false;
    }
    if (!options->publishing.dry_run && !tidy_up(options, err))
        return false;
    run_tasks(outcomes, &supplies,
              (fw_task_context){.plan = plan, .options = options, .publisher = publisher});
    if (publisher && !fw_cancelled(options->cancel))
        finish_release(publisher, outcomes, options);
    return true;
}
