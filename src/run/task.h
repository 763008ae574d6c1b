/* Carrying out one task: building, delivering and uploading. */
#pragma once

#include "context.h"

/* Builds a waiting job, and publishes its wheels or those that were present. Blocks; the result
 * is in the task's outcome. An upload needs no `state`. Different tasks may run on different
 * threads. */
fw_failure_kind fw_task_run(const fw_task *task, fw_executor_state *state,
                            const fw_task_context *context);
