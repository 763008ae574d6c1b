#include "fawheel/protocol/call.h"

#include <inttypes.h>
#include <stdlib.h>

#include "call_parts.h"
#include "fawheel/base/files.h"

const fw_layout fw_linux_layout = {
    .top = FW_WORK,
    .launcher = "sh " FW_WORK "/bundle/run.sh",
    .cache = "/var/cache/fawheel",
    .out = FW_WORK "/out",
    .scratch = FW_WORK,
    .user = "0",
};

void fw_driver_command(const fw_layout *inside, const fw_driver_call *call, fw_strings *command)
{
    FW_AUTO_FREE char *start =
        fw_format("%s --events --cache %s --out %s", inside->launcher, inside->cache, inside->out);
    fw_strings_split(command, start, " ");
    FW_EACH (argument, call->arguments)
        fw_strings_add(command, *argument);
}

/* A driver that fails says why. One that was stopped or killed does not. */
bool fw_driver_check_exit(const fw_driver_call *call, fw_container_exit exit,
                          fw_driver_report *report, fw_error *err)
{
    if (exit.code > 128 && !exit.oom_killed)
        report->failure = FW_FAILURE_INTERRUPTED;
    if (exit.code != 0)
        return fw_events_explain(call->events, exit, err);
    fw_strings_clear(&call->events->excerpt);
    return true;
}

json_t *fw_driver_run(const fw_executor *executor, const fw_driver_call *call,
                      fw_driver_report *report, const fw_cancel *cancel, fw_error *err)
{
    fw_progress_stage(call->events->row, "start", NULL);
    FW_AUTO(fw_close_fd) int bundle = fw_bundle_write_tar(&call->bundle, err);
    if (bundle < 0 || !(executor->cluster ? fw_driver_in_pod : fw_driver_in_container)(
                          executor, bundle, call, report, cancel, err))
        return NULL;
    FW_AUTO_FREE char *path = fw_format("%s/result.json", call->out);
    return fw_json_read_file(path, err);
}

void fw_driver_report_clear(fw_driver_report *report)
{
    free(report->image_id);
    free(report->shell);
}

json_t *fw_driver_run_on_cache(const fw_executor *executor, const fw_cache_task *cache_task,
                               const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings arguments = {0};
    fw_strings_take(&arguments, fw_format("--upkeep=%s", cache_task->task));
    fw_strings_take(&arguments, fw_format("--cache-limit=%" PRId64, cache_task->limit));
    FW_AUTO(fw_events_clear)
    fw_events events = {.title = cache_task->title,
                        .progress = cache_task->progress,
                        .row = fw_progress_add(cache_task->progress, cache_task->title)};
    const fw_driver_call call = {
        .bundle = cache_task->bundle,
        .container = {.image = cache_task->image->id, .name = "upkeep", .network = "none"},
        .arguments = arguments,
        .out = cache_task->out,
        .events = &events,
    };
    FW_AUTO(fw_driver_report_clear) fw_driver_report report = {0};
    json_t *result = fw_driver_run(executor, &call, &report, cancel, err);
    fw_progress_finish(events.row, result ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    if (!result && !err->hint && events.excerpt.count)
        fw_error_hint(err, "its last words: %s", events.excerpt.items[events.excerpt.count - 1]);
    return result;
}
