#include <string.h>
#include <sys/mman.h>

#include "api.h"
#include "executor/lines.h"
#include "executor/platform.h"
#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "fawheel/http/url.h"
#include "image.h"

typedef struct {
    fw_lines output;
    bool built;
} build;

static void on_message(void *context, const json_t *message)
{
    build *self = context;
    const json_t *text = json_object_get(message, "stream");
    if (json_is_string(text))
        fw_lines_feed(&self->output, json_string_value(text), json_string_length(text));
    self->built = self->built || fw_json_string(json_object_get(message, "aux"), "ID");
}

static bool write_context(int fd, const char *dockerfile, fw_error *err)
{
    if (fd < 0)
        return fw_fail_errno(err, "cannot make a temporary file");
    FW_AUTO(fw_tar_writer_free) fw_tar_writer *tar = fw_tar_writer_new(fd, err);
    return tar && fw_tar_add_bytes(tar, "Dockerfile", 0644, dockerfile, strlen(dockerfile), err) &&
           fw_tar_finish(tar, err);
}

static char *build_path(const fw_build_spec *spec)
{
    FW_AUTO_JSON json_t *arguments = fw_json_from_pairs(&spec->arguments);
    FW_AUTO_FREE char *arguments_text = fw_json_pretty(arguments);
    FW_AUTO_FREE char *platform = fw_platform_for_docker(spec->platform);
    fw_text path = {0};
    fw_text_add(&path, "/build?rm=1&forcerm=1"); /* A failed step leaves no container. */
    fw_url_add_query(&path, "t", spec->tag);
    fw_url_add_query(&path, "buildargs", arguments_text);
    fw_url_add_query(&path, "networkmode", spec->network);
    fw_url_add_query(&path, "platform", platform);
    return fw_text_take(&path);
}

bool fw_image_build(fw_engine *engine, const fw_build_spec *spec, const fw_cancel *cancel,
                    fw_error *err)
{
    FW_AUTO(fw_close_fd) int context_fd = memfd_create("build-context", MFD_CLOEXEC);
    FW_AUTO_FREE char *path = build_path(spec);
    fw_api_request call = {.method = "POST",
                           .path = path,
                           .tar_fd = &context_fd,
                           .idle_seconds = FW_IDLE_FOR_EVER,
                           .cancel = cancel};
    build self = {
        .output = {.on_line = spec->on_line, .context = spec->context, .stream = FW_STREAM_OUT}};
    bool ended_well = write_context(context_fd, spec->dockerfile, err) &&
                      fw_api_stream(engine, &call, on_message, &self, err);
    fw_lines_finish(&self.output);
    fw_lines_clear(&self.output);
    if (ended_well && self.built)
        return true;
    if (ended_well)
        fw_fail(err, FW_ERROR_FAILED, "the engine stopped before it had made an image");
    return fw_error_wrap(err, "building the image %s", spec->tag);
}
