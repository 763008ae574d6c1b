/* Lets pytest drive the engine module. Each line of standard input is a JSON request, {"call":
 * NAME,
 * ...}. It is answered by any number of events, and then by {"result": ...} or {"error": ...}. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "executor/docker/api.h"
#include "executor/docker/container.h"
#include "executor/docker/image.h"
#include "executor/docker/volume.h"
#include "executor/registry/docker_config.h"
#include "fawheel/base/files.h"

static fw_engine *engine;
static fw_cancel cancel;
static const json_t *request;

static const char *text(const char *key)
{
    return fw_json_string(request, key);
}

static fw_strings strings(const char *key)
{
    fw_strings list = {0};
    size_t index;
    const json_t *item;
    json_array_foreach (json_object_get(request, key), index, item)
        fw_strings_add(&list, json_string_value(item));
    return list;
}

static void emit(json_t *message)
{
    json_dumpf(message, stdout, 0);
    json_decref(message);
    putchar('\n');
    fflush(stdout);
}

static void on_line(void *context, fw_stream stream, const char *line, size_t length)
{
    (void)context;
    emit(json_pack("{s:s%}", stream == FW_STREAM_OUT ? "out" : "err", line, length));
}

static void on_progress(void *context, int64_t done, int64_t total)
{
    (void)context;
    emit(json_pack("{s:[II]}", "progress", (json_int_t)done, (json_int_t)total));
}

static json_t *nothing_if(bool succeeded)
{
    return succeeded ? json_null() : NULL;
}

static json_t *call_connect(fw_error *err)
{
    fw_engine_free(&engine);
    engine = fw_engine_connect(text("name"), &cancel, err);
    if (!engine)
        return NULL;
    if (json_object_get(request, "patience"))
        engine->patience_seconds = fw_json_number(request, "patience");
    FW_AUTO_STRINGS fw_strings proxies = {0};
    fw_docker_config_proxies(engine->config, engine->info.address, &proxies);
    const fw_engine_info *info = &engine->info;
    return json_pack("{ss ss ss ss ss si sI sb sb sb sb so}", "address", info->address, "version",
                     info->version, "api", info->api_version, "platform", info->platform,
                     "data_root", info->data_root, "cpus", info->cpus, "memory",
                     (json_int_t)info->memory, "podman", info->podman, "rootless", info->rootless,
                     "local", info->local, "limits_memory", info->limits_memory, "proxies",
                     fw_json_strings(&proxies));
}

static json_t *call_image(fw_error *err)
{
    FW_AUTO(fw_image_clear) fw_image image = {0};
    if (!fw_image_inspect(engine, text("image"), &image, &cancel, err))
        return NULL;
    return image.id ? json_pack("{ss ss? ss}", "id", image.id, "digest", image.repo_digest,
                                "platform", image.platform)
                    : json_null();
}

static json_t *call_pull(fw_error *err)
{
    fw_pull_spec spec = {text("image"), text("platform"), on_progress, NULL};
    return nothing_if(fw_image_pull(engine, &spec, &cancel, err));
}

static json_t *call_build(fw_error *err)
{
    FW_AUTO_STRINGS fw_strings arguments = strings("arguments");
    fw_build_spec spec = {.dockerfile = text("dockerfile"),
                          .tag = text("tag"),
                          .network = "none",
                          .arguments = arguments,
                          .on_line = on_line};
    return nothing_if(fw_image_build(engine, &spec, &cancel, err));
}

static json_t *call_ensure_volume(fw_error *err)
{
    return nothing_if(fw_volume_ensure(engine, text("name"), text("image"), &cancel, err));
}

static json_t *call_volume(fw_error *err)
{
    bool exists = false;
    FW_AUTO_FREE char *image = NULL;
    if (!fw_volume_find(engine, text("name"), &exists, &image, &cancel, err))
        return NULL;
    return json_pack("[bs?]", exists, image);
}

static json_t *call_create(fw_error *err)
{
    FW_AUTO_STRINGS fw_strings command = strings("command");
    fw_mount mount = {text("volume"), text("mount")};
    fw_container_spec spec = {
        .image = text("image"),
        .platform = text("platform"),
        .name = text("name"),
        .command = command,
        .user = text("user"),
        .mounts = &mount,
        .mount_count = mount.target ? 1 : 0,
        .memory = fw_json_integer(request, "memory"),
        .cpus = fw_json_number(request, "cpus"),
        .low_priority = fw_json_flag(request, "low_priority"),
        .stack_size = fw_json_integer(request, "stack"),
        .network = "none",
        .init = fw_json_flag(request, "init"),
        .gpu = (fw_gpu)fw_json_integer(request, "gpu"),
    };
    FW_AUTO_FREE char *id = fw_container_create(engine, &spec, &cancel, err);
    return id ? json_string(id) : NULL;
}

static json_t *call_copy_in(fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = open(text("tar"), O_RDONLY);
    return nothing_if(fw_container_copy_in(engine, text("id"), text("path"), fd, &cancel, err));
}

static json_t *call_copy_out(fw_error *err)
{
    return nothing_if(
        fw_container_copy_out(engine, text("id"), text("path"), text("to"), &cancel, err));
}

static json_t *call_start(fw_error *err)
{
    return nothing_if(fw_container_start(engine, text("id"), &cancel, err));
}

static json_t *call_follow(fw_error *err)
{
    fw_exit exit = {0};
    if (!fw_container_follow(engine, text("id"), on_line, NULL, &exit, &cancel, err))
        return NULL;
    return json_pack("{si sb}", "code", exit.code, "oom", exit.oom_killed);
}

static json_t *call_remove(fw_error *err)
{
    return nothing_if(fw_container_remove(engine, text("id"), NULL, err));
}

static json_t *call_remove_orphans(fw_error *err)
{
    int removed = 0;
    return fw_container_remove_orphans(engine, &removed, &cancel, err) ? json_integer(removed)
                                                                       : NULL;
}

static json_t *dispatch(fw_error *err)
{
    static const struct {
        const char *name;
        json_t *(*function)(fw_error *err);
    } calls[] = {
        {"connect", call_connect},
        {"image", call_image},
        {"pull", call_pull},
        {"build", call_build},
        {"ensure_volume", call_ensure_volume},
        {"volume", call_volume},
        {"create", call_create},
        {"copy_in", call_copy_in},
        {"copy_out", call_copy_out},
        {"start", call_start},
        {"follow", call_follow},
        {"remove", call_remove},
        {"remove_orphans", call_remove_orphans},
    };
    for (size_t i = 0; i < FW_COUNT(calls); i++)
        if (fw_equal(calls[i].name, text("call")))
            return calls[i].function(err);
    abort();
}

static void on_interrupt(int number)
{
    (void)number;
    fw_cancel_request(&cancel);
}

int main(void)
{
    static const char *const kinds[] = {[FW_ERROR_FAILED] = "failed",
                                        [FW_ERROR_USAGE] = "usage",
                                        [FW_ERROR_UNREACHABLE] = "unreachable",
                                        [FW_ERROR_CANCELLED] = "cancelled"};
    sigaction(SIGINT, &(struct sigaction){.sa_handler = on_interrupt, .sa_flags = SA_RESTART},
              NULL);
    for (json_t *next; (next = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL));
         json_decref(next)) {
        request = next;
        FW_AUTO_ERROR fw_error err = {0};
        json_t *result = dispatch(&err);
        emit(result ? json_pack("{so}", "result", result)
                    : json_pack("{s[sss?]}", "error", kinds[err.kind], err.message, err.hint));
    }
    fw_engine_free(&engine);
    return 0;
}
