/* A job on its way through a run. */
#ifndef FAWHEEL_RUN_TASK_H
#define FAWHEEL_RUN_TASK_H

#include "fawheel/engine/image.h"
#include "fawheel/run/run.h"
#include "fawheel/source/source.h"

/* All of it is borrowed. `source` and `image` are set if the job has to be built. */
typedef struct {
    fw_outcome *outcome;
    const fw_source *source;
    const fw_image *image;
} fw_task;

/* What the tasks of a run have in common. All of it is borrowed. */
typedef struct {
    const fw_plan *plan;
    const fw_run_options *options;
    fw_publisher *publisher; /* May be NULL. */
    const fw_cancel *cancel; /* Also fires for --fail-fast. */
} fw_task_context;

/* Builds a waiting job, and publishes its wheels or those that were present. Blocks; the result
 * is in the task's outcome. Different tasks may run on different threads. */
void fw_task_run(const fw_task *task, const fw_task_context *context);

#endif
