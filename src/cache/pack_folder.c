#include "fawheel/cache/pack_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/signing.h"
#include "fawheel/base/staging.h"
#include "fawheel/cache/pack_file.h"

char *fw_pack_folder_make(const char *cache, fw_error *err)
{
    FW_AUTO_FREE char *name = cache ? fw_format("packs/cache-%s", cache) : fw_copy("packs/cache");
    return fw_cache_folder(name, err);
}

static int lock(const char *folder, int operation)
{
    FW_AUTO_FREE char *path = fw_format("%s/lock", folder);
    return fw_open_locked(path, O_RDWR | O_CREAT, operation);
}

int fw_pack_folder_hold(const char *folder)
{
    return lock(folder, LOCK_SH);
}

typedef struct {
    const char *name;
    int64_t size;
    time_t used;
} stored;

static int by_age(const void *a, const void *b)
{
    time_t first = ((const stored *)a)->used;
    time_t second = ((const stored *)b)->used;
    return (first > second) - (first < second);
}

typedef struct {
    char *folder;
    fw_strings names;
    FW_ARRAY(stored) packs;
    int64_t bytes;
} inventory;

static void clear_inventory(inventory *found)
{
    free(found->folder);
    fw_strings_clear(&found->names);
    free(found->packs.items);
}

static bool take_inventory(const char *cache, inventory *found, fw_error *err)
{
    found->folder = fw_pack_folder_make(cache, err);
    if (!found->folder || !fw_folder_list(found->folder, &found->names, err))
        return false;
    FW_EACH (name, found->names) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", found->folder, *name);
        struct stat status;
        if (fw_ends_with(path, FW_PACK_SUFFIX) && stat(path, &status) == 0) {
            *FW_APPEND(found->packs) = (stored){*name, status.st_size, status.st_mtime};
            found->bytes += status.st_size;
        }
    }
    return true;
}

bool fw_pack_folder_size(const char *cache, int64_t *bytes, fw_error *err)
{
    FW_AUTO(clear_inventory) inventory found = {0};
    bool listed = take_inventory(cache, &found, err);
    *bytes = found.bytes;
    return listed;
}

bool fw_pack_folder_prune(const char *cache, int64_t limit, int64_t *freed, fw_error *err)
{
    FW_AUTO(clear_inventory) inventory found = {0};
    if (!take_inventory(cache, &found, err))
        return false;
    fw_staging_sweep(found.folder);
    FW_AUTO(fw_close_fd) int unused = lock(found.folder, LOCK_EX | LOCK_NB);
    if (unused < 0 || !found.packs.count)
        return true;
    qsort(found.packs.items, found.packs.count, sizeof *found.packs.items, by_age);
    FW_EACH (pack, found.packs) {
        if (found.bytes <= limit)
            break;
        FW_AUTO_FREE char *path = fw_format("%s/%s", found.folder, pack->name);
        if (unlink(path) != 0)
            return fw_fail_errno(err, "cannot remove %s", path);
        FW_AUTO_FREE char *signature = fw_format("%s" FW_SIGNATURE_SUFFIX, path);
        unlink(signature);
        found.bytes -= pack->size;
        *freed += pack->size;
    }
    return true;
}
