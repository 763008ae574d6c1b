/* How long compilers have really taken for this user, over what the plan expected. */
#pragma once

#include "fawheel/run/outcome.h"

/* An object with a factor for each fw_job_pace_name(). Empty if nothing can be read. */
FW_MUST_USE json_t *fw_paces_load(void);
/* Keeps those that the jobs report, and tells whether it did. Only forecasts depend on that. */
bool fw_paces_learn(const fw_outcomes *outcomes);
