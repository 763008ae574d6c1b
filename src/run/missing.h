/* Which of the kernels that jobs ask for are in no pack. */
#ifndef FAWHEEL_RUN_MISSING_H
#define FAWHEEL_RUN_MISSING_H

#include "fawheel/plan/job.h"
#include "fawheel/run/depot.h"

/* All are of one kernel group, and borrowed. */
typedef FW_ARRAY(const fw_job *) fw_group_jobs;

/* How many kernels the jobs would have to compile; -1 if the packs do not tell. */
int fw_missing_kernels(const fw_group_jobs *jobs, fw_depot *depot);

#endif
