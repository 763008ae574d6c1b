/* A plan as people and programs read it. Passwords in URLs are hidden. */
#ifndef FAWHEEL_PLAN_RENDER_H
#define FAWHEEL_PLAN_RENDER_H

#include "fawheel/plan/plan.h"

typedef enum {
    FW_PLAN_TABLE,
    FW_PLAN_JSON,
    FW_PLAN_GITHUB
} fw_plan_format;

/* Appends the plan, with a final newline. The table holds the refusals and the forecast but not
 * the warnings and notices, which belong on standard error; the JSON holds them all. Fails only
 * if the jobs need more platforms and runners than a GitHub matrix has entries. */
FW_MUST_USE bool fw_plan_render(const fw_plan *plan, fw_plan_format format, fw_text *out,
                                fw_error *err);

/* The document behind FW_PLAN_JSON, for a caller that adds to it. */
FW_MUST_USE json_t *fw_plan_document(const fw_plan *plan);

#endif
