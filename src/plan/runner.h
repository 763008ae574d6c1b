/* The GitHub Actions runner of a job. */
#pragma once

#include "fawheel/plan/job.h"

/* A new array for `runs-on`. `self-hosted` alone matches any machine, so it gains the job's system
 * and CPU, unless the labels name their own. */
FW_MUST_USE json_t *fw_runner_labels(const fw_job *job);
