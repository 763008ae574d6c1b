#include "cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/source/maintenance.h"
#include "progress.h"

/* The version changes whenever the same key would give other content. */
#define FOLDER "sources/v1"
#define LOCK_SUFFIX ".lock"
#define WAIT_SECONDS 0.1

typedef enum {
    LOCK_HELD,
    LOCK_BUSY,
    LOCK_FAILED,
} lock_result;

static fw_cache_entry entry_at(const char *folder, const char *name)
{
    return (fw_cache_entry){.path = fw_format("%s/%s", folder, name),
                            .partial_path = fw_format("%s/%s.part", folder, name),
                            .lock_path = fw_format("%s/%s" LOCK_SUFFIX, folder, name),
                            .lock = -1};
}

static void unlock(fw_cache_entry *entry)
{
    fw_close_fd(&entry->lock);
    entry->lock = -1;
}

void fw_cache_entry_clear(fw_cache_entry *entry)
{
    unlock(entry);
    free(entry->path);
    free(entry->partial_path);
    free(entry->lock_path);
    *entry = FW_NO_ENTRY;
}

static lock_result try_lock(fw_cache_entry *entry, int operation, fw_error *err)
{
    unlock(entry);
    entry->lock = open(entry->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool held = entry->lock >= 0 && flock(entry->lock, operation | LOCK_NB) == 0;
    if (!held && errno != EWOULDBLOCK) {
        fw_fail_errno(err, "cannot lock %s", entry->lock_path);
        fw_error_hint(err, "set XDG_CACHE_HOME to a local folder that you can write to");
        return LOCK_FAILED;
    }
    /* A prune may have removed the file between the open and the lock. */
    struct stat locked, named;
    if (held && fstat(entry->lock, &locked) == 0 && stat(entry->lock_path, &named) == 0 &&
        locked.st_ino == named.st_ino)
        return LOCK_HELD;
    unlock(entry);
    return LOCK_BUSY;
}

/* Also removes what a killed process left: with the lock, nobody is at work on it. */
static lock_result try_claim(fw_cache_entry *entry, fw_error *err)
{
    lock_result result = try_lock(entry, LOCK_EX, err);
    if (result == LOCK_HELD)
        fw_tree_remove(entry->partial_path);
    return result;
}

/* The entry's last use is now. */
static bool touch(const fw_cache_entry *entry, fw_error *err)
{
    return futimens(entry->lock, NULL) == 0 ||
           fw_fail_errno(err, "cannot write %s", entry->lock_path);
}

static bool locate(fw_cache_entry *entry, const char *kind, const char *key, fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_cache_folder(FOLDER, err);
    if (!folder)
        return false;
    FW_AUTO_FREE char *name = fw_format("%s-%.32s", kind, fw_sha256(key, strlen(key)).hex);
    *entry = entry_at(folder, name);
    return true;
}

static bool wait_a_while(const fw_source_request *request, fw_error *err)
{
    return fw_source_step(request, "waiting for another fawheel process", 0, 0, err) &&
           fw_sleep(WAIT_SECONDS, request->cancel, err);
}

bool fw_cache_claim(fw_cache_entry *entry, const char *kind, const char *key,
                    const fw_source_request *request, fw_error *err)
{
    if (!locate(entry, kind, key, err))
        return false;
    lock_result result;
    while ((result = try_claim(entry, err)) == LOCK_BUSY)
        if (!wait_a_while(request, err))
            return false;
    return result == LOCK_HELD && touch(entry, err);
}

static bool create(const fw_cache_entry *entry, fw_cache_filler *fill, void *context, fw_error *err)
{
    FW_AUTO(fw_close_fd)
    int fd = open(entry->partial_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return fw_fail_errno(err, "cannot write %s", entry->partial_path);
    if (fill(context, fd, err)) {
        if (fsync(fd) == 0 && rename(entry->partial_path, entry->path) == 0)
            return true;
        fw_fail_errno(err, "cannot write %s", entry->path);
    }
    unlink(entry->partial_path);
    unlink(entry->lock_path);
    return false;
}

bool fw_cache_share(fw_cache_entry *entry, const char *kind, const char *key, fw_cache_filler *fill,
                    void *context, const fw_source_request *request, fw_error *err)
{
    if (!locate(entry, kind, key, err))
        return false;
    /* Never block on the sole lock: whoever makes the file goes on to share it for hours. */
    for (;;) {
        lock_result result = try_lock(entry, LOCK_SH, err);
        if (result == LOCK_HELD && fw_is_file(entry->path))
            return touch(entry, err);
        if (result == LOCK_HELD)
            result = try_claim(entry, err);
        if (result == LOCK_FAILED || (result == LOCK_BUSY && !wait_a_while(request, err)))
            return false;
        if (result == LOCK_HELD && !fw_is_file(entry->path) && !create(entry, fill, context, err))
            return false;
    }
}

/* What vanishes meanwhile counts as nothing. */
static int64_t bytes_under(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode))
        return status.st_size;
    FW_AUTO_STRINGS fw_strings names = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    if (!fw_folder_list(path, &names, &ignored))
        return 0;
    int64_t bytes = 0;
    FW_EACH (name, names) {
        FW_AUTO_FREE char *child = fw_format("%s/%s", path, *name);
        bytes += bytes_under(child);
    }
    return bytes;
}

