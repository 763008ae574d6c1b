#include "depot_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/run/depot.h"
#include "pack.h"
#include "staging.h"

char *fw_depot_path(const char *cache, fw_error *err)
{
    FW_AUTO_FREE char *name = cache ? fw_format("packs/cache-%s", cache) : fw_copy("packs/cache");
    return fw_cache_folder(name, err);
}

static int lock(const char *folder, int operation)
{
    FW_AUTO_FREE char *path = fw_format("%s/lock", folder);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0 || flock(fd, operation) == 0)
        return fd;
    close(fd);
    return -1;
}

int fw_depot_hold(const char *folder)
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

bool fw_depot_prune(const char *cache, int64_t limit, int64_t *bytes, int64_t *freed, fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_depot_path(cache, err);
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!folder || !fw_folder_list(folder, &names, err))
        return false;
    fw_staging_sweep(folder);
    FW_AUTO_FREE stored *packs = fw_alloc(names.count * sizeof *packs);
    size_t count = 0;
    *bytes = 0;
    FW_EACH (name, names) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, *name);
        struct stat status;
        if (fw_ends_with(path, FW_PACK_SUFFIX) && stat(path, &status) == 0) {
            packs[count++] = (stored){*name, status.st_size, status.st_mtime};
            *bytes += status.st_size;
        }
    }
    qsort(packs, count, sizeof *packs, by_age);
    FW_AUTO(fw_close_fd) int unused = lock(folder, LOCK_EX | LOCK_NB);
    for (size_t i = 0; unused >= 0 && i<count && * bytes> limit; i++) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, packs[i].name);
        if (unlink(path) != 0)
            return fw_fail_errno(err, "cannot remove %s", path);
        *bytes -= packs[i].size;
        if (freed)
            *freed += packs[i].size;
    }
    return true;
}
