/* Running a task as a Job. */
#pragma once

#include "api.h"
#include "job.h"

#define FW_EXIT_KILLED (128 + 9)

/* Like fw_executor_run(). Whatever happens, the Job is deleted; if this process dies, the pod ends
 * by itself. */
FW_MUST_USE bool fw_cluster_run(fw_cluster *cluster, const fw_pod_task *task,
                                fw_execution_result *result, const fw_cancel *cancel,
                                fw_error *err);
