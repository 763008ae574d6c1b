/* Laying out a run's work: the machines, and a shard or a wheel for each entry of the queue. */
#ifndef FAWHEEL_RUN_ROSTER_H
#define FAWHEEL_RUN_ROSTER_H

#include "queue.h"
#include "task.h"

/* All zeroes is empty. The queue has an entry for each task. */
typedef struct {
    fw_tasks tasks;
    fw_queue queue;
    fw_tasks uploads; /* Of wheels that exist, which need no machine. */
} fw_roster;

/* Takes those of `jobs` that have something left to do. The shards' outcomes go into `outcomes`. */
void fw_roster_fill(fw_roster *roster, const fw_tasks *jobs, fw_outcomes *outcomes,
                    const fw_task_context *context);
void fw_roster_clear(fw_roster *roster);

#endif
