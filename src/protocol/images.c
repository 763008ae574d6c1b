#include "fawheel/protocol/images.h"

#include "fawheel/base/embedded.h"
#include "fawheel/plan/pins.h"

const char *fw_images_platform(const fw_job *job)
{
    return fw_equal(job->platform, "windows_x86_64") ? "win_amd64" : job->platform;
}

fw_image_wish fw_images_wish(const fw_job *job, const json_t *pins)
{
    return (fw_image_wish){job->image, job->base_image, fw_images_platform(job),
                           fw_pins_digest(pins, job)};
}

char *fw_images_reference(fw_image_wish wish)
{
    return fw_image_at(wish.name, wish.base ? NULL : wish.digest);
}

static void show_pull(void *context, const fw_pull_progress *pull)
{
    fw_progress_bytes(context, pull->bytes_done, pull->bytes_total);
}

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
    if (fw_image_pull(engine, &(fw_pull_spec){name, platform, show_pull, row}, cancel, err))
        return true;
    if (err->kind == FW_ERROR_FAILED && !err->hint)
        fw_error_hint(err, "check the name and the registry, or give --image one that the engine "
                           "has (scripts/builder-image makes one without a registry)");
    return false;
}

static bool build(const fw_executor *executor, fw_image_wish wish, fw_progress_row *row,
                  const fw_cancel *cancel, fw_error *err)
{
    /* Pulled here, because the builder would use no login and show no progress. */
    FW_AUTO(fw_image_clear) fw_image base = {0};
    FW_AUTO_FREE char *from = fw_image_at(wish.base, wish.digest);
    if (!fw_image_inspect(executor->engine, from, &base, cancel, err) ||
        (!base.id && !pull(executor->engine, from, wish.platform, row, cancel, err)))
        return false;
    FW_AUTO_STRINGS fw_strings arguments = {0};
    fw_strings_take(&arguments, fw_format("BASE=%s", from));
    fw_engine_proxy_variables(executor->engine, &arguments);
    return fw_image_build(executor->engine,
                          &(fw_build_spec){
                              .dockerfile = fw_embedded_find("docker/cuda.Dockerfile")->data,
                              .tag = wish.name,
                              .platform = wish.platform,
                              .network = executor->network,
                              .arguments = arguments,
                              .on_line = show_build,
                              .context = row,
                          },
                          cancel, err);
}

static bool fetch(const fw_executor *executor, fw_image_wish wish, fw_progress *progress,
                  const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *title = fw_format("image %s", wish.name);
    fw_progress_row *row = fw_progress_add(progress, title);
    FW_AUTO_FREE char *reference = fw_images_reference(wish);
    bool fetched = wish.base ? build(executor, wish, row, cancel, err)
                             : pull(executor->engine, reference, wish.platform, row, cancel, err);
    fw_progress_finish(row, fetched ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    return fetched;
}

bool fw_images_provide(const fw_executor *executor, fw_image_wish wish, fw_image *image,
                       fw_progress *progress, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO_FREE char *reference = fw_images_reference(wish);
    if (!fw_image_inspect(executor->engine, reference, image, cancel, err))
        return false;
    if (!image->id && !(fetch(executor, wish, progress, cancel, err) &&
                        fw_image_inspect(executor->engine, reference, image, cancel, err)))
        return false;
    if (!image->id)
        return fw_fail(err, FW_ERROR_FAILED, "the image %s was removed meanwhile", wish.name);
    /* Without its name, a later run with no pin would pull again, and perhaps get another. */
    if (!wish.platform || fw_equal(image->platform, wish.platform))
        return !wish.digest ||
               fw_image_offer_name(executor->engine, image->id, wish.name, cancel, err);
    fw_fail(err, FW_ERROR_FAILED, "the image %s is for %s, and the cell for %s", wish.name,
            image->platform, wish.platform);
    return fw_error_hint(err, "set `image` in that section to one for %s", wish.platform);
}
