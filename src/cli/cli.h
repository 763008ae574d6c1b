/* The program: the only place that prints errors and picks exit codes. */
#pragma once

#include "command.h"

/* Runs the command in `words` (argv without the program's name) and returns the exit code.
 * Takes over the process's signals. */
int fw_cli_main(const fw_command *const *commands, const char *const *words);

/* Print "note: ..." and "warning: ..." to stderr. While a progress display is open, use that. */
FW_PRINTF(2) void fw_cli_note(const fw_call *call, const char *format, ...);
FW_PRINTF(2) void fw_cli_warn(const fw_call *call, const char *format, ...);
/* Prints styled text for people to stdout, with no word broken at the edge of a terminal. */
void fw_cli_print(const fw_call *call, fw_text *text);
