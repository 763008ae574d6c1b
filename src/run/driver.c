#include "driver.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/markup.h"

/* Where things lie in a container, and how the driver starts there. */
typedef struct {
    const char *top;      /* Receives the folder "bundle". */
    const char *launcher; /* Words with spaces between. */
    const char *cache;
    const char *out;
    const char *scratch; /* Gets a volume of its own, if set. */
    const char *user;
} layout;

/* A volume, because overlay file systems are slow; and the path that a bare bundle works in,
 * because objects hold their source's path. */
#define WORK "/tmp/fawheel"

static const layout on_linux = {
    .top = WORK,
    .launcher = "sh " WORK "/bundle/run.sh",
    .cache = "/var/cache/fawheel",
    .out = WORK "/out",
    .scratch = WORK,
    .user = "0",
};

/* Windows copies nothing into or out of a volume, and only to drive C. */
static const layout on_windows = {
    .top = "C:\\",
    .launcher = "powershell -NoProfile -NonInteractive -ExecutionPolicy Bypass "
                "-File C:\\bundle\\run.ps1",
    .cache = "C:\\cache",
    .out = "C:\\out",
    .user = "ContainerAdministrator",
};

static const layout *layout_of(const fw_engine *engine)
{
    return fw_equal(fw_engine_describe(engine)->os, "windows") ? &on_windows : &on_linux;
}

static void add_command(const layout *inside, const fw_driver_call *call, fw_strings *command)
{
    FW_AUTO_FREE char *start =
        fw_format("%s --events --cache %s --out %s", inside->launcher, inside->cache, inside->out);
    fw_strings_split(command, start, " ");
    FW_EACH (argument, call->arguments)
        fw_strings_add(command, *argument);
}

static bool keeps_failed(const fw_site *site, const fw_driver_call *call)
{
    return call->keep_failed && layout_of(site->engine) == &on_linux;
}

static char *create(const fw_site *site, const fw_driver_call *call, const fw_cancel *cancel,
                    fw_error *err)
{
    const layout *inside = layout_of(site->engine);
    FW_AUTO_STRINGS fw_strings command = {0};
    add_command(inside, call, &command);
    if (keeps_failed(site, call))
        fw_strings_add(&command, "--keep-failed");
    FW_AUTO_FREE char *volume = fw_site_volume(site);
    const fw_mount mounts[] = {{.volume = volume, .target = inside->cache},
                               {.target = inside->scratch}};

    fw_container_spec spec = call->container;
    spec.command = command;
    spec.user = inside->user;
    spec.mounts = mounts;
    spec.mount_count = inside->scratch ? 2 : 1;
    spec.network = spec.network ? spec.network : site->network;
    spec.init = true;
    return fw_container_create(site->engine, &spec, cancel, err);
}

/* A driver that fails says why. One that was stopped or killed does not. */
static bool check_exit(const fw_driver_call *call, fw_container_exit exit, fw_driver_report *report,
                       fw_error *err)
{
    if (exit.code > 128 && !exit.oom_killed)
        report->mishap = FW_MISHAP_INTERRUPTED;
    if (exit.code != 0)
        return fw_transcript_explain(call->transcript, exit, err);
    fw_strings_clear(&call->transcript->excerpt);
    return true;
}

static bool drive(fw_engine *engine, const char *id, int parcel, const fw_driver_call *call,
                  fw_driver_report *report, const fw_cancel *cancel, fw_error *err)
{
    const layout *inside = layout_of(engine);
    fw_container_exit exit;
    if (!fw_container_copy_in(engine, id, inside->top, parcel, cancel, err) ||
        !fw_container_start(engine, id, cancel, err) ||
        !fw_container_follow(engine, id, fw_transcript_add, call->transcript, &exit, cancel, err) ||
        !check_exit(call, exit, report, err))
        return false;
    fw_progress_stage(call->transcript->row, "collect", NULL);
    return fw_container_copy_out(engine, id, inside->out, call->out, cancel, err);
}

/* Started again, the driver finds its note and only waits. */
static char *shell_command(const fw_site *site, const char *id)
{
    const fw_engine_info *engine = fw_engine_describe(site->engine);
    FW_AUTO_TEXT fw_text tool = {0};
    fw_text_add(&tool, engine->podman ? "podman" : "docker");
    if (site->address && !fw_starts_with(site->address, "/") && !strstr(site->address, "://")) {
        fw_text_add(&tool, " --context ");
        fw_add_shell_word(&tool, site->address);
    } else if (site->address || engine->podman) {
        fw_text_add(&tool, engine->podman ? " --url " : " -H ");
        fw_add_shell_word(&tool, engine->address);
    }
    return fw_format("%s start %.12s && %s exec -it %.12s sh " WORK "/shell", tool.data, id,
                     tool.data, id);
}

