#include "fawheel/archive/tar.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"

struct fw_tar_writer {
    struct archive *handle;
    int fd; /* Negative once nothing more may be written. */
    char block[256 * 1024];
};

static la_ssize_t write_block(struct archive *handle, void *context, const void *bytes, size_t size)
{
    const fw_tar_writer *tar = context;
    if (tar->fd >= 0 && fw_write_all(tar->fd, bytes, size))
        return (la_ssize_t)size;
    archive_set_error(handle, errno, "%s", strerror(errno));
    return -1;
}

static bool fail(const fw_tar_writer *tar, fw_error *err)
{
    const char *cause = archive_error_string(tar->handle);
    return fw_fail(err, FW_ERROR_FAILED, "cannot write a tar: %s", cause ? cause : "unknown cause");
}

fw_tar_writer *fw_tar_writer_new(int fd, fw_error *err)
{
    fw_tar_writer *tar = fw_alloc(sizeof *tar);
    tar->fd = fd;
    tar->handle = archive_write_new();
    if (!tar->handle)
        abort();
    /* GNU's format has no limit on names or sizes and, unlike pax, stores a name's bytes whatever
     * the locale. Without blocking, data reaches `fd` with no further copy. */
    if (archive_write_set_format_gnutar(tar->handle) == ARCHIVE_OK &&
        archive_write_set_bytes_per_block(tar->handle, 0) == ARCHIVE_OK &&
        archive_write_open(tar->handle, tar, NULL, write_block, NULL) == ARCHIVE_OK)
        return tar;
    fail(tar, err);
    fw_tar_writer_free(&tar);
    return NULL;
}

static bool write_header(fw_tar_writer *tar, const fw_member *member, fw_error *err)
{
    struct archive_entry *entry = archive_entry_new();
    if (!entry)
        abort();
    archive_entry_copy_pathname(entry, member->name);
    archive_entry_set_filetype(entry, member->target ? AE_IFLNK : AE_IFREG);
    archive_entry_copy_symlink(entry, member->target);
    archive_entry_set_perm(entry, member->mode & 0777);
    archive_entry_set_size(entry, member->size);
    archive_entry_set_mtime(entry, FW_TAR_TIME, 0);
    int status = archive_write_header(tar->handle, entry);
    archive_entry_free(entry);
    return status == ARCHIVE_OK || fail(tar, err);
}

static bool write_data(fw_tar_writer *tar, const char *bytes, size_t size, fw_error *err)
{
    return !size || archive_write_data(tar->handle, bytes, size) == (la_ssize_t)size ||
           fail(tar, err);
}

bool fw_tar_add_bytes(fw_tar_writer *tar, const char *name, mode_t mode, const void *bytes,
                      size_t size, fw_error *err)
{
    return write_header(tar, &(fw_member){.name = name, .mode = mode, .size = (int64_t)size},
                        err) &&
           write_data(tar, bytes, size, err);
}

bool fw_tar_add_stream(fw_tar_writer *tar, const char *name, mode_t mode, int64_t size,
                       fw_read_function *read, void *context, fw_error *err)
{
    if (!write_header(tar, &(fw_member){.name = name, .mode = mode, .size = size}, err))
        return false;
    for (int64_t left = size; left > 0;) {
        size_t wanted = left < (int64_t)sizeof tar->block ? (size_t)left : sizeof tar->block;
        ssize_t length = read(context, tar->block, wanted, err);
        if (length == 0)
            return fw_fail(err, FW_ERROR_FAILED, "%s became shorter while it was read", name);
        if (length < 0 || !write_data(tar, tar->block, (size_t)length, err))
            return false;
        left -= length;
    }
    return true;
}

typedef struct {
    const char *path;
    int fd;
} open_file;

static ssize_t read_file(void *context, void *buffer, size_t size, fw_error *err)
{
    const open_file *file = context;
    ssize_t length = TEMP_FAILURE_RETRY(read(file->fd, buffer, size));
    if (length < 0)
        fw_fail_errno(err, "cannot read %s", file->path);
    return length;
}

bool fw_tar_add_file(fw_tar_writer *tar, const char *name, mode_t mode, const char *path,
                     fw_error *err)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fw_fail_errno(err, "cannot read %s", path);
    if (!S_ISREG(status.st_mode))
        return fw_fail(err, FW_ERROR_FAILED, "%s is not a regular file", path);
    return fw_tar_add_stream(tar, name, mode, status.st_size, read_file, &(open_file){path, fd},
                             err);
}

bool fw_tar_add_symlink(fw_tar_writer *tar, const char *name, const char *target, fw_error *err)
{
    return write_header(tar, &(fw_member){.name = name, .target = target, .mode = 0777}, err);
}

bool fw_tar_finish(fw_tar_writer *tar, fw_error *err)
{
    return archive_write_close(tar->handle) == ARCHIVE_OK || fail(tar, err);
}

void fw_tar_writer_free(fw_tar_writer **tar)
{
    if (!*tar)
        return;
    (*tar)->fd = -1; /* Or libarchive would make an unfinished tar look whole. */
    archive_write_close((*tar)->handle); /* After an error, freeing alone leaks. */
    archive_write_free((*tar)->handle);
    free(FW_STEAL(*tar));
}
