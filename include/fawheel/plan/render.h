/* A plan as people and programs read it. Passwords in URLs are hidden. For `pins`, which may
 * be NULL, see plan/pins.h. */
#pragma once

#include "fawheel/plan/plan.h"

#define FW_MOST_WORKFLOW_ENTRIES 256

/* Appends the jobs, the refusals and the expected cost; not the warnings and notices, which belong
 * on standard error. */
void fw_plan_render_table(const fw_plan *plan, const json_t *pins, size_t width, fw_text *text);
/* The same with versions and counts in place of each job and refusal. */
void fw_plan_render_summary(const fw_plan *plan, size_t width, fw_text *text);

/* All of the plan. */
FW_MUST_USE json_t *fw_plan_document(const fw_plan *plan, const json_t *pins);

typedef struct {
    int shards; /* If set, each entry is one share of its jobs' kernels. */
    const json_t *pins;
} fw_workflow_options;

/* Appends one line of JSON. Fails only if a GitHub matrix has too few entries. */
FW_MUST_USE bool fw_plan_render_workflow(const fw_plan *plan, fw_workflow_options options,
                                         fw_text *out, fw_error *err);
