#include "fawheel/base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fawheel/base/units.h"

bool fw_is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool fw_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

int64_t fw_free_space(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : -1;
}

const char *fw_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool fw_file_read(const char *path, size_t limit, fw_text *content, fw_error *err)
{
    bool is_stdin = fw_equal(path, "-");
    FW_AUTO(fw_close_fd) int opened = is_stdin ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    int fd = is_stdin ? STDIN_FILENO : opened;
    if (fd < 0)
        return fw_fail_errno(err, "cannot read %s", path);
    char block[65536];
    for (size_t total = 0; total <= limit;) {
        ssize_t length = read(fd, block, sizeof block);
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return fw_fail_errno(err, "cannot read %s", path);
        fw_text_add_n(content, block, (size_t)length);
        if (length == 0)
            return true;
        total += (size_t)length;
    }
    return fw_fail(err, FW_ERROR_FAILED, "%s is larger than the limit of %s", path,
                   fw_size_label((int64_t)limit).text);
}

char *fw_read_beside(const char *path, const char *suffix)
{
    FW_AUTO_FREE char *beside = fw_format("%s%s", path, suffix);
    FW_AUTO_TEXT fw_text text = {0};
    FW_AUTO_ERROR fw_error as_if_absent = {0};
    return fw_file_read(beside, 16 * FW_MIB, &text, &as_if_absent) ? fw_text_take(&text) : NULL;
}

ssize_t fw_read_fd(void *fd, void *buffer, size_t size, fw_error *err)
{
    ssize_t length = TEMP_FAILURE_RETRY(read(*(const int *)fd, buffer, size));
    if (length < 0)
        fw_fail_errno(err, "cannot read the file");
    return length;
}

bool fw_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static char *partial_name(const char *path)
{
    static atomic_uint serial;
    return fw_format("%s.%d-%u.part", path, (int)getpid(), serial++);
}

bool fw_file_move(const char *from, const char *to, fw_error *err)
{
    if (rename(from, to) == 0)
        return true;
    FW_AUTO_FREE char *partial = partial_name(to);
    FW_AUTO(fw_close_fd) int source = errno == EXDEV ? open(from, O_RDONLY | O_CLOEXEC) : -1;
    FW_AUTO(fw_close_fd)
    int copy = source < 0 ? -1 : open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    char block[65536];
    ssize_t length = -1;
    while (copy >= 0 && (length = TEMP_FAILURE_RETRY(read(source, block, sizeof block))) > 0 &&
           fw_write_all(copy, block, (size_t)length)) {
    }
    if (length == 0 && rename(partial, to) == 0 && unlink(from) == 0)
        return true;
    fw_fail_errno(err, "cannot move %s to %s", from, to);
    unlink(partial);
    return false;
}

static bool replace_file(const char *path, const void *bytes, size_t length, bool durable,
                         fw_error *err)
{
    FW_AUTO_FREE char *partial = partial_name(path);
    FW_AUTO(fw_close_fd) int fd = open(partial, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd >= 0 && fw_write_all(fd, bytes, length) && (!durable || fsync(fd) == 0) &&
        rename(partial, path) == 0)
        return true;
    fw_fail_errno(err, "cannot write %s", path);
    unlink(partial);
    return false;
}

bool fw_file_write(const char *path, const void *bytes, size_t length, fw_error *err)
{
    return replace_file(path, bytes, length, true, err);
}

bool fw_file_refresh(const char *path, const char *text, bool *changed, fw_error *err)
{
    FW_AUTO_TEXT fw_text old = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    size_t length = strlen(text);
    *changed = !fw_is_file(path) || !fw_file_read(path, length, &old, &ignored) ||
               old.length != length || !fw_equal(fw_text_string(&old), text);
    return !*changed || replace_file(path, text, length, false, err);
}

bool fw_folder_make(const char *path, fw_error *err)
{
    size_t length = strlen(path);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        FW_AUTO_FREE char *parent = fw_copy_n(path, end);
        if (!fw_is_folder(parent) && mkdir(parent, 0777) != 0 && errno != EEXIST)
            return fw_fail_errno(err, "cannot make the folder %s", parent);
    }
    return fw_is_folder(path) || fw_fail(err, FW_ERROR_FAILED, "'%s' is not a folder", path);
}

bool fw_folder_list(const char *path, fw_strings *names, fw_error *err)
{
    DIR *folder = opendir(path);
    if (!folder)
        return fw_fail_errno(err, "cannot list %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!fw_equal(entry->d_name, ".") && !fw_equal(entry->d_name, ".."))
            fw_strings_add(names, entry->d_name);
    closedir(folder);
    fw_strings_sort(names);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void fw_tree_remove(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

char *fw_cache_path(const char *name)
{
    const char *cache = fw_getenv("XDG_CACHE_HOME");
    const char *home = fw_getenv("HOME");
    if (cache && cache[0] == '/') /* The XDG specification voids a relative path. */
        return fw_format("%s/fawheel/%s", cache, name);
    return home ? fw_format("%s/.cache/fawheel/%s", home, name) : NULL;
}

char *fw_cache_folder(const char *name, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_cache_path(name);
    if (!path)
        fw_fail(err, FW_ERROR_FAILED, "neither XDG_CACHE_HOME nor HOME is set");
    if (path && fw_folder_make(path, err))
        return FW_STEAL(path);
    fw_error_hint(err, "set XDG_CACHE_HOME to a folder that you can write to");
    return NULL;
}

int fw_scratch_file(fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_cache_folder("tmp", err);
    if (!folder)
        return -1;
    int fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (fd >= 0)
        return fd;
    /* Not every file system has O_TMPFILE. */
    FW_AUTO_FREE char *path = fw_format("%s/scratch-XXXXXX", folder);
    fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fw_fail_errno(err, "cannot make a file in %s", folder);
    else
        unlink(path);
    return fd;
}

fw_memory_file fw_memory_file_of(const char *text)
{
    fw_memory_file file = {.fd = memfd_create("fawheel", 0)};
    if (file.fd < 0 || !fw_write_all(file.fd, text, strlen(text)))
        abort(); /* As for any other lack of memory. */
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.fd);
    return file;
}

void fw_memory_file_close(const fw_memory_file *file)
{
    close(file->fd);
}

int fw_open_locked(const char *path, int flags, int operation)
{
    int fd = open(path, flags | O_CLOEXEC, 0644);
    if (fd < 0 || flock(fd, operation) == 0)
        return fd;
    close(fd);
    return -1;
}

void fw_close_fd(const int *fd)
{
    if (*fd >= 0)
        close(*fd);
}
