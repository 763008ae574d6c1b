/* Laying out a run's work: the machines, and a shard or a wheel for each entry of the scheduler. */
#pragma once

#include "context.h"
#include "scheduler.h"

/* All zeroes is empty. The scheduler has an entry for each task. */
typedef struct {
    fw_tasks tasks;
    fw_scheduler scheduler;
    fw_tasks uploads; /* Of wheels that exist, which need no machine. */
} fw_task_list;

/* Takes those of `jobs` that have something left to do. The shards' outcomes go into `outcomes`. */
void fw_task_list_fill(fw_task_list *list, const fw_tasks *jobs, fw_outcomes *outcomes,
                       const fw_task_context *context);
void fw_task_list_clear(fw_task_list *list);
