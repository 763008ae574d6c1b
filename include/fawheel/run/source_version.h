/* Names for the wheels whose version only their source can tell. */
#pragma once

#include "fawheel/base/cancel.h"
#include "fawheel/plan/plan.h"
#include "fawheel/source/request.h"
#include "fawheel/term/progress.h"

/* Fetches the source of each job with `version_is_guess`, without submodules, and gives the job
 * that source's version. A source that cannot tell leaves the guess, and a warning in the plan.
 * Fails only if cancelled. */
FW_MUST_USE bool fw_name_from_sources(fw_plan *plan, fw_progress *progress, const fw_cancel *cancel,
                                      fw_error *err);

/* The version that the project's files have at the commit of `request`, for the caller to free. */
FW_MUST_USE char *fw_version_at_commit(const fw_project *project, const fw_source_request *request,
                                       fw_error *err);
