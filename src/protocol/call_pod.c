/* The driver in a pod of a Kubernetes cluster. */
#include <string.h>

#include "call_parts.h"

static void show_wait(void *events, const char *reason)
{
    fw_progress_stage(((fw_events *)events)->row, "start", reason);
}

bool fw_driver_in_pod(const fw_executor *executor, int bundle, const fw_driver_call *call,
                      fw_driver_report *report, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings command = {0};
    fw_driver_command(&fw_linux_layout, call, &command);
    FW_AUTO_STRINGS fw_strings rescue = {0};
    if (call->bundle.known) {
        fw_driver_command(&fw_linux_layout, &(fw_driver_call){0}, &rescue);
        fw_strings_add(&rescue, "--upkeep=gather");
    }
    const fw_pod_task task = {
        .name = call->container.name,
        .image = call->container.image,
        .shape = &executor->shape,
        .gpu = call->container.gpu,
        .work = fw_linux_layout.top,
        .scratch = fw_linux_layout.cache,
        .tar_fd = bundle,
        .command = command,
        .rescue = rescue,
        .out = fw_linux_layout.out,
        .host_folder = call->out,
        .on_line = fw_events_add,
        .on_wait = show_wait,
        .context = call->events,
        .salvage = call->salvage,
    };
    fw_pod_result result = {0};
    bool ran = fw_cluster_run(executor->cluster, &task, &result, cancel, err);
    report->image_id = result.image_id;
    if (result.interrupted)
        report->failure = FW_FAILURE_INTERRUPTED;
    else if (result.stranded || (!ran && err->kind == FW_ERROR_UNREACHABLE))
        report->failure = FW_FAILURE_LOST;
    if (!ran || fw_driver_check_exit(call, result.exit, report, err))
        return ran;
    report->killed_for_memory = result.exit.oom_killed && result.exit.code == FW_EXIT_KILLED;
    if (strstr(err->message, FW_OUT_OF_MEMORY))
        fw_error_hint(err, "give each pod more with memory= in the engine's address");
    return false;
}
