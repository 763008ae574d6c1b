/* Getting an image onto the engine. */

#include "executor/registry/docker_config.h"
#include "fawheel/base/embedded.h"
#include "image.h"

static void show_build(void *context, fw_stream stream, const char *line, size_t length)
{
    (void)stream;
    if (length)
        fw_progress_stage(context, "build", line);
}

static bool pull(fw_engine *engine, const char *name, const char *platform, fw_progress_row *row,
                 const fw_cancel *cancel, fw_error *err)
{
    fw_progress_stage(row, "pull", NULL);
    if (fw_image_pull(engine, &(fw_pull_spec){name, platform, fw_progress_bytes, row}, cancel, err))
        return true;
    if (err->kind == FW_ERROR_FAILED && !err->hint)
        fw_error_hint(err, "check the name and the registry, or give --image one that the engine "
                           "has (scripts/builder-image makes one without a registry)");
    return false;
}

static bool build(fw_engine *engine, const char *network, fw_image_request request,
                  fw_progress_row *row, const fw_cancel *cancel, fw_error *err)
{
    /* Pulled here, because the builder would use no login and show no progress. */
    FW_AUTO(fw_image_clear) fw_image base = {0};
    FW_AUTO_FREE char *from = fw_image_at(request.base, request.digest);
    if (!fw_image_inspect(engine, from, &base, cancel, err) ||
        (!base.id && !pull(engine, from, request.platform, row, cancel, err)))
        return false;
    FW_AUTO_STRINGS fw_strings arguments = {0};
    fw_strings_take(&arguments, fw_format("BASE=%s", from));
    fw_docker_config_proxies(engine->config, engine->info.address, &arguments);
    return fw_image_build(engine,
                          &(fw_build_spec){
                              .dockerfile = fw_embedded_find("docker/cuda.Dockerfile")->data,
                              .tag = request.name,
                              .platform = request.platform,
                              .network = network,
                              .arguments = arguments,
                              .on_line = show_build,
                              .context = row,
                          },
                          cancel, err);
}

static bool fetch(fw_engine *engine, const char *network, fw_image_request request,
                  fw_progress *progress, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *title = fw_format("image %s", request.name);
    fw_progress_row *row = fw_progress_add(progress, title);
    FW_AUTO_FREE char *reference = fw_image_reference(request);
    bool fetched = request.base ? build(engine, network, request, row, cancel, err)
                                : pull(engine, reference, request.platform, row, cancel, err);
    fw_progress_finish(row, fetched ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    return fetched;
}

bool fw_image_prepare(fw_engine *engine, const char *network, fw_image_request request,
                      fw_image *image, fw_progress *progress, const fw_cancel *cancel,
                      fw_error *err)
{
    FW_AUTO_FREE char *reference = fw_image_reference(request);
    if (!fw_image_inspect(engine, reference, image, cancel, err))
        return false;
    if (!image->id && !(fetch(engine, network, request, progress, cancel, err) &&
                        fw_image_inspect(engine, reference, image, cancel, err)))
        return false;
    if (!image->id)
        return fw_fail(err, FW_ERROR_FAILED, "the image %s was removed meanwhile", request.name);
    /* Without its name, a later run with no pin would pull again, and perhaps get another. */
    if (!request.platform || fw_equal(image->platform, request.platform))
        return !request.digest || fw_image_offer_name(engine, image->id, request.name, cancel, err);
    fw_fail(err, FW_ERROR_FAILED, "the image %s is for %s, and the cell for %s", request.name,
            image->platform, request.platform);
    return fw_error_hint(err, "set `image` in that section to one for %s", request.platform);
}
