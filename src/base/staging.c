#include "fawheel/base/staging.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "fawheel/base/files.h"

#define PREFIX ".fawheel-"

/* A descriptor that holds the folder's lock, or -1. */
static int lock_folder(const char *path, int operation)
{
    return fw_open_locked(path, O_RDONLY | O_DIRECTORY, operation);
}

bool fw_staging_open(fw_staging *staging, const char *parent, fw_error *err)
{
    if (!fw_folder_make(parent, err))
        return false;
    /* Keeps a sweep away until the new folder has its own lock. */
    FW_AUTO(fw_close_fd) int guard = lock_folder(parent, LOCK_SH);
    (void)guard;
    FW_AUTO_FREE char *path = fw_format("%s/" PREFIX "XXXXXX", parent);
    if (!mkdtemp(path))
        return fw_fail_errno(err, "cannot write in %s", parent);
    staging->lock = lock_folder(path, LOCK_EX);
    staging->path = FW_STEAL(path);
    return true;
}

bool fw_staging_deliver(const char *path, const char *name, const char *parent, fw_error *err)
{
    FW_AUTO_FREE char *from = fw_format("%s/%s", path, name);
    FW_AUTO_FREE char *to = fw_format("%s/%s", parent, name);
    return rename(from, to) == 0 || fw_fail_errno(err, "cannot write %s", to);
}

void fw_staging_close(fw_staging *staging)
{
    if (!staging->path)
        return;
    fw_tree_remove(staging->path);
    fw_close_fd(&staging->lock);
    free(FW_STEAL(staging->path));
}

int fw_staging_sweep(const char *parent)
{
    FW_AUTO(fw_close_fd) int guard = lock_folder(parent, LOCK_EX | LOCK_NB);
    FW_AUTO_STRINGS fw_strings names = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    if (guard < 0 || !fw_folder_list(parent, &names, &ignored))
        return 0;
    int removed = 0;
    FW_EACH (name, names) {
        if (!fw_starts_with(*name, PREFIX))
            continue;
        FW_AUTO_FREE char *path = fw_format("%s/%s", parent, *name);
        FW_AUTO(fw_close_fd) int abandoned = lock_folder(path, LOCK_EX | LOCK_NB);
        if (abandoned >= 0)
            fw_tree_remove(path);
        removed += abandoned >= 0;
    }
    return removed;
}
