#include "fawheel/protocol/call.h"

#include <inttypes.h>

#include "fawheel/base/files.h"
#include "fawheel/base/markup.h"
#include "output.h"

static void add_launcher(const fw_executor *executor, fw_strings *command)
{
    const fw_paths *paths = executor->paths;
    if (fw_starts_with(executor->platform, "win")) {
        fw_strings_split(
            command, "powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass -File", " ");
        fw_strings_take(command, fw_format("%sbundle\\run.ps1", paths->work));
    } else {
        fw_strings_add(command, "sh");
        fw_strings_take(command, fw_format("%s/bundle/run.sh", paths->work));
    }
    const char *const words[] = {"--events", "--cache", paths->cache, "--out", paths->out};
    for (size_t i = 0; i < FW_COUNT(words); i++)
        fw_strings_add(command, words[i]);
    if (paths->build)
        fw_strings_take(command, fw_format("--work=%s", paths->build));
    if (executor->is_this_machine)
        fw_strings_add(command, "--local");
}

static fw_strings command_for(const fw_executor *executor, const fw_driver_options *options)
{
    fw_strings command = {0};
    add_launcher(executor, &command);
    if (options->cache_task)
        fw_strings_take(&command, fw_format("--upkeep=%s", options->cache_task));
    if (options->budget.cpus) {
        fw_strings_take(&command, fw_format("--cpus=%d", options->budget.cpus));
        fw_strings_take(&command, fw_format("--memory=%" PRId64, options->budget.memory));
    }
    fw_strings_take(&command, fw_format("--cache-limit=%" PRId64, options->cache_limit));
    if (options->no_cache)
        fw_strings_add(&command, "--no-cache");
    if (options->no_sampling)
        fw_strings_add(&command, "--no-sampling");
    if (options->packs_checked)
        fw_strings_add(&command, "--packs-checked");
    if (options->no_twin)
        fw_strings_add(&command, "--no-repair");
    if (options->gpu_test)
        fw_strings_add(&command, "--gpu-test");
    if (options->audit)
        fw_strings_take(&command, fw_format("--audit=%d", options->audit));
    if (options->ship)
        fw_strings_add(&command, "--ship");
    if (options->shard.total)
        fw_strings_take(&command,
                        fw_format("--shard=%d/%d", options->shard.number, options->shard.total));
    FW_EACH (selection, options->also)
        fw_strings_take(&command, fw_format("--also=%s", *selection));
    if (options->keep_failed && executor->keeps_failed)
        fw_strings_add(&command, "--keep-failed");
    return command;
}

static void show_stage(void *output, const char *stage, const char *detail)
{
    fw_progress_stage(((fw_driver_output *)output)->row, stage, detail);
}

/* A driver that has reported its failure has left a note, so that started again it only waits. */
static const char *shell_command(void *context)
{
    const fw_driver_output *output = context;
    return output->reported.kind ? output->shell.data : NULL;
}

static bool execute(const fw_executor *executor, const fw_driver_call *call,
                    fw_driver_output *output, fw_execution_result *result, const fw_cancel *cancel,
                    fw_error *err)
{
    FW_AUTO(fw_close_fd) int tar = fw_bundle_write_tar(&call->bundle, err);
    FW_AUTO_STRINGS fw_strings command = command_for(executor, &call->options);
    FW_AUTO_STRINGS fw_strings rescue =
        command_for(executor, &(fw_driver_options){.cache_task = "gather"});
    const fw_paths *paths = executor->paths;
    FW_AUTO_FREE char *script = fw_format("%s/shell", paths->build ? paths->build : paths->work);
    fw_text_add(&output->shell, "sh ");
    fw_add_shell_word(&output->shell, script);
    const fw_execution execution = {
        .runtime = call->runtime,
        .tar_fd = tar,
        .command = command,
        .out = call->out,
        .context = output,
        .on_line = fw_driver_output_add,
        .on_stage = show_stage,
        .shell_command = call->options.keep_failed && executor->keeps_failed ? shell_command : NULL,
        .rescue = call->bundle.known ? rescue : (fw_strings){0},
        .salvage = call->salvage,
    };
    return tar >= 0 && fw_executor_run(executor, &execution, result, cancel, err) &&
           (result->exit.code == 0 ||
            fw_driver_output_explain(output, executor, result->exit, err));
}

bool fw_driver_run(const fw_executor *executor, const fw_driver_call *call,
                   fw_driver_result *result, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(fw_driver_output_clear)
    fw_driver_output output = {
        .title = call->title, .log = call->log, .progress = call->progress, .row = call->row};
    fw_progress_stage(call->row, "start", NULL);
    bool succeeded = execute(executor, call, &output, &result->execution, cancel, err);
    if (result->execution.leftover)
        fw_progress_warn(call->progress, "%s: its container stays until the next run: %s",
                         call->title, result->execution.leftover);
    if (!succeeded) {
        result->excerpt = output.excerpt;
        output.excerpt = (fw_strings){0};
        return false;
    }
    FW_AUTO_FREE char *path = fw_format("%s/result.json", call->out);
    result->document = fw_json_read_file(path, err);
    result->evicted = json_object_del(result->document, "evicted") == 0;
    return result->document != NULL;
}

void fw_driver_result_clear(fw_driver_result *result)
{
    json_decref(result->document);
    fw_strings_clear(&result->excerpt);
    fw_execution_result_clear(&result->execution);
}

json_t *fw_driver_run_on_cache(const fw_executor *executor, fw_driver_call call,
                               const fw_cancel *cancel, fw_error *err)
{
    call.runtime.name = "upkeep";
    call.runtime.offline = true;
    call.row = fw_progress_add(call.progress, call.title);
    FW_AUTO(fw_driver_result_clear) fw_driver_result result = {0};
    bool succeeded = fw_driver_run(executor, &call, &result, cancel, err);
    fw_progress_finish(call.row, succeeded ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    if (!err->hint && result.excerpt.count)
        fw_error_hint(err, "its last words: %s", result.excerpt.items[result.excerpt.count - 1]);
    return FW_STEAL(result.document);
}
