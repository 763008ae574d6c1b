/* Fetching a job's source, with progress. */
#pragma once

#include "fawheel/plan/job.h"
#include "fawheel/source/source.h"
#include "fawheel/term/progress.h"

/* The job's source, with a row in `progress` if that takes any work. See fw_source_get(). */
FW_MUST_USE fw_source *fw_job_source(const fw_job *job, fw_progress *progress,
                                     const fw_cancel *cancel, fw_error *err);
