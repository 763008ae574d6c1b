/* A wheel's job, or one shard of a kernel group, on its way through a run. */
#ifndef FAWHEEL_RUN_TASK_H
#define FAWHEEL_RUN_TASK_H

#include "fawheel/protocol/call.h"
#include "post.h"

/* Borrows its outcome and source. */
typedef struct {
    fw_outcome *outcome;
    const fw_source *source; /* Set if a container has to run. */
    uint64_t executors;      /* A bit for each one that can run it. */
    fw_strings selections;   /* For a shard: the kernels of the group's other jobs. */
    int tries;
} fw_task;

/* All zeroes is empty. */
typedef FW_ARRAY(fw_task) fw_tasks;

/* What the tasks of a run have in common. All of it is borrowed. */
typedef struct {
    const fw_run_options *options;
    fw_post *posts;          /* One for each executor. */
    fw_packs *depot;         /* May be NULL. */
    fw_publisher *publisher; /* May be NULL. */
    fw_cancel *stop;         /* Also fires for --fail-fast and --time-budget. */
} fw_task_context;

/* Builds a waiting job, and publishes its wheels or those that were present. Blocks; the result
 * is in the task's outcome. An upload needs no `post`. Different tasks may run on different
 * threads. */
fw_failure_kind fw_task_run(const fw_task *task, fw_post *post, const fw_task_context *context);

#endif
