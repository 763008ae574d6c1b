#include "fawheel/cache/maintenance.h"

#include "fawheel/base/files.h"
#include "fawheel/base/staging.h"
#include "fawheel/protocol/call.h"
#include "fawheel/protocol/record.h"

#define FALLBACK_IMAGE "python:3.12-slim"

/* The user's image; else the cache's first one if it is still there; else a small one to pull. */
static const char *choose_image(const fw_executor *executor, const fw_maintenance *maintenance,
                                const char *noted)
{
    FW_AUTO(fw_image_clear) fw_image image = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    if (maintenance->image)
        return maintenance->image;
    bool usable = noted &&
                  fw_executor_find_image(executor, noted, &image, maintenance->cancel, &ignored) &&
                  fw_equal(image.platform, executor->platform);
    return usable ? noted : FALLBACK_IMAGE;
}

static bool deliver_packs(const json_t *result, const char *staging, const char *out, fw_error *err)
{
    if (!fw_record_check_files(result, "packs", staging, err))
        return false;
    FW_EACH_ITEM (pack, json_object_get(result, "packs"))
        if (!fw_staging_deliver(staging, fw_json_string(pack, "name"), out, err))
            return false;
    return true;
}

json_t *fw_maintenance_run(const fw_executor *executor, const fw_maintenance *maintenance,
                           fw_error *err)
{
    bool exists = false;
    FW_AUTO_FREE char *noted = NULL;
    if (!fw_executor_find_cache(executor, &exists, &noted, maintenance->cancel, err))
        return NULL;
    if (!exists && !maintenance->packs)
        return json_object();

    const char *name = choose_image(executor, maintenance, noted);
    FW_AUTO(fw_image_clear) fw_image image = {0};
    if (!fw_executor_prepare(executor, (fw_image_request){.name = name}, &image,
                             maintenance->progress, maintenance->cancel, err))
        return NULL;

    FW_AUTO_FREE char *parent =
        maintenance->out ? fw_copy(maintenance->out) : fw_cache_folder("tmp", err);
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!parent || !fw_staging_open(&staging, parent, err))
        return NULL;
    fw_staging_sweep(parent);
    const fw_driver_call call = {.bundle = {.packs = maintenance->packs},
                                 .options = {.cache_task = maintenance->task,
                                             .cache_limit = maintenance->limit,
                                             .packs_checked = maintenance->packs_checked},
                                 .runtime = {.image = image.id},
                                 .out = staging.path,
                                 .title = "cache",
                                 .progress = maintenance->progress};
    FW_AUTO_JSON json_t *result = fw_driver_run_on_cache(executor, call, maintenance->cancel, err);
    if (!result ||
        (maintenance->out && !deliver_packs(result, staging.path, maintenance->out, err)))
        return NULL;
    json_object_del(result, "format");
    return FW_STEAL(result);
}
