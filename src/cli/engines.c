#include "engines.h"

#include "cli.h"

/* With others to take the work, a restart is not worth the usual wait. */
#define PATIENCE_AMONG_SEVERAL 20

bool fw_engines_parse(const fw_call *call, fw_resources cap, fw_executors *executors, fw_error *err)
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
        if (!fw_strings_contain(&seen, *text) &&
            !fw_executor_parse(FW_APPEND(*executors), *text, defaults, err))
            return false;
        fw_strings_add(&seen, *text);
    }
    return given->count || fw_executor_parse(FW_APPEND(*executors), NULL, defaults, err);
}

bool fw_engines_connect(const fw_call *call, fw_resources cap, fw_executors *executors,
                        fw_error *err)
{
    FW_AUTO(fw_executors_clear) fw_executors named = {0};
    if (!fw_engines_parse(call, cap, &named, err))
        return false;
    FW_EACH (executor, named) {
        if (fw_executor_connect(executor, call->cancel, err)) {
            *FW_APPEND(*executors) = *executor;
            *executor = (fw_executor){0};
            continue;
        }
        bool is_last_hope = !executors->count && executor + 1 == named.items + named.count;
        if (err->kind != FW_ERROR_UNREACHABLE || is_last_hope)
            return false;
        fw_cli_warn(call, "%s is left out: %s", executor->name, err->message);
        fw_error_clear(err);
    }
    FW_EACH (executor, *executors)
        if (executor->engine && executors->count > 1)
            fw_engine_set_patience(executor->engine, PATIENCE_AMONG_SEVERAL);
    return true;
}
