#include "engines.h"

#include "cli.h"

static bool add(fw_executors *executors, const char *address, fw_executor_defaults defaults,
                fw_error *err)
{
    fw_executor *executor = fw_executor_new(address, defaults, err);
    if (executor)
        *FW_APPEND(*executors) = executor;
    return executor != NULL;
}

bool fw_engines_parse(const fw_call *call, const char *usual, fw_resources cap,
                      fw_executors *executors, fw_error *err)
{
    const fw_strings *given = fw_args_list(call->args, "engine");
    const fw_executor_defaults defaults = {fw_args_string(call->args, "cache"),
                                           fw_args_string(call->args, "network"), cap};
    if (given->count > FW_MOST_EXECUTORS) {
        fw_fail(err, FW_ERROR_USAGE, "%zu engines are more than the limit of %d", given->count,
                FW_MOST_EXECUTORS);
        return fw_error_hint(err, "split the matrix with --only, or use Kubernetes");
    }
    FW_AUTO_STRINGS fw_strings seen = {0};
    FW_EACH (text, *given) {
        if (!fw_strings_contain(&seen, *text) && !add(executors, *text, defaults, err))
            return false;
        fw_strings_add(&seen, *text);
    }
    return given->count || add(executors, usual, defaults, err);
}

bool fw_engines_connect(const fw_call *call, const char *usual, fw_resources cap,
                        fw_executors *executors, fw_error *err)
{
    FW_AUTO(fw_executors_close) fw_executors named = {0};
    if (!fw_engines_parse(call, usual, cap, &named, err))
        return false;
    FW_EACH (executor, named) {
        if (fw_executor_open(*executor, call->cancel, err)) {
            if ((*executor)->notice)
                fw_cli_note(call, "%s", (*executor)->notice);
            *FW_APPEND(*executors) = FW_STEAL(*executor);
            continue;
        }
        bool is_only_one_left = !executors->count && executor + 1 == named.items + named.count;
        if (err->kind != FW_ERROR_UNREACHABLE || is_only_one_left)
            return false;
        fw_cli_warn(call, "%s is left out: %s", (*executor)->name, err->message);
        fw_error_clear(err);
    }
    FW_EACH (executor, *executors)
        if (executors->count > 1)
            fw_executor_hurry(*executor);
    return true;
}
