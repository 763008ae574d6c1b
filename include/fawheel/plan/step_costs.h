/* The time and memory of each compiler step of a job, from its project's measurements. This is
 * the one model behind the plan's forecast, MAX_JOBS, and the driver's budget and time left.
 * docs/protocol.md describes the table, as `costs` in job.json. */
#pragma once

#include "fawheel/plan/job.h"

/* What the table of a job depends on. */
typedef struct {
    const fw_project *project;
    fw_backend backend;
    const fw_strings *targets;  /* Those of one unit. */
    const fw_strings *disabled; /* Features. */
    bool whole;                 /* The compiler cannot be taken apart. */
} fw_cost_basis;

/* An array with an entry for each kind of unit. The last takes any unit. */
FW_MUST_USE json_t *fw_step_costs(fw_cost_basis basis);

/* The bytes that the largest step needs, of the kinds that a wheel holds. */
int64_t fw_step_costs_peak(const json_t *costs);
/* The same for a complete CUDA wheel of the default project, where there is no job. */
int64_t fw_usual_peak(void);
