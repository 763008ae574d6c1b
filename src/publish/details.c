#include "fawheel/publish/details.h"

#include <inttypes.h>
#include <string.h>

#include "checksums.h"
#include "fawheel/base/files.h"
#include "manifests.h"

static bool lacks_hash(const fw_asset *asset)
{
    return !asset->incomplete && !*asset->sha256.hex && fw_ends_with(asset->name, ".whl");
}

static bool add_ranges(fw_store *store, const fw_release *release, fw_error *err)
{
    FW_AUTO_JSON json_t *records = fw_manifests_records(store, release, (fw_asset_choice){0}, err);
    FW_EACH (asset, release->assets)
        asset->requires_python =
            fw_copy(fw_json_string(json_object_get(records, asset->name), "requires_python"));
    return records;
}

/* A line may be of other bytes if the wheel came after the file. */
static bool add_listed_hashes(fw_store *store, const fw_release *release, fw_error *err)
{
    const fw_asset *sums = fw_release_asset(release, FW_CHECKSUMS_NAME);
    FW_AUTO(fw_shared_view_clear) fw_shared_view view = {0};
    FW_EACH (asset, release->assets) {
        if (!sums || !lacks_hash(asset) || asset->serial > sums->serial)
            continue;
        if (!view.wheels && !fw_store_get_shared(store, release, FW_CHECKSUMS_NAME, &view, err))
            return false;
        if (view.copies.count)
            asset->sha256 =
                fw_checksums_find(view.copies.items[view.copies.count - 1], asset->name);
    }
    return true;
}

static bool hash_by_download(fw_store *store, fw_asset *asset, fw_progress *progress, fw_error *err)
{
    FW_AUTO_FREE char *key =
        fw_format("%s %" PRId64 " %" PRId64, asset->download_url, asset->serial, asset->size);
    FW_AUTO_FREE char *folder = fw_cache_folder("hashes", err);
    if (!folder)
        return false;
    FW_AUTO_FREE char *path = fw_format("%s/%s", folder, fw_sha256(key, strlen(key)).hex);
    FW_AUTO_FREE char *known = fw_read_beside(path, "");
    if (known)
        asset->sha256 = fw_checksums_find(known, "-");
    if (*asset->sha256.hex || !progress)
        return true;
    fw_progress_row *row = fw_progress_add(progress, asset->name);
    fw_progress_stage(row, "download", "for its hash");
    fw_digest digest;
    bool came = fw_store_get(store, asset, -1, NULL, &digest, err);
    fw_progress_finish(row, came ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    if (!came)
        return false;
    asset->sha256 = digest;
    FW_AUTO_FREE char *line = fw_format("%s  -\n", digest.hex);
    return fw_file_refresh(path, line, &(bool){false}, err);
}

static bool add_hashes(fw_store *store, const fw_release *release, fw_progress *progress,
                       fw_error *err)
{
    if (!add_listed_hashes(store, release, err))
        return false;
    FW_EACH (asset, release->assets)
        if (lacks_hash(asset) && !hash_by_download(store, asset, progress, err))
            return false;
    return true;
}

static void note_problem(const fw_release *release, fw_strings *warnings, fw_error *err)
{
    if (err->kind == FW_ERROR_CANCELLED)
        return;
    fw_strings_take(warnings,
                    fw_format("the links to %s lack details: %s", release->tag, err->message));
    fw_error_clear(err);
}

bool fw_details_fill(fw_store *store, fw_releases *releases, fw_progress *progress,
                     fw_strings *warnings, fw_error *err)
{
    FW_EACH (release, *releases) {
        if (release->draft || !store->has_releases)
            continue;
        if (!add_hashes(store, release, progress, err))
            note_problem(release, warnings, err);
        if (!err->kind && !add_ranges(store, release, err))
            note_problem(release, warnings, err);
        if (err->kind)
            return false;
    }
    return true;
}
