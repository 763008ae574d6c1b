/* Which of the kernels that jobs ask for are in no pack. */
#pragma once

#include "fawheel/cache/packs.h"
#include "fawheel/plan/job.h"

/* All are of one kernel group, and borrowed. */
typedef FW_ARRAY(const fw_job *) fw_group_jobs;

/* How many kernels the jobs would have to compile; -1 if the packs do not tell. */
int fw_missing_kernels(const fw_group_jobs *jobs, fw_packs *packs);
