#include "task_list.h"

#include <stdlib.h>

#include "fawheel/cache/missing_kernels.h"
#include "fawheel/plan/step_costs.h"

void fw_task_list_clear(fw_task_list *list)
{
    FW_EACH (task, list->tasks)
        fw_strings_clear(&task->selections);
    free(list->tasks.items);
    free(list->uploads.items);
    fw_scheduler_clear(&list->scheduler);
}

static void add_machines(fw_scheduler *scheduler, const fw_task_context *context)
{
    for (size_t i = 0; i < context->options->executors.count; i++) {
        const fw_executor *executor = context->options->executors.items[i];
        fw_resources budget = fw_executor_budget(executor);
        int cpus =
            fw_budget_parallelism(budget, fw_usual_peak(), (fw_parallelism){.nvcc_threads = 1})
                .max_jobs;
        /* Containers share a budget through their cache, so without one each needs a machine. */
        bool is_shared = executor->keeps_cache && !executor->is_this_machine;
        for (int machine = 0; machine < executor->machines; machine++)
            *FW_APPEND(scheduler->machines) = (fw_machine){
                .executor = i, .cpus = cpus, .width = is_shared ? fw_scheduler_width(budget) : 1};
    }
}

static bool compiles(const fw_task *task)
{
    return task->outcome->state == FW_JOB_WAITING && task->outcome->job->module && task->source &&
           task->executors;
}

static bool is_in_group(const fw_task *task, const fw_task *lead)
{
    return compiles(task) &&
           fw_equal(task->outcome->job->kernel_group, lead->outcome->job->kernel_group);
}

static int count_shards(const fw_task_list *list, const fw_tasks *jobs, const fw_task *lead,
                        const fw_task_context *context)
{
    if (context->options->driver.shard.total || !context->packs)
        return context->options->driver.shard.total != 0;
    FW_AUTO_ARRAY fw_group_jobs group = {0};
    int units = 0;
    FW_EACH (task, *jobs) {
        if (!is_in_group(task, lead))
            continue;
        *FW_APPEND(group) = task->outcome->job;
        units = task->outcome->job->units > units ? task->outcome->job->units : units;
    }
    int missing = fw_missing_kernels(&group, context->packs);
    return missing ? fw_scheduler_shards(&list->scheduler, lead->executors,
                                         missing > 0 ? missing : units)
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
static void add_shards(fw_task_list *list, const fw_tasks *jobs, fw_outcomes *outcomes,
                       const fw_task_context *context)
{
    FW_AUTO_STRINGS fw_strings seen = {0};
    FW_EACH (lead, *jobs) {
        const fw_job *job = lead->outcome->job;
        if (!compiles(lead) || fw_strings_contain(&seen, job->kernel_group))
            continue;
        fw_strings_add(&seen, job->kernel_group);
        int total = count_shards(list, jobs, lead, context);
        for (int number = 1; number <= total; number++) {
            fw_shard shard = context->options->driver.shard;
            if (!shard.total)
                shard = (fw_shard){number, total};
            *FW_APPEND(outcomes->shards) = (fw_outcome){.job = job, .shard = shard};
            fw_task *task = FW_APPEND(list->tasks);
            *task = (fw_task){.source = lead->source, .executors = lead->executors};
            add_selections(jobs, lead, &task->selections);
        }
    }
    for (size_t i = 0; i < list->tasks.count; i++) /* Only now do they stay where they are. */
        list->tasks.items[i].outcome = &outcomes->shards.items[i];
}

void fw_task_list_fill(fw_task_list *list, const fw_tasks *jobs, fw_outcomes *outcomes,
                       const fw_task_context *context)
{
    add_machines(&list->scheduler, context);
    add_shards(list, jobs, outcomes, context);
    for (size_t i = 0; i < jobs->count && !context->options->driver.shard.total; i++) {
        const fw_task *task = &jobs->items[i];
        if (task->outcome->state == FW_JOB_WAITING && task->source && task->executors)
            *FW_APPEND(list->tasks) = *task;
        else if (task->outcome->state == FW_JOB_PRESENT && context->publisher)
            *FW_APPEND(list->uploads) = *task;
    }
    FW_EACH (task, list->tasks)
        fw_scheduler_add(&list->scheduler, task->outcome->job, task->executors,
                         task->outcome->shard.total);
}