bool fw_source_cache_size(int64_t *bytes, fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_cache_folder(FOLDER, err);
    *bytes = folder ? bytes_under(folder) : 0;
    return folder != NULL;
}

/* The names of the entries, each after its time of last use and a slash, oldest first. */
static bool list_by_age(const char *folder, fw_strings *aged, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!fw_folder_list(folder, &names, err))
        return false;
    FW_EACH (name, names) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, *name);
        struct stat status;
        if (fw_ends_with(*name, LOCK_SUFFIX) && stat(path, &status) == 0)
            fw_strings_take(aged, fw_format("%020lld.%09ld/%.*s", (long long)status.st_mtim.tv_sec,
                                            status.st_mtim.tv_nsec,
                                            (int)(strlen(*name) - strlen(LOCK_SUFFIX)), *name));
    }
    fw_strings_sort(aged);
    return true;
}

static bool remove_claimed(const fw_cache_entry *entry, fw_error *err)
{
    /* The rename keeps a half-removed mirror from passing for a whole one. */
    if (rename(entry->path, entry->partial_path) != 0 && errno != ENOENT)
        return fw_fail_errno(err, "cannot remove %s", entry->path);
    fw_tree_remove(entry->partial_path);
    unlink(entry->lock_path);
    return true;
}

/* Removes the entry's leftovers, and with `wholly` the entry too, unless it is in use. */
static bool evict(const char *folder, const char *name, bool wholly, int64_t *freed, fw_error *err)
{
    FW_AUTO_ENTRY fw_cache_entry entry = entry_at(folder, name);
    int64_t bytes = bytes_under(entry.partial_path) + (wholly ? bytes_under(entry.path) : 0);
    if (!wholly && bytes == 0)
        return true;
    lock_result result = try_claim(&entry, err);
    if (result != LOCK_HELD)
        return result == LOCK_BUSY;
    *freed += bytes;
    return !wholly || remove_claimed(&entry, err);
}

bool fw_source_cache_prune(int64_t keep_bytes, int64_t *freed_bytes, fw_error *err)
{
    *freed_bytes = 0;
    FW_AUTO_FREE char *folder = fw_cache_folder(FOLDER, err);
    FW_AUTO_STRINGS fw_strings aged = {0};
    if (!folder || !list_by_age(folder, &aged, err))
        return false;
    int64_t excess = bytes_under(folder) - keep_bytes;
    FW_EACH (entry, aged)
        if (!evict(folder, fw_base_name(*entry), false, freed_bytes, err))
            return false;
    FW_EACH (entry, aged)
        if (*freed_bytes < excess && !evict(folder, fw_base_name(*entry), true, freed_bytes, err))
            return false;
    return true;
}
