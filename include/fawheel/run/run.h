/* Carrying out a plan: checks first, then the jobs side by side, each published as it passes. */
#pragma once

#include "fawheel/plan/plan.h"
#include "fawheel/run/options.h"
#include "fawheel/run/outcome.h"

/* Blocks until every job has ended and only kept containers are left. False means that the run
 * could not begin; failed jobs show only in `outcomes`, which borrow from `plan`. */
FW_MUST_USE bool fw_run(const fw_plan *plan, const fw_run_options *options, fw_outcomes *outcomes,
                        fw_error *err);
