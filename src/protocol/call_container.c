/* The driver in a container of a Docker engine. */
#include <string.h>

#include "call_parts.h"
#include "fawheel/base/markup.h"

/* Windows copies nothing into or out of a volume, and only to drive C. */
static const fw_layout on_windows = {
    .top = "C:\\",
    .launcher = "powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass "
                "-File C:\\bundle\\run.ps1",
    .cache = "C:\\cache",
    .out = "C:\\out",
    .user = "ContainerAdministrator",
};

static const fw_layout *layout_of(const fw_engine *engine)
{
    return fw_equal(fw_engine_describe(engine)->os, "windows") ? &on_windows : &fw_linux_layout;
}

static bool keeps_failed(const fw_executor *executor, const fw_driver_call *call)
{
    return call->keep_failed && layout_of(executor->engine) == &fw_linux_layout;
}

static char *create(const fw_executor *executor, const fw_driver_call *call,
                    const fw_cancel *cancel, fw_error *err)
{
    const fw_layout *inside = layout_of(executor->engine);
    FW_AUTO_STRINGS fw_strings command = {0};
    fw_driver_command(inside, call, &command);
    if (keeps_failed(executor, call))
        fw_strings_add(&command, "--keep-failed");
    FW_AUTO_FREE char *volume = fw_executor_volume(executor);
    const fw_mount mounts[] = {{.volume = volume, .target = inside->cache},
                               {.target = inside->scratch}};

    fw_container_spec spec = call->container;
    spec.command = command;
    spec.user = inside->user;
    spec.mounts = mounts;
    spec.mount_count = inside->scratch ? 2 : 1;
    spec.network = spec.network ? spec.network : executor->network;
    spec.init = true;
    return fw_container_create(executor->engine, &spec, cancel, err);
}

static bool drive(fw_engine *engine, const char *id, int bundle, const fw_driver_call *call,
                  fw_driver_report *report, const fw_cancel *cancel, fw_error *err)
{
    const fw_layout *inside = layout_of(engine);
    fw_container_exit exit;
    if (!fw_container_copy_in(engine, id, inside->top, bundle, cancel, err) ||
        !fw_container_start(engine, id, cancel, err) ||
        !fw_container_follow(engine, id, fw_events_add, call->events, &exit, cancel, err) ||
        !fw_driver_check_exit(call, exit, report, err))
        return false;
    fw_progress_stage(call->events->row, "collect", NULL);
    return fw_container_copy_out(engine, id, inside->out, call->out, cancel, err);
}

/* Started again, the driver finds its note and only waits. */
static char *shell_command(const fw_executor *executor, const char *id)
{
    const fw_engine_info *engine = fw_engine_describe(executor->engine);
    FW_AUTO_TEXT fw_text tool = {0};
    fw_text_add(&tool, engine->podman ? "podman" : "docker");
    if (executor->address && !fw_starts_with(executor->address, "/") &&
        !strstr(executor->address, "://")) {
        fw_text_add(&tool, " --context ");
        fw_add_shell_word(&tool, executor->address);
    } else if (executor->address || engine->podman) {
        fw_text_add(&tool, engine->podman ? " --url " : " -H ");
        fw_add_shell_word(&tool, engine->address);
    }
    return fw_format("%s start %.12s && %s exec -it %.12s sh " FW_WORK "/shell", tool.data, id,
                     tool.data, id);
}

bool fw_driver_in_container(const fw_executor *executor, int bundle, const fw_driver_call *call,
                            fw_driver_report *report, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *id = create(executor, call, cancel, err);
    bool ran = id && drive(executor->engine, id, bundle, call, report, cancel, err);
    if (!ran && !fw_cancelled(cancel) && !fw_engine_answers(executor->engine, cancel))
        report->failure = FW_FAILURE_LOST;
    else if (!ran && err->kind == FW_ERROR_UNREACHABLE)
        report->failure = FW_FAILURE_INTERRUPTED;
    if (!ran && call->events->reported.kind && !report->failure && keeps_failed(executor, call)) {
        report->shell = shell_command(executor, id);
        return false;
    }
    /* Killing loses nothing: each kernel was stored whole as soon as it was finished. */
    FW_AUTO_ERROR fw_error left = {0};
    if (id &&
        (report->failure == FW_FAILURE_LOST || !fw_container_remove(executor->engine, id, &left)))
        fw_progress_warn(call->events->progress, "%s: its container stays until the next run: %s",
                         call->events->title,
                         left.kind ? left.message : "the engine does not answer");
    return ran;
}
