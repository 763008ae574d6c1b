/* The end of a run, for people and for programs. */
#pragma once

#include "fawheel/base/units.h"
#include "fawheel/run/run.h"

typedef struct {
    char *result; /* For the caller to free. */
    fw_style style;
    fw_label cached;
    fw_label time;
} fw_summary_cells;

/* What the closing table says of one job. */
FW_MUST_USE fw_summary_cells fw_summary_row(const fw_outcome *outcome);

/* Appends the closing table, the wheels, why kernels missed, and each failure in full. */
void fw_summary_render(const fw_plan *plan, const fw_outcomes *outcomes, const char *out,
                       const fw_terminal *terminal, fw_text *text);
/* Adds "jobs", "shards" and "refused" to `document`. */
void fw_summary_describe(const fw_plan *plan, const fw_outcomes *outcomes, json_t *document);
/* False, with the error that picks the exit code, if any cell is left without its result. */
FW_MUST_USE bool fw_summary_verdict(const fw_plan *plan, const fw_outcomes *outcomes, bool dry_run,
                                    fw_error *err);
