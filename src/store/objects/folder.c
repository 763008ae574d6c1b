/* Objects as files. A put is written under another name, and then renamed. */
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "objects.h"

#define WORK_FOLDER ".fawheel"
#define PARTIAL_SUFFIX ".part"
#define ABANDONED_SECONDS (24L * 3600)

static bool open_folder(fw_objects *self, const char *address, const char *suffix, fw_error *err)
{
    address += fw_starts_with(address, "file:///") ? strlen("file://") : 0;
    const char *colon = strchr(address, ':');
    if (!*address || strstr(address, "://") ||
        (colon && colon == address + strcspn(address, "./:"))) {
        fw_fail(err, FW_ERROR_USAGE, "\"%.*s\" is not the address of a store",
                colon ? (int)(colon - address + 1 + strspn(colon + 1, "/")) : 0, address);
        return fw_error_hint(err, "give a folder, or s3://BUCKET/PREFIX");
    }
    FW_AUTO_FREE char *here = *address == '/' ? NULL : realpath(".", NULL);
    FW_AUTO_FREE char *path = fw_format("%s/%s%s", here ? here : "", address, suffix);
    FW_AUTO_STRINGS fw_strings parts = {0};
    fw_strings_split(&parts, path, "/");
    fw_text name = {0};
    FW_EACH (part, parts)
        if (!fw_equal(*part, "."))
            fw_text_printf(&name, "/%s", *part);
    self->store.name = fw_text_take(&name);
    FW_AUTO_FREE char *escaped = fw_key_escape(self->store.name);
    self->url = fw_format("file://%s", escaped);
    return true;
}

static char *path_of(const fw_objects *self, const char *key)
{
    return fw_format("%s/%s", self->store.name, key);
}

static bool get(fw_objects *self, const char *key, fw_asset_sink *sink, void *context,
                fw_object *object, fw_error *err)
{
    FW_AUTO_FREE char *path = path_of(self, key);
    *object = (fw_object){0};
    /* Opening makes NFS ask its server, where stat() may answer from a cache. */
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return errno == ENOENT || fw_fail_errno(err, "cannot read %s", path);
    *object = (fw_object){.exists = true, .size = status.st_size};
    char block[65536];
    ssize_t length = 0;
    for (int64_t offset = 0; sink && (length = read(fd, block, sizeof block)) > 0; offset += length)
        if (!fw_cancel_check(self->options.cancel, err) ||
            !sink(context, offset, block, (size_t)length, err))
            return false;
    if (length < 0)
        return fw_fail_errno(err, "cannot read %s", path);
    /* Nobody asks for the version of a wheel, which would take a second pass over it. */
    fw_content content = {.fd = fd};
    if (sink && !fw_starts_with(key, "files/") && !fw_content_measure(&content, NULL, err))
        return false;
    object->version = content.md5;
    return true;
}

static bool drop(void *context, int64_t offset, const void *bytes, size_t length, fw_error *err)
{
    (void)context, (void)offset, (void)bytes, (void)length, (void)err;
    return true;
}

static bool list(fw_objects *self, const char *prefix, bool with_versions, fw_object_visitor *visit,
                 void *context, fw_error *err)
{
    FW_AUTO_FREE char *top = path_of(self, prefix);
    top[strlen(top) - fw_ends_with(top, "/")] = '\0';
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    bool listed = walk || fw_fail_errno(err, "cannot list %s", top);
    for (const FTSENT *entry; listed && (entry = fts_read(walk));) {
        const char *key = entry->fts_path + strlen(self->store.name) + 1;
        errno = entry->fts_errno;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR)
            listed = errno == ENOENT || fw_fail_errno(err, "cannot list %s", entry->fts_path);
        if (entry->fts_info != FTS_F)
            continue;
        fw_object object = {.exists = true, .size = entry->fts_statp->st_size};
        listed = !with_versions || get(self, key, drop, NULL, &object, err);
        if (listed && object.exists)
            visit(context, key, &object);
    }
    if (walk)
        fts_close(walk);
    return listed;
}

/* Unlike flock(), this kind reaches the other machines on NFS and GPFS alike. */
static bool try_lock(int fd)
{
    return fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0;
}

static int lock_store(const fw_objects *self, fw_error *err)
{
    FW_AUTO_FREE char *path = path_of(self, WORK_FOLDER "/lock");
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool waits = true;
    while (waits && fd >= 0 && !try_lock(fd))
        waits = errno == EAGAIN || errno == EACCES ? fw_sleep(0.005, self->options.cancel, err)
                                                   : fw_fail_errno(err, "cannot lock %s", path);
    if (fd < 0)
        fw_fail_errno(err, "cannot write %s", path);
    if (waits)
        return fd;
    close(fd);
    return -1;
}

static char *partial_prefix(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    return fw_format("%.8s-", fw_sha256(host, strlen(host)).hex);
}

/* Removes the partial files of killed runs. Only on their own machine does a free lock prove that.
 * The store is locked, so each of the others has its own lock by now. */
