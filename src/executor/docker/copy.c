/* Files travel as tar streams, never by a mount: that works with any engine, and what arrives is
 * written by this process, as this user. */
#include <string.h>

#include "api.h"
#include "container.h"
#include "fawheel/archive/tar.h"
#include "fawheel/base/base64.h"
#include "fawheel/http/url.h"

#define GO_FOLDER_MODE (INT64_C(1) << 31)

/* Engines differ on what a final "/" or "/." means, so neither is sent. */
static char *archive_path(const char *id, const char *inside)
{
    FW_AUTO_FREE char *plain = fw_copy(inside);
    while (strlen(plain) > 1 && (fw_ends_with(plain, "/") || fw_ends_with(plain, "/.")))
        plain[strlen(plain) - 1] = '\0';
    fw_text path = {0};
    fw_text_printf(&path, "/containers/%s/archive", id);
    fw_url_add_query(&path, "path", plain);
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

static bool is_folder(const fw_http_response *response)
{
    FW_AUTO_FREE char *text =
        fw_base64_decode(fw_http_header(response, "X-Docker-Container-Path-Stat"));
    FW_AUTO_JSON json_t *status = text ? json_loads(text, 0, NULL) : NULL;
    return !status || (fw_json_integer(status, "mode") & GO_FOLDER_MODE);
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
            fw_tar_unpack(read_response, reply.response, is_folder(reply.response) ? 1 : 0,
                          host_folder, err)) ||
           fw_error_wrap(err, "copying %s out of the container", path);
}
