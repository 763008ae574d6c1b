/* The wheels that a command's operands name. */
#pragma once

#include "args.h"

/* Appends each file, and the wheels in each folder. A path that is missing, or no wheel at all,
 * is an FW_ERROR_USAGE. Warns on stderr, so call it before opening a progress display. */
FW_MUST_USE bool fw_wheel_paths(const fw_call *call, fw_strings *paths, fw_error *err);
