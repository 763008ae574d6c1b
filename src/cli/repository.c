#include "repository.h"

#include "fawheel/base/units.h"
#include "fawheel/cli/cli.h"

static void show_wait(void *call, double seconds, const char *reason)
{
    fw_cli_warn(call, "%s; trying again in %s", reason, fw_duration_label(seconds).text);
}

bool fw_cli_repository(const fw_call *call, fw_github **github, fw_error *err)
{
    const char *name = NULL;
    if (!fw_args_repository(call->args, &name, err))
        return false;
    if (name)
        *github =
            fw_github_new(&(fw_github_options){name, call->cancel, show_wait, (void *)call}, err);
    return !name || *github;
}
