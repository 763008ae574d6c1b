/* Fetching every source, pack and image before any job starts, so that a mistake shows at once. */
#ifndef FAWHEEL_RUN_PROVISION_H
#define FAWHEEL_RUN_PROVISION_H

#include "task.h"

/* Gives each waiting task its source, and leaves it only the sites that have its image. One that
 * lacks either has failed. The sites work side by side. */
void fw_provision(fw_tasks *tasks, fw_supplies *sources, const fw_task_context *context);

#endif
