#include "driver.h"

#include "fawheel/base/files.h"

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

static char *create(const fw_site *site, const fw_driver_call *call, const fw_cancel *cancel,
                    fw_error *err)
{
    const layout *inside = layout_of(site->engine);
    FW_AUTO_FREE char *start =
        fw_format("%s --events --cache %s --out %s", inside->launcher, inside->cache, inside->out);
    FW_AUTO_STRINGS fw_strings command = {0};
    fw_strings_split(&command, start, " ");
    FW_EACH (argument, call->arguments)
        fw_strings_add(&command, *argument);
    FW_AUTO_FREE char *volume = fw_site_volume(site);
    const fw_mount mounts[] = {{.volume = volume, .target = inside->cache},
                               {.target = inside->scratch}};

    fw_container_spec spec = call->container;
    spec.command = command;
    spec.user = inside->user;
    spec.mounts = mounts;
    spec.mount_count = inside->scratch ? 2 : 1;
    spec.network = site->network;
    spec.init = true;
    return fw_container_create(site->engine, &spec, cancel, err);
}

static json_t *drive(fw_engine *engine, const char *id, int parcel, const fw_driver_call *call,
                     const fw_cancel *cancel, fw_error *err)
{
    const layout *inside = layout_of(engine);
    fw_container_exit exit;
    if (!fw_container_copy_in(engine, id, inside->top, parcel, cancel, err) ||
        !fw_container_start(engine, id, cancel, err) ||
        !fw_container_follow(engine, id, fw_transcript_add, call->transcript, &exit, cancel, err))
        return NULL;
    if (exit.code != 0) {
        fw_transcript_explain(call->transcript, exit, err);
        return NULL;
    }
    fw_strings_clear(&call->transcript->excerpt);
    fw_progress_stage(call->transcript->row, "collect", NULL);
    if (!fw_container_copy_out(engine, id, inside->out, call->out, cancel, err))
        return NULL;
    FW_AUTO_FREE char *path = fw_format("%s/result.json", call->out);
    return fw_json_read_file(path, err);
}

json_t *fw_driver_run(const fw_site *site, const fw_driver_call *call, const fw_cancel *cancel,
                      fw_error *err)
{
    fw_progress_stage(call->transcript->row, "start", NULL);
    FW_AUTO(fw_close_fd) int parcel = fw_parcel_write(&call->parcel, err);
    FW_AUTO_FREE char *id = parcel < 0 ? NULL : create(site, call, cancel, err);
    if (!id)
        return NULL;
    json_t *result = drive(site->engine, id, parcel, call, cancel, err);

    /* Killing loses nothing: each kernel was stored whole as soon as it was finished. */
    FW_AUTO_ERROR fw_error left = {0};
    if (!fw_container_remove(site->engine, id, &left))
        fw_progress_warn(call->transcript->progress,
                         "%s: its container stays until the next run: %s", call->transcript->title,
                         left.message);
    return result;
}
