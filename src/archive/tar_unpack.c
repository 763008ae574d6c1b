#include "fawheel/archive/tar.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"

#define BLOCK_SIZE (256 * 1024)

/* The rest of `name` after `count` parts; "" if it has no more. */
static const char *skip_parts(const char *name, int count)
{
    for (; count > 0 && *name; count--) {
        name += strcspn(name, "/");
        name += *name == '/';
    }
    return name;
}

/* Makes the folders of `path` that end in a slash, past its first `known` bytes. */
static bool make_folders(const char *path, size_t known, fw_error *err)
{
    for (const char *slash = path + known; (slash = strchr(slash + 1, '/'));) {
        FW_AUTO_FREE char *folder = fw_copy_n(path, (size_t)(slash - path));
        struct stat status;
        if (mkdir(folder, 0755) != 0 && errno != EEXIST)
            return fw_fail_errno(err, "cannot make the folder %s", folder);
        if (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode))
            return fw_fail(err, FW_ERROR_FAILED, "%s is in the way of a folder", folder);
    }
    return true;
}

static bool copy_content(fw_archive *archive, int fd, const char *path, fw_error *err)
{
    FW_AUTO_FREE char *block = fw_realloc(NULL, BLOCK_SIZE);
    ssize_t length;
    while ((length = fw_archive_read(archive, block, BLOCK_SIZE, err)) > 0)
        if (!fw_write_all(fd, block, (size_t)length))
            return fw_fail_errno(err, "cannot write %s", path);
    return length == 0;
}

static bool unpack_file(fw_archive *archive, const char *path, mode_t mode, fw_error *err)
{
    unlink(path); /* An older file must lend neither its mode nor, as a link, its place. */
    FW_AUTO(fw_close_fd)
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (mode & 0755) | 0600);
    if (fd < 0)
        return fw_fail_errno(err, "cannot write %s", path);
    if (copy_content(archive, fd, path, err))
        return true;
    unlink(path);
    return false;
}

static bool unpack_member(fw_archive *archive, const fw_member *member, int strip,
                          const char *folder, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_archive_safe_name(member->name, err);
    if (!name)
        return false;
    if (member->kind != FW_MEMBER_FILE && member->kind != FW_MEMBER_FOLDER)
        return fw_fail(err, FW_ERROR_FAILED, "'%s' is neither a regular file nor a folder", name);
    /* As for tar(1), a leading "." is a part. */
    bool dotted = fw_starts_with(member->name, "./");
    const char *rest = skip_parts(name, strip - dotted);
    if (!*rest)
        return true;
    bool is_folder = member->kind == FW_MEMBER_FOLDER;
    FW_AUTO_FREE char *path = fw_format("%s/%s%s", folder, rest, is_folder ? "/" : "");
    return make_folders(path, strlen(folder), err) &&
           (is_folder || unpack_file(archive, path, member->mode, err));
}

bool fw_tar_unpack(fw_read_function *read, void *context, int strip, const char *folder,
                   fw_error *err)
{
    FW_AUTO(fw_archive_close) fw_archive *archive = fw_archive_open_stream(read, context, err);
    if (!archive)
        return false;
    fw_member member;
    int status;
    while ((status = fw_archive_next(archive, &member, err)) > 0)
        if (!unpack_member(archive, &member, strip, folder, err))
            return false;
    return status == 0;
}
