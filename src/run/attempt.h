/* One run of the driver for a task: its container, its log, its time limit and its packs. */
#pragma once

#include "context.h"

/* All of it is borrowed. */
typedef struct {
    const fw_task *task;
    fw_executor_state *state;
    const fw_task_context *context;
    const char *title;
    fw_progress_row *row;
    const char *staging;     /* Receives the wheels. */
    fw_failure_kind failure; /* Is filled in. */
} fw_attempt;

/* The driver's record, with the image. Fills the outcome's log, excerpt and shell. */
FW_MUST_USE json_t *fw_attempt_run(fw_attempt *attempt, fw_error *err);
