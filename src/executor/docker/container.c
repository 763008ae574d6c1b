#include "container.h"

#include <ctype.h>
#include <string.h>
#include <sys/random.h>

#include "api.h"
#include "executor/owner.h"
#include "executor/platform.h"
#include "fawheel/archive/tar.h"
#include "fawheel/http/url.h"
#include "image.h"

/* NULL leaves the choice to the engine. */
static char *unique_name(const char *stem)
{
    uint32_t suffix = 0;
    if (!stem || getrandom(&suffix, sizeof suffix, 0) != sizeof suffix)
        return NULL;
    const char *prefix = fw_starts_with(stem, "fawheel") ? "" : "fawheel-";
    char *name = fw_format("%s%.100s-%08x", prefix, stem, suffix);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && !strchr("_.", *letter))
            *letter = '-';
    return name;
}

static char *request_creation(const fw_engine *engine, const fw_container_spec *spec, fw_error *err)
{
    FW_AUTO_FREE char *name = unique_name(spec->name);
    FW_AUTO_FREE char *platform = fw_platform_for_docker(spec->platform);
    FW_AUTO_TEXT fw_text path = {0};
    fw_text_add(&path, "/containers/create");
    fw_url_add_query(&path, "name", name);
    fw_url_add_query(&path, "platform", platform);

    /* With no token: the engine would go on, and make a container whose id nobody knows. */
    FW_AUTO_JSON json_t *body = fw_container_spec_to_json(engine, spec);
    fw_api_request call = {
        .method = "POST", .path = path.data, .json = body, .idle_seconds = FW_IDLE_DISK_WORK};
    FW_AUTO_JSON json_t *answer = NULL;
    if (!fw_api_call(engine, &call, &answer, err))
        return NULL;
    const char *id = fw_json_string(answer, "Id");
    if (id && *id)
        return fw_url_escape(id);
    fw_fail(err, FW_ERROR_FAILED, "the engine's answer has no id");
    return NULL;
}

static void hint_at_missing_gpu(fw_error *err)
{
    if (strstr(err->message, "device driver \"nvidia\"") || strstr(err->message, "nvidia.com/gpu"))
        fw_error_hint(err, "the engine's machine needs an NVIDIA GPU, its driver and the NVIDIA "
                           "Container Toolkit");
    else if (strstr(err->message, "/dev/kfd") || strstr(err->message, "/dev/dri"))
        fw_error_hint(err, "the engine's machine needs an AMD GPU and the amdgpu driver");
}

char *fw_container_create(fw_engine *engine, const fw_container_spec *spec, const fw_cancel *cancel,
                          fw_error *err)
{
    if (!fw_image_check(engine, spec->image, spec->platform, cancel, err))
        return NULL;
    char *id = request_creation(engine, spec, err);
    if (!id && spec->init && engine->info.podman &&
        (strstr(err->message, "catatonit") || strstr(err->message, "container-init"))) {
        fw_container_spec without_init = *spec;
        without_init.init = false;
        fw_error_clear(err);
        id = request_creation(engine, &without_init, err);
    }
    if (!id) {
        hint_at_missing_gpu(err);
        fw_error_wrap(err, "creating a container of %s", spec->image);
    }
    return id;
}

bool fw_container_start(fw_engine *engine, const char *id, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("/containers/%s/start", id);
    fw_api_request call = {
        .method = "POST", .path = path, .idle_seconds = FW_IDLE_DISK_WORK, .cancel = cancel};
    if (fw_api_call(engine, &call, NULL, err))
        return true;
    hint_at_missing_gpu(err);
    return fw_error_wrap(err, "starting the container");
}

bool fw_container_remove(fw_engine *engine, const char *id, const fw_cancel *cancel, fw_error *err)
{
    /* Left to itself, Podman grants ten seconds of grace even to a forced removal. */
    FW_AUTO_FREE char *stop_path = fw_format("/containers/%s/stop?t=0", id);
    fw_api_request stop = {.method = "POST", .path = stop_path, .may_be_absent = true};
    FW_AUTO_ERROR fw_error problem = {0};
    if (engine->info.podman && !fw_api_call(engine, &stop, NULL, &problem) &&
        problem.kind == FW_ERROR_UNREACHABLE) {
        fw_error_copy(err, &problem);
        return fw_error_wrap(err, "stopping the container");
    }

    FW_AUTO_FREE char *path = fw_format("/containers/%s?force=1&v=1", id);
    fw_api_request call = {
        .method = "DELETE", .path = path, .may_be_absent = true, .cancel = cancel};
    if (fw_api_call(engine, &call, NULL, &problem) ||
        strstr(problem.message, "already in progress"))
        return true;
    fw_error_copy(err, &problem);
    return fw_error_wrap(err, "removing the container %.12s", id);
}

bool fw_container_remove_orphans(fw_engine *engine, int *removed, const fw_cancel *cancel,
                                 fw_error *err)
{
    *removed = 0;
    FW_AUTO_TEXT fw_text path = {0};
    fw_text_add(&path, "/containers/json?all=1");
    fw_url_add_query(&path, "filters", "{\"label\":[\"" FW_OWNER_LABEL "\"]}");
    FW_AUTO_JSON json_t *containers = NULL;
    if (!fw_api_call(engine, &(fw_api_request){.path = path.data, .cancel = cancel}, &containers,
                     err))
        return fw_error_wrap(err, "listing containers");

    FW_AUTO_JSON json_t *self = fw_owner_labels();
    bool all_removed = true;
    FW_EACH_ITEM (container, containers) {
        const char *id = fw_json_string(container, "Id");
        if (!id || !fw_owner_is_dead(container, self))
            continue;
        if (fw_container_remove(engine, id, cancel, err))
            ++*removed;
        else if (err->kind == FW_ERROR_FAILED)
            all_removed = false; /* One stuck container must not shelter the others. */
        else
            return false;
    }
    return all_removed;
}

/* Engines differ on what a final "/" or "/." means, so `inside` must have neither. */
static char *archive_path(const char *id, const char *inside)
{
    fw_text path = {0};
    fw_text_printf(&path, "/containers/%s/archive", id);
    fw_url_add_query(&path, "path", inside);
    return fw_text_take(&path);
}

bool fw_container_copy_in(fw_engine *engine, const char *id, const char *folder, int tar_fd,
                          const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *path = archive_path(id, folder);
    fw_api_request call = {.method = "PUT",
                           .path = path,
                           .tar_fd = &tar_fd,
                           .idle_seconds = FW_IDLE_DISK_WORK,
                           .cancel = cancel};
    return fw_api_call(engine, &call, NULL, err) ||
           fw_error_wrap(err, "copying into %s of the container", folder);
}

static ssize_t read_response(void *response, void *buffer, size_t size, fw_error *err)
{
    return fw_http_read(response, buffer, size, err);
}

bool fw_container_copy_out(fw_engine *engine, const char *id, const char *path,
                           const char *host_folder, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *request = archive_path(id, path);
    fw_api_request call = {.path = request, .idle_seconds = FW_IDLE_DISK_WORK, .cancel = cancel};
    FW_AUTO_API_REPLY fw_api_reply reply = {0};
    return (fw_api_open(engine, &call, &reply, err) &&
            fw_tar_unpack(read_response, reply.response, 1, host_folder, err)) ||
           fw_error_wrap(err, "copying %s out of the container", path);
}