static bool run_container(const fw_site *site, int parcel, const fw_driver_call *call,
                          fw_driver_report *report, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *id = create(site, call, cancel, err);
    bool ran = id && drive(site->engine, id, parcel, call, report, cancel, err);
    if (!ran && !fw_cancelled(cancel) && !fw_engine_answers(site->engine, cancel))
        report->mishap = FW_MISHAP_LOST;
    if (!ran && call->transcript->reported.kind && !report->mishap && keeps_failed(site, call)) {
        report->shell = shell_command(site, id);
        return false;
    }
    /* Killing loses nothing: each kernel was stored whole as soon as it was finished. */
    FW_AUTO_ERROR fw_error left = {0};
    if (id && !fw_container_remove(site->engine, id, &left))
        fw_progress_warn(call->transcript->progress,
                         "%s: its container stays until the next run: %s", call->transcript->title,
                         left.message);
    return ran;
}

static void show_wait(void *transcript, const char *reason)
{
    fw_progress_stage(((fw_transcript *)transcript)->row, "start", reason);
}

static bool run_pod(const fw_site *site, int parcel, const fw_driver_call *call,
                    fw_driver_report *report, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings command = {0};
    add_command(&on_linux, call, &command);
    const fw_pod_task task = {
        .name = call->container.name,
        .image = call->container.image,
        .shape = &site->shape,
        .gpu = call->container.gpu,
        .work = on_linux.top,
        .scratch = on_linux.cache,
        .tar_fd = parcel,
        .command = command,
        .out = on_linux.out,
        .host_folder = call->out,
        .on_line = fw_transcript_add,
        .on_wait = show_wait,
        .context = call->transcript,
        .salvage = call->salvage,
    };
    fw_pod_result result = {0};
    bool ran = fw_cluster_run(site->cluster, &task, &result, cancel, err);
    report->image_id = result.image_id;
    if (result.stranded || (!ran && err->kind == FW_ERROR_UNREACHABLE))
        report->mishap = FW_MISHAP_LOST;
    else if (result.interrupted)
        report->mishap = FW_MISHAP_INTERRUPTED;
    if (!ran || check_exit(call, result.exit, report, err))
        return ran;
    if (fw_starts_with(err->message, "out of memory"))
        fw_error_hint(err, "give each pod more with memory= in the engine's address");
    return false;
}

json_t *fw_driver_run(const fw_site *site, const fw_driver_call *call, fw_driver_report *report,
                      const fw_cancel *cancel, fw_error *err)
{
    fw_progress_stage(call->transcript->row, "start", NULL);
    FW_AUTO(fw_close_fd) int parcel = fw_parcel_write(&call->parcel, err);
    if (parcel < 0 ||
        !(site->cluster ? run_pod : run_container)(site, parcel, call, report, cancel, err))
        return NULL;
    FW_AUTO_FREE char *path = fw_format("%s/result.json", call->out);
    return fw_json_read_file(path, err);
}

void fw_driver_report_clear(fw_driver_report *report)
{
    free(report->image_id);
    free(report->shell);
}

json_t *fw_driver_tend(const fw_site *site, const fw_chore *chore, const fw_cancel *cancel,
                       fw_error *err)
{
    FW_AUTO_STRINGS fw_strings arguments = {0};
    fw_strings_take(&arguments, fw_format("--upkeep=%s", chore->task));
    fw_strings_take(&arguments, fw_format("--cache-limit=%" PRId64, chore->limit));
    FW_AUTO(fw_transcript_clear)
    fw_transcript transcript = {.title = chore->title,
                                .progress = chore->progress,
                                .row = fw_progress_add(chore->progress, chore->title)};
    const fw_driver_call call = {
        .parcel = chore->parcel,
        .container = {.image = chore->image->id, .name = "upkeep", .network = "none"},
        .arguments = arguments,
        .out = chore->out,
        .transcript = &transcript,
    };
    FW_AUTO(fw_driver_report_clear) fw_driver_report report = {0};
    json_t *result = fw_driver_run(site, &call, &report, cancel, err);
    fw_progress_finish(transcript.row, result ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    if (!result && !err->hint && transcript.excerpt.count)
        fw_error_hint(err, "its last words: %s",
                      transcript.excerpt.items[transcript.excerpt.count - 1]);
    return result;
}
