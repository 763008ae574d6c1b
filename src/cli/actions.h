/* What a run tells GitHub Actions: folded logs, annotations and the step's summary. */
#pragma once

#include "command.h"
#include "fawheel/run/run.h"

/* Does nothing outside Actions. Commands go to standard error, which the runner reads too. */
void fw_actions_report(const fw_plan *plan, const fw_outcomes *outcomes, const fw_call *call);
/* Only the annotations for the plan's refused cells. */
void fw_actions_refusals(const fw_plan *plan);
