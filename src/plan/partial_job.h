/* One cell on its way to becoming a job. */
#pragma once

#include "fawheel/matrix/cells.h"
#include "fawheel/plan/job.h"
#include "fawheel/plan/options.h"
#include "fawheel/project/facts.h"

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
    fw_table_entry tag;
    const json_t *rules; /* The tag's, for this backend. */
    char *subject;       /* For messages: the project's name and version. */
    char *torch_class;
    const char *gpu_class; /* The class whose GPU code it has, if that is another. */
    const char *nightly;   /* The job's torch from its ".dev" on; "" if it has none. */
    bool old_abi;
    fw_strings segments; /* What the label must add, since the wheel holds less than usual. */
} fw_partial_job;

/* Copies the cell's plain values into the job. The first four fields must be set. */
void fw_partial_start(fw_partial_job *partial);
void fw_partial_clear(fw_partial_job *partial);

FW_PRINTF(2) bool fw_refuse(fw_partial_job *partial, const char *format, ...);
FW_PRINTF(2) void fw_warn(fw_partial_job *partial, const char *format, ...);
FW_PRINTF(2) void fw_notice(fw_partial_job *partial, const char *format, ...);

/* Whether the facts gave any of its versions. Nobody asked for it then, so it takes no guess. */
bool fw_partial_follows(const fw_partial_job *partial);
bool fw_partial_is_rocm(const fw_partial_job *partial);
bool fw_partial_is_windows(const fw_partial_job *partial);
/* "CUDA" or "ROCm". */
const char *fw_partial_toolkit_name(const fw_partial_job *partial);
/* Does nothing if `name` is NULL, as it is for a variable that the project lacks. */
void fw_partial_set_env(fw_partial_job *partial, const char *name, const char *value);
/* Adds to the job's `choices`, unless `words` is empty. */
void fw_partial_note_choice(fw_partial_job *partial, fw_key key, const fw_strings *words);
/* Sets the project's switch that leaves a feature out. */
void fw_partial_switch_off(fw_partial_job *partial, const char *feature);
/* `template` with {cuda}, {rocm}, {python} and {torch} filled in. NULL after a refusal. */
FW_MUST_USE char *fw_partial_fill(fw_partial_job *partial, const char *template);

/* `prefix`, then `word` in capitals. */
FW_MUST_USE char *fw_macro_name(const char *prefix, const char *word);
