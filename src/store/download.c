#include "fawheel/store/download.h"

#include <unistd.h>

#include "fawheel/base/files.h"

typedef struct {
    int fd;
    int64_t total;
    struct sha256_ctx hash;
    fw_progress_row *row;
} download;

static bool store(void *context, int64_t offset, const void *bytes, size_t length, fw_error *err)
{
    download *self = context;
    if (offset == 0)
        sha256_init(&self->hash);
    sha256_update(&self->hash, length, bytes);
    fw_progress_bytes(self->row, offset + (int64_t)length, self->total);
    return ((offset || (ftruncate(self->fd, 0) == 0 && lseek(self->fd, 0, SEEK_SET) == 0)) &&
            fw_write_all(self->fd, bytes, length)) ||
           fw_fail_errno(err, "cannot write the download");
}

bool fw_download_asset(fw_github *github, const fw_asset *asset, int fd, fw_progress_row *row,
                       fw_digest *digest, fw_error *err)
{
    download file = {.fd = fd, .total = asset->size, .row = row};
    sha256_init(&file.hash);
    fw_progress_stage(row, "download", NULL);
    bool came = fw_asset_download(github, asset, store, &file, err);
    *digest = fw_sha256_finish(&file.hash);
    return came;
}
