/* Any number of runs may prune at once, whatever each has seen. All order the assets by serial, and
 * a pack goes only for intact ones that are newer. So the newest that holds a member always stays.
 * Only a run that checks signatures deletes a signed pack, and only for others that it has checked.
 */

#include "fawheel/base/units.h"
#include "fawheel/cache/pack_file.h"
#include "store_sync.h"

static bool holds_all(const json_t *held, json_t *members)
{
    FW_EACH_MEMBER (name, unused, members)
        if (!json_object_get(held, name))
            return false;
    return true;
}

typedef FW_ARRAY(int64_t) asset_ids;

/* Without `checked`, every pack is taken to be intact. */
static asset_ids find_covered(fw_store_sync *release, const json_t *names, const json_t *packs,
                              bool checked)
{
    asset_ids covered = {0};
    FW_AUTO_JSON json_t *held = json_object();
    FW_EACH (asset, release->assets) {
        FW_AUTO_FREE char *name = fw_pack_current_name(asset->name, names);
        json_t *members = name && !asset->incomplete ? json_object_get(packs, name) : NULL;
        if (!members || asset->has[FW_SIDECAR_SIGNATURE] != fw_signing_checks(release->signing))
            continue;
        if (holds_all(held, members))
            *FW_APPEND(covered) = asset->serial;
        /* Not every run finds a pack under a former name, so that covers nothing. */
        else if (fw_equal(name, asset->name) &&
                 (!checked || fw_store_sync_is_intact(release, asset)))
            json_object_update(held, members);
    }
    return covered;
}

static bool prune_group(fw_store_sync *release, const json_t *names, const json_t *packs,
                        int *deleted, fw_error *err)
{
    /* Checking may take downloads, and mostly there is nothing to delete. */
    FW_AUTO_ARRAY asset_ids likely = find_covered(release, names, packs, false);
    if (!likely.count)
        return true;
    FW_AUTO_ARRAY asset_ids covered = find_covered(release, names, packs, true);
    FW_EACH (id, covered) {
        if (!fw_writer_delete(release->writer, *id, err))
            return false;
        ++*deleted;
    }
    return true;
}

int fw_store_sync_prune(fw_store_sync *release, json_t *groups, const json_t *packs)
{
    if (!release->writer || !json_object_size(packs))
        return 0;
    FW_AUTO_ERROR fw_error problem = {0};
    int deleted = 0;
    bool pruned = fw_store_sync_list(release, &problem);
    FW_EACH_MEMBER (group, names, groups)
        pruned = pruned && prune_group(release, names, packs, &deleted, &problem);
    pruned = pruned && (release->store->has_releases ||
                        fw_writer_show(release->writer, NULL, &(size_t){0}, &problem));
    if (deleted)
        fw_progress_note(release->progress,
                         "deleted %d pack%s from the %s %s, as newer ones hold the same", deleted,
                         fw_plural(deleted), fw_store_sync_noun(release), release->tag);
    if (!pruned && problem.kind != FW_ERROR_CANCELLED)
        fw_progress_warn(release->progress, "the %s %s is not pruned: %s",
                         fw_store_sync_noun(release), release->tag, problem.message);
    return deleted;
}
