/* The parts of `build` that `cache audit` uses too. */
#pragma once

#include "args.h"
#include "fawheel/run/run.h"

/* Shows a run's outcomes; false, with `err` filled, if the command has failed. */
typedef bool fw_build_report(const fw_plan *plan, const fw_outcomes *outcomes,
                             const fw_run_options *options, const fw_call *call, fw_error *err);

/* The closing table, or its JSON. */
fw_build_report fw_build_summary;

/* Plans and runs the matrix on the command line, which also supplies the rest of `options`. */
FW_MUST_USE bool fw_build_run(const fw_call *call, fw_run_options options, fw_build_report *report,
                              fw_error *err);

/* The last part of that, for a caller with a plan and open executors. It shows the progress. */
FW_MUST_USE bool fw_build_plan(const fw_plan *plan, fw_run_options *options,
                               fw_build_report *report, const fw_call *call, fw_error *err);
