/* A command as a process of this machine. */
#pragma once

#include "fawheel/executor/executor.h"

/* Runs `execution->command` in `folder` with a clean environment. Nothing in its process group
 * outlives the call, and it is asked to stop if fawheel dies. */
FW_MUST_USE bool fw_local_run(const fw_execution *execution, const char *folder, fw_exit *exit,
                              const fw_cancel *cancel, fw_error *err);
