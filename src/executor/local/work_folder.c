#include "work_folder.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define SMALLEST_DISK (4 * FW_GIB)
#define OTHERS_WRITE (S_IWGRP | S_IWOTH)

/* Makes the folder if it is missing. NULL if it will do. */
static const char *objection_to(const char *path)
{
    FW_AUTO_FREE char *parent = fw_copy_n(path, (size_t)(fw_base_name(path) - path));
    struct stat status;
    struct statvfs disk;
    if (stat(parent, &status) != 0 || statvfs(parent, &disk) != 0)
        return "cannot be made";
    if (status.st_mode & OTHERS_WRITE && !(status.st_mode & S_ISVTX))
        return "could be replaced by another user";
    if (disk.f_flag & ST_NOEXEC)
        return "is on a disk that runs no programs";
    if (disk.f_blocks && (int64_t)(disk.f_blocks * disk.f_frsize) < SMALLEST_DISK)
        return "is on too small a disk";
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return "cannot be made";
    if (status.st_uid != geteuid())
        return "belongs to another user";
    if (!S_ISDIR(status.st_mode))
        return "is not a folder";
    /* Closing it now would not undo what others have put there. */
    if (status.st_mode & OTHERS_WRITE)
        return "can be written by other users";
    return chmod(path, 0700) == 0 ? NULL : "cannot be closed to other users";
}

char *fw_private_cache_folder(const char *name, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_cache_folder(name, err);
    struct stat status;
    if (!path)
        return NULL;
    if (stat(path, &status) == 0 && status.st_uid == geteuid() && chmod(path, 0700) == 0)
        return FW_STEAL(path);
    fw_fail(err, FW_ERROR_FAILED, "%s is not yours alone", path);
    fw_error_hint(err, "set XDG_CACHE_HOME to a folder of your own");
    return NULL;
}

char *fw_work_folder_choose(const char *usual, const char **why_not, fw_error *err)
{
    *why_not = objection_to(usual);
    if (!*why_not)
        return fw_copy(usual);
    FW_AUTO_FREE char *own = fw_format("%s-%u", usual, geteuid());
    return objection_to(own) ? fw_private_cache_folder("work", err) : FW_STEAL(own);
}
