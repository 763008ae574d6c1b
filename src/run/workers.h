/* The threads that work through a run's tasks, one for each running container. */
#pragma once

#include "task_list.h"

/* Blocks until each task has run, or until the context's token has fired and the running ones have
 * ended. With --fail-fast, a failed task fires it. */
void fw_workers_run(fw_task_list *list, const fw_task_context *context);
