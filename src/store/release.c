#include "fawheel/store/release.h"

#include <stdlib.h>

#include "fawheel/base/text.h"

const char *const fw_sidecar_suffixes[FW_SIDECAR_COUNT] = {
    [FW_SIDECAR_METADATA] = ".metadata",
    [FW_SIDECAR_RECORD] = ".json",
    [FW_SIDECAR_PROVENANCE] = ".intoto.jsonl",
    [FW_SIDECAR_PROVENANCE_SIGNATURE] = ".intoto.jsonl.sig",
    [FW_SIDECAR_SIGNATURE] = ".sig",
};

char *fw_sidecar_name(const char *file, fw_sidecar sidecar)
{
    return fw_format("%s%s", file, fw_sidecar_suffixes[sidecar]);
}

fw_release *fw_releases_find(const fw_releases *releases, const char *tag)
{
    fw_release *best = NULL;
    FW_EACH (release, *releases)
        if (fw_equal(release->tag, tag) &&
            (!best ||
             (best->draft == release->draft ? release->serial < best->serial : best->draft)))
            best = release;
    return best;
}

const fw_asset *fw_release_asset(const fw_release *release, const char *name)
{
    FW_EACH (asset, release->assets)
        if (!asset->incomplete && fw_equal(asset->name, name))
            return asset;
    return NULL;
}

bool fw_release_has(const fw_release *release, const char *name)
{
    return fw_release_asset(release, name) != NULL;
}

void fw_asset_clear(fw_asset *asset)
{
    free(asset->name);
    free(asset->download_url);
    free(asset->own_url);
    free(asset->path);
    free(asset->uploaded);
    free(asset->metadata_sha256);
    free(asset->requires_python);
    *asset = (fw_asset){0};
}

void fw_assets_clear(fw_assets *assets)
{
    FW_EACH (asset, *assets)
        fw_asset_clear(asset);
    free(assets->items);
    *assets = (fw_assets){0};
}

void fw_release_clear(fw_release *release)
{
    free(release->tag);
    free(release->title);
    free(release->notes);
    free(release->date);
    free(release->page_url);
    free(release->own_url);
    fw_assets_clear(&release->assets);
    *release = (fw_release){0};
}

void fw_releases_clear(fw_releases *releases)
{
    FW_EACH (release, *releases)
        fw_release_clear(release);
    free(releases->items);
    *releases = (fw_releases){0};
}
