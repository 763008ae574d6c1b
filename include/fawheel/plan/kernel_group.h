/* The names under which a job's kernels are filed. */
#pragma once

#include "fawheel/plan/job.h"

/* Appends the other names that release 0.1.0 gave to the job's kernel group, unless `names` has
 * them. It named a group by the source as it was spelled, and a CK subset by its head dimensions.
 */
void fw_job_former_groups(const fw_job *job, fw_strings *names);
