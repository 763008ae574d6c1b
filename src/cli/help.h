/* Help, derived from the table of commands. */
#pragma once

#include "args.h"

/* The help of the command in `args`; without one, the list of commands. The caller frees it. */
FW_MUST_USE char *fw_help_text(const fw_command *const *commands, const fw_args *args,
                               const fw_terminal *terminal);
