#include "fawheel/store/release.h"

#include <stdlib.h>

#include "fawheel/base/text.h"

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

bool fw_release_has(const fw_release *release, const char *name)
{
    FW_EACH (asset, release->assets)
        if (!asset->incomplete && fw_equal(asset->name, name))
            return true;
    return false;
}

void fw_asset_clear(fw_asset *asset)
{
    free(asset->name);
    free(asset->download_url);
    free(asset->own_url);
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