static void sweep(const char *folder)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *own = partial_prefix();
    (void)!fw_folder_list(folder, &names, &ignored);
    FW_EACH (name, names) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, *name);
        FW_AUTO(fw_close_fd)
        int fd = fw_ends_with(path, PARTIAL_SUFFIX) ? open(path, O_RDWR | O_CLOEXEC) : -1;
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && try_lock(fd) &&
            (fw_starts_with(*name, own) || time(NULL) - status.st_mtime > ABANDONED_SECONDS))
            unlink(path);
    }
}

static bool check(fw_objects *self, fw_error *err)
{
    FW_AUTO_FREE char *folder = path_of(self, WORK_FOLDER);
    FW_AUTO(fw_close_fd) int lock = fw_folder_make(folder, err) ? lock_store(self, err) : -1;
    if (lock >= 0 && (access(self->store.name, W_OK) == 0 ||
                      fw_fail_errno(err, "cannot write in %s", self->store.name))) {
        sweep(folder);
        return true;
    }
    if (err->kind == FW_ERROR_FAILED)
        err->kind = FW_ERROR_UNREACHABLE;
    return fw_error_hint(err, "give a folder that you can write to, on a file system with locks; "
                              "the users of one store need a common group and umask 002");
}

typedef struct {
    char *path; /* NULL once it is renamed. */
    int fd;
} partial_file;

static void discard(const partial_file *file)
{
    if (file->path)
        unlink(file->path);
    free(file->path);
    fw_close_fd(&file->fd);
}

static bool begin(const fw_objects *self, partial_file *file, fw_error *err)
{
    FW_AUTO(fw_close_fd) int lock = lock_store(self, err);
    FW_AUTO_FREE char *prefix = partial_prefix();
    unsigned long long number = 0;
    (void)!getrandom(&number, sizeof number, 0);
    file->path =
        fw_format("%s/" WORK_FOLDER "/%s%llx" PARTIAL_SUFFIX, self->store.name, prefix, number);
    if (lock < 0)
        return false;
    file->fd = open(file->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (file->fd >= 0 && try_lock(file->fd)) ||
           fw_fail_errno(err, "cannot write in %s", self->store.name);
}

static bool fill(const fw_objects *self, int fd, const fw_content *content, fw_error *err)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    uint8_t block[65536];
    bool written = !content->text || fw_write_all(fd, content->text, (size_t)content->size);
    ssize_t length = 0;
    for (int64_t done = 0;
         written && !content->text && (length = pread(content->fd, block, sizeof block, done)) > 0;
         done += length) {
        if (!fw_cancel_check(self->options.cancel, err))
            return false;
        sha256_update(&hash, (size_t)length, block);
        if (content->progress)
            content->progress(content->context, done + length, content->size);
        written = fw_write_all(fd, block, (size_t)length);
    }
    if (!written || length < 0 || fsync(fd) != 0)
        return fw_fail_errno(err, "cannot write in %s", self->store.name);
    return content->text || fw_equal(fw_sha256_finish(&hash).hex, content->sha256.hex) ||
           fw_fail(err, FW_ERROR_FAILED, "the file changed while it was copied");
}

/* So that after a power cut the listing names no file that the disk lacks. */
static void sync_folder(const char *path)
{
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    fsync(fd);
}

static bool put(fw_objects *self, const char *key, const fw_content *content,
                const fw_object *expected, bool *lost, fw_error *err)
{
    FW_AUTO(discard) partial_file file = {.fd = -1};
    if (!begin(self, &file, err) || !fill(self, file.fd, content, err))
        return false;
    FW_AUTO(fw_close_fd) int lock = lock_store(self, err);
    fw_object now;
    if (lock < 0 || (expected && !get(self, key, drop, NULL, &now, err)))
        return false;
    if (expected && !fw_equal(now.version.text, expected->version.text))
        return *lost = true;
    FW_AUTO_FREE char *path = path_of(self, key);
    FW_AUTO_FREE char *parent = fw_copy_n(path, (size_t)(strrchr(path, '/') - path));
    if (!fw_folder_make(parent, err))
        return false;
    if (rename(file.path, path) != 0)
        return fw_fail_errno(err, "cannot write %s", path);
    free(FW_STEAL(file.path));
    sync_folder(parent);
    return true;
}

/* Also removes the folders that this leaves empty. */
static bool remove_file(fw_objects *self, const char *key, fw_error *err)
{
    FW_AUTO_FREE char *path = path_of(self, key);
    FW_AUTO(fw_close_fd) int lock = lock_store(self, err);
    if (lock < 0)
        return false;
    if (unlink(path) != 0 && errno != ENOENT)
        return fw_fail_errno(err, "cannot remove %s", path);
    for (char *slash; (slash = strrchr(path + strlen(self->store.name) + 1, '/'));) {
        *slash = '\0';
        rmdir(path);
    }
    return true;
}

const fw_objects_ops fw_folder_objects = {
    .scheme = "",
    .open = open_folder,
    .get = get,
    .list = list,
    .check = check,
    .put = put,
    .remove = remove_file,
};
