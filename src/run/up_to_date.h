/* Settling the jobs that need no container: their wheel exists, or no engine can run them. */
#pragma once

#include "fawheel/plan/plan.h"
#include "fawheel/run/options.h"
#include "fawheel/run/outcome.h"
#include "fetched.h"

/* Leaves FW_JOB_WAITING only on the jobs to build. Fails if the releases cannot be listed. */
FW_MUST_USE bool fw_find_up_to_date(const fw_plan *plan, fw_outcomes *outcomes, fw_fetched *fetched,
                                    const fw_run_options *options, fw_error *err);
