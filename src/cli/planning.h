/* From the command line to a plan, for commands with fw_matrix_options and fw_cell_options.
 * It takes two steps, so that bad input is reported before an engine is asked for its size. */
#pragma once

#include "args.h"
#include "fawheel/plan/plan.h"

/* All zeroes is empty. */
typedef struct {
    fw_matrix *matrix;
    fw_facts *facts;
    fw_plan_options options;
    fw_resources cap; /* --cpus and --memory; 0 where not given. */
    /* Whether sources may be fetched for the wheels' names. With an engine, they always are. */
    bool reads_sources;
    fw_key_flags cell; /* Borrowed. They replace the command line's flags of those names. */
} fw_planning;

#define FW_AUTO_PLANNING FW_AUTO(fw_planning_clear)
void fw_planning_clear(fw_planning *planning);

/* Reads and checks the matrix, the facts, the selectors, the models and the environment. */
FW_MUST_USE bool fw_planning_read(fw_planning *planning, const fw_call *call, fw_error *err);

/* What --model and --inference ask for. Prints what a model's file leaves in doubt. */
FW_MUST_USE bool fw_planning_read_models(const fw_call *call, fw_model_needs *needs, fw_error *err);

/* Replaces the names that are guesses, for which it fetches sources. */
FW_MUST_USE bool fw_name_plan(fw_plan *plan, const fw_call *call, fw_error *err);

/* Plans with the wheels' true names, for which it may fetch sources. Prints no remark of the
 * plan's, unless a name stays a guess. */
FW_MUST_USE fw_plan *fw_planning_names(const fw_planning *planning, const fw_call *call,
                                       fw_error *err);

/* Plans for an engine of this size, and prints the plan's warnings and notices to stderr.
 * With a NULL `engine`, --cpus and --memory stand in for one, and default to this machine's. */
FW_MUST_USE fw_plan *fw_planning_plan(fw_planning *planning, const fw_resources *engine,
                                      const fw_call *call, fw_error *err);
