#include "fawheel/run/upkeep.h"

#include "driver.h"
#include "fawheel/base/files.h"
#include "fawheel/run/record.h"
#include "images.h"
#include "staging.h"

#define FALLBACK_IMAGE "python:3.12-slim"

/* The user's image; else the cache's first one if it is still there; else a small one to pull. */
static const char *choose_image(const fw_site *site, const fw_upkeep *upkeep, const char *noted)
{
    FW_AUTO(fw_image_clear) fw_image image = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    if (upkeep->image)
        return upkeep->image;
    bool usable = noted &&
                  fw_image_inspect(site->engine, noted, &image, upkeep->cancel, &ignored) &&
                  fw_equal(image.platform, fw_engine_describe(site->engine)->platform);
    return usable ? noted : FALLBACK_IMAGE;
}

static bool deliver_packs(const json_t *result, const char *staging, const char *out, fw_error *err)
{
    if (!fw_record_check_files(result, "packs", staging, err))
        return false;
    size_t index;
    const json_t *pack;
    json_array_foreach (json_object_get(result, "packs"), index, pack)
        if (!fw_staging_deliver(staging, fw_json_string(pack, "name"), out, err))
            return false;
    return true;
}

json_t *fw_upkeep_run(const fw_site *site, const fw_upkeep *upkeep, fw_error *err)
{
    bool exists = false;
    FW_AUTO_FREE char *noted = NULL;
    if (!fw_site_find_cache(site, &exists, &noted, upkeep->cancel, err))
        return NULL;
    if (!exists && !upkeep->packs)
        return json_object();

    const char *name = choose_image(site, upkeep, noted);
    FW_AUTO(fw_image_clear) fw_image image = {0};
    if (!fw_images_provide(site, (fw_image_wish){.name = name}, &image, upkeep->progress,
                           upkeep->cancel, err) ||
        !fw_site_ensure_cache(site, name, upkeep->cancel, err))
        return NULL;

    FW_AUTO_FREE char *parent = upkeep->out ? fw_copy(upkeep->out) : fw_cache_folder("tmp", err);
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!parent || !fw_staging_open(&staging, parent, err))
        return NULL;
    fw_staging_sweep(parent);
    const fw_chore chore = {.title = "cache",
                            .task = upkeep->task,
                            .limit = upkeep->limit,
                            .parcel = {.packs = upkeep->packs},
                            .image = &image,
                            .out = staging.path,
                            .progress = upkeep->progress};
    FW_AUTO_JSON json_t *result = fw_driver_tend(site, &chore, upkeep->cancel, err);
    if (!result || (upkeep->out && !deliver_packs(result, staging.path, upkeep->out, err)))
        return NULL;
    json_object_del(result, "format");
    return FW_STEAL(result);
}
