#include "payload.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define SIZE_LIMIT (2 * FW_GIB)
#define KEPT_CHARACTERS FW_ALPHANUMERIC "-_+@."

static bool check_name(const char *name, fw_error *err)
{
    if (name[strspn(name, KEPT_CHARACTERS)] == '\0' && name[0] != '.' && !strstr(name, "..") &&
        !fw_ends_with(name, "."))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "GitHub would store the file under another name");
    return fw_error_hint(err, "use only letters, digits, - _ + @ and single dots inside the name");
}

static bool check_size(int64_t size, fw_error *err)
{
    if (size == 0)
        return fw_fail(err, FW_ERROR_FAILED, "the file is empty");
    if (size < SIZE_LIMIT)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the file has %s, and GitHub takes only files under 2 GiB",
            fw_size_label(size).text);
    return fw_error_hint(err, "build it for fewer GPU targets (`archs`) or kernels (`head-dims`)");
}

static bool open_checked(const char *path, int *fd, int64_t *size, fw_error *err)
{
    struct stat status;
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* A pipe must not block the check. */
    if (*fd < 0 || fstat(*fd, &status) != 0)
        return fw_fail_errno(err, "opening %s", path);
    if (!S_ISREG(status.st_mode))
        return fw_fail(err, FW_ERROR_FAILED, "%s is not a regular file", path);
    *size = status.st_size;
    return check_name(fw_base_name(path), err) && check_size(*size, err);
}

bool fw_payload_check(const char *path, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = -1;
    int64_t size = 0;
    return open_checked(path, &fd, &size, err);
}

bool fw_payload_open(fw_payload *payload, const char *path, const fw_cancel *cancel, fw_error *err)
{
    payload->name = fw_base_name(path);
    return open_checked(path, &payload->fd, &payload->size, err) &&
           fw_sha256_fd(payload->fd, &payload->sha256, cancel, err);
}

typedef struct {
    int fd;
    int64_t differing;
    int64_t most_differing;
} comparison;

static bool compare_download(void *context, int64_t offset, const void *bytes, size_t length,
                             fw_error *err)
{
    comparison *self = context;
    FW_AUTO_FREE char *own = fw_alloc(length);
    if (offset == 0)
        self->differing = 0;
    if (pread(self->fd, own, length, offset) != (ssize_t)length)
        self->differing += (int64_t)length;
    for (size_t i = 0; i < length; i++)
        self->differing += own[i] != ((const char *)bytes)[i];
    return self->differing <= self->most_differing || fw_fail(err, FW_ERROR_FAILED, "it differs");
}

bool fw_payload_resembles(const fw_payload *payload, fw_github *github, const fw_asset *asset,
                          int64_t most_differing, bool *alike, fw_error *err)
{
    comparison compared = {.fd = payload->fd, .most_differing = most_differing};
    *alike = asset->size <= payload->size &&
             fw_asset_download(&github->store, asset, compare_download, &compared, err);
    if (compared.differing > most_differing)
        fw_error_clear(err);
    return !err->kind;
}
