/* One cell on its way to becoming a job, and the steps that take it there. */
#ifndef FAWHEEL_PLAN_DRAFT_H
#define FAWHEEL_PLAN_DRAFT_H

#include "fawheel/plan/plan.h"
#include "fawheel/project/lookup.h"

typedef struct {
    const fw_cell *cell;
    const fw_facts *facts;
    const fw_plan_options *options;
    json_t *shared; /* An object, for one plan: what its jobs hold one copy of. */

    fw_job job;
    char *refusal;
    fw_strings warnings;
    fw_strings notices;

    /* What each step leaves for the later ones. */
    fw_facts_entry tag;
    const json_t *rules; /* The tag's, for this backend. */
    char *subject;       /* For messages: "flash-attn 2.8.3". */
    bool by_commit;
    char *torch_class;
    const char *nightly; /* The job's torch from its ".dev" on; "" if it has none. */
    bool old_abi;
    fw_strings segments; /* What the label must add, since the wheel holds less than usual. */
} fw_draft;

/* Runs every step on a draft that has its first four fields. False if the cell is refused. */
bool fw_draft_complete(fw_draft *draft);
void fw_draft_clear(fw_draft *draft);

/* The steps, in order. Each returns false once it has refused the cell. */
bool fw_choose_source(fw_draft *draft);
bool fw_choose_torch(fw_draft *draft);
bool fw_choose_image(fw_draft *draft);
bool fw_choose_targets(fw_draft *draft);
bool fw_choose_kernels(fw_draft *draft);
bool fw_choose_name(fw_draft *draft);
bool fw_choose_recipe(fw_draft *draft);
bool fw_choose_group(fw_draft *draft);

FW_PRINTF(2) bool fw_refuse(fw_draft *draft, const char *format, ...);
FW_PRINTF(2) void fw_warn(fw_draft *draft, const char *format, ...);
FW_PRINTF(2) void fw_notice(fw_draft *draft, const char *format, ...);

bool fw_draft_is_rocm(const fw_draft *draft);
bool fw_draft_is_windows(const fw_draft *draft);
/* "CUDA" or "ROCm". */
const char *fw_draft_toolkit_name(const fw_draft *draft);
void fw_draft_set_env(fw_draft *draft, const char *name, const char *value);
/* Sets upstream's FLASH_ATTENTION_DISABLE_* switch for a feature. */
void fw_draft_switch_off(fw_draft *draft, const char *feature);
/* `template` with {cuda}, {rocm}, {python} and {torch} filled in. NULL after a refusal. */
FW_MUST_USE char *fw_draft_fill(fw_draft *draft, const char *template);

/* `prefix`, then `word` in capitals. */
FW_MUST_USE char *fw_macro_name(const char *prefix, const char *word);

#endif
