/* Fetching every source, pack and image before any job starts, so that a mistake shows at once. */
#pragma once

#include "context.h"

/* Gives each waiting task its source, and leaves it only the executors that have its image. One
 * that lacks either has failed. The executors work side by side. */
void fw_prefetch(fw_tasks *tasks, fw_fetched *sources, const fw_task_context *context);
