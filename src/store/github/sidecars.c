#include "sidecars.h"

#include <string.h>

#include "fawheel/base/files.h"

/* A release keeps its records in one file, and people's own files may end as some sidecars do. So
 * only what fawheel itself puts there is ever removed. */
static bool is_own_kind(const char *file, fw_sidecar sidecar)
{
    return sidecar != FW_SIDECAR_RECORD &&
           fw_ends_with(file, ".whl") == (sidecar != FW_SIDECAR_SIGNATURE);
}

bool fw_sidecars_remove(fw_target *target, const char *name, int64_t serial, fw_error *err)
{
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
        FW_AUTO_FREE char *own = fw_sidecar_name(name, sidecar);
        const fw_asset *asset = is_own_kind(name, sidecar) ? fw_target_find(target, own) : NULL;
        if (asset && asset->serial < serial && !fw_target_remove(target, asset->serial, err))
            return false;
    }
    return true;
}

static bool put_text(fw_target *target, char *name, const char *text, fw_error *err)
{
    FW_AUTO_MEMORY_FILE fw_memory_file file = fw_memory_file_of(text);
    size_t length = strlen(text);
    fw_put put = {.files = {&(fw_put_file){.path = name}, 1}};
    fw_put_item item = {.payload = {name, file.fd, (int64_t)length, fw_sha256(text, length)}};
    fw_put_work work = {target, .clobber = true, .build = &put, .files = {&item, 1}};
    return fw_put_work_run(&work, err) || fw_error_wrap(err, "%s", name);
}

static bool put_beside(fw_target *target, const fw_put_file *file, fw_error *err)
{
    const char *name = fw_base_name(file->path);
    const fw_asset *asset = fw_target_find(target, name);
    if (asset && !fw_sidecars_remove(target, name, asset->serial, err))
        return false;
    bool has[FW_SIDECAR_COUNT];
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
        FW_AUTO_FREE char *own = fw_sidecar_name(name, sidecar);
        has[sidecar] = fw_release_has(&target->release, own);
    }
    FW_AUTO_FREE char *statement_name = fw_sidecar_name(name, FW_SIDECAR_PROVENANCE);
    const fw_asset *published = fw_target_find(target, statement_name);
    const char *statement = file->sidecars[FW_SIDECAR_PROVENANCE];
    bool tells_more = published && statement && published->size > (int64_t)strlen(statement);
    if (!fw_put_keeps_provenance(file, tells_more, err))
        return false;
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
        FW_AUTO_FREE char *own = fw_sidecar_name(name, sidecar);
        const char *text = fw_sidecar_due(file, sidecar, has);
        if (text && !put_text(target, own, text, err))
            return false;
    }
    return true;
}

bool fw_sidecars_put(const fw_put_work *work, fw_error *err)
{
    FW_EACH (name, work->build->removed)
        if (!fw_sidecars_remove(work->target, *name, INT64_MAX, err))
            return false;
    FW_EACH (file, work->build->files)
        if (!put_beside(work->target, file, err))
            return false;
    return true;
}

bool fw_sidecar_download(fw_store *store, const fw_release *release, const fw_asset *asset,
                         fw_sidecar sidecar, fw_asset_sink *sink, void *context, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_sidecar_name(asset->name, sidecar);
    return fw_asset_download(store, fw_release_asset(release, name), sink, context, err);
}
