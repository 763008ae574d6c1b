/* What the tasks of a run have in common. */
#pragma once

#include "fawheel/cache/executor_sync.h"
#include "fawheel/run/options.h"
#include "fawheel/run/outcome.h"
#include "fetched.h"

/* An executor during a run. */
typedef struct {
    const fw_executor *executor;
    fw_fetched images;
    fw_executor_sync sync;
} fw_executor_state;

/* All of it is borrowed. */
typedef struct {
    const fw_run_options *options;
    fw_executor_state *executors; /* One for each of the options'. */
    fw_packs *packs;              /* NULL if no pack moves in this run. */
    fw_publisher *publisher;      /* May be NULL. */
    fw_cancel *stop;              /* Also fires for --fail-fast and --time-budget. */
} fw_task_context;

/* A wheel's job, or one shard of a kernel group. Borrows its outcome and source. */
typedef struct {
    fw_outcome *outcome;
    const fw_source *source; /* Set if a container has to run. */
    uint64_t executors;      /* A bit for each one that can run it. */
    fw_strings selections;   /* For a shard: the kernels of the group's other jobs. */
    int halvings;            /* How often its budget is to be halved, for lack of memory. */
    int tries;
} fw_task;

/* All zeroes is empty. */
typedef FW_ARRAY(fw_task) fw_tasks;
