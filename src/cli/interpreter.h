/* The user's Python: finding it, and running the driver's scripts in it. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/base/process.h"

/* Runs the driver's `script`, such as "environment/inspect_python.py", and gives the JSON object on
 * its last line. `how.words` are the Python and one argument. */
FW_MUST_USE json_t *fw_interpreter_run(const char *script, fw_question how, fw_error *err);

/* How the Python at `path` describes itself. With NULL, that is that of an active environment; else
 * the first with a torch of python3 on PATH, ./.venv and the one beside fawheel. */
FW_MUST_USE json_t *fw_interpreter_find(const char *path, const fw_cancel *cancel, fw_error *err);
