/* The repository that --repo names, for commands that have no progress display open. */
#ifndef FAWHEEL_CLI_REPOSITORY_H
#define FAWHEEL_CLI_REPOSITORY_H

#include "fawheel/cli/args.h"
#include "fawheel/github/client.h"

/* Leaves `github` NULL if no repository is named. Waits are announced on stderr. */
FW_MUST_USE bool fw_cli_repository(const fw_call *call, fw_github **github, fw_error *err);

#endif
