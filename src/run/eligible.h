/* Which executors can run a job. */
#pragma once

#include "fawheel/run/options.h"

/* A bit for each executor that can run the job, and emulation only if none has its CPU. If there is
 * none, `err` says why. */
FW_MUST_USE uint64_t fw_eligible_executors(const fw_job *job, const fw_run_options *options,
                                           fw_error *err);
