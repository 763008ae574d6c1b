#include "roster.h"

#include <stdlib.h>

#include "missing.h"

void fw_roster_clear(fw_roster *roster)
{
    FW_EACH (task, roster->tasks)
        fw_strings_clear(&task->selections);
    free(roster->tasks.items);
    free(roster->uploads.items);
    fw_queue_clear(&roster->queue);
}

static void add_machines(fw_queue *queue, const fw_task_context *context)
{
    for (size_t i = 0; i < context->options->sites.count; i++) {
        const fw_site *site = &context->options->sites.items[i];
        fw_resources budget = fw_site_budget(site);
        int cpus = fw_budget_parallelism(budget, (fw_parallelism){.nvcc_threads = 1}).max_jobs;
        for (int pod = 0; pod < (site->cluster ? site->pods : 1); pod++)
            *FW_APPEND(queue->machines) = (fw_machine){
                .site = i, .cpus = cpus, .width = site->cluster ? 1 : fw_queue_width(budget)};
    }
}

static bool compiles(const fw_task *task)
{
    return task->outcome->state == FW_JOB_WAITING && task->outcome->job->module && task->source &&
           task->sites;
}

static bool is_in_group(const fw_task *task, const fw_task *lead)
{
    return compiles(task) &&
           fw_equal(task->outcome->job->kernel_group, lead->outcome->job->kernel_group);
}

static int count_shards(const fw_roster *roster, const fw_tasks *jobs, const fw_task *lead,
                        const fw_task_context *context)
{
    if (context->options->shard.total || !context->depot)
        return context->options->shard.total != 0;
    fw_group_jobs group = {0};
    int units = 0;
    FW_EACH (task, *jobs) {
        if (!is_in_group(task, lead))
            continue;
        *FW_APPEND(group) = task->outcome->job;
        units = task->outcome->job->units > units ? task->outcome->job->units : units;
    }
    int missing = fw_missing_kernels(&group, context->depot);
    free(group.items);
    return missing ? fw_queue_shards(&roster->queue, lead->sites, missing > 0 ? missing : units)
                   : 0;
}

static void add_selections(const fw_tasks *jobs, const fw_task *lead, fw_strings *selections)
{
    FW_EACH (task, *jobs) {
        FW_AUTO_FREE char *head_dims = fw_strings_join(&task->outcome->job->head_dims, ",");
        FW_AUTO_FREE char *dtypes = fw_strings_join(&task->outcome->job->dtypes, ",");
        FW_AUTO_FREE char *selection = fw_format("%s/%s", head_dims, dtypes);
        if (is_in_group(task, lead) && !fw_strings_contain(selections, selection))
            fw_strings_add(selections, selection);
    }
}

/* The first job of each group lends its Python and torch to the shards. */
static void add_shards(fw_roster *roster, const fw_tasks *jobs, fw_outcomes *outcomes,
                       const fw_task_context *context)
{
    FW_AUTO_STRINGS fw_strings seen = {0};
    FW_EACH (lead, *jobs) {
        const fw_job *job = lead->outcome->job;
        if (!compiles(lead) || fw_strings_contain(&seen, job->kernel_group))
            continue;
        fw_strings_add(&seen, job->kernel_group);
        int total = count_shards(roster, jobs, lead, context);
        for (int number = 1; number <= total; number++) {
            fw_shard shard = context->options->shard;
            if (!shard.total)
                shard = (fw_shard){number, total};
            *FW_APPEND(outcomes->shards) = (fw_outcome){.job = job, .shard = shard};
            fw_task *task = FW_APPEND(roster->tasks);
            *task = (fw_task){.source = lead->source, .sites = lead->sites};
            add_selections(jobs, lead, &task->selections);
        }
    }
    for (size_t i = 0; i < roster->tasks.count; i++) /* Only now do they stay where they are. */
        roster->tasks.items[i].outcome = &outcomes->shards.items[i];
}

void fw_roster_fill(fw_roster *roster, const fw_tasks *jobs, fw_outcomes *outcomes,
                    const fw_task_context *context)
{
    add_machines(&roster->queue, context);
    add_shards(roster, jobs, outcomes, context);
    for (size_t i = 0; i < jobs->count && !context->options->shard.total; i++) {
        const fw_task *task = &jobs->items[i];
        if (task->outcome->state == FW_JOB_WAITING && task->source && task->sites)
            *FW_APPEND(roster->tasks) = *task;
        else if (task->outcome->state == FW_JOB_PRESENT && context->publisher)
            *FW_APPEND(roster->uploads) = *task;
    }
    FW_EACH (task, roster->tasks)
        fw_queue_add(&roster->queue, task->outcome->job, task->sites, task->outcome->shard.total);
}
