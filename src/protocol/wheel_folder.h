/* Which wheels of a `torch-index` folder a job needs. */
#pragma once

#include "fawheel/plan/job.h"

/* Lists the file names of the job's torch, and of the other wheels that its Python and platform
 * can install. Fails if there is no such torch, unless the image may have it. */
FW_MUST_USE bool fw_wheel_folder_select(const fw_job *job, fw_strings *selected, fw_error *err);
