#include "fawheel/base/sha256.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <unistd.h>

#include "fawheel/base/files.h"

fw_digest fw_sha256_finish(struct sha256_ctx *context)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    FW_NETTLE_DIGEST(sha256_digest, context, bytes);
    fw_digest digest = {{0}};
    base16_encode_update(digest.hex, sizeof bytes, bytes);
    return digest;
}

fw_digest fw_sha256(const void *bytes, size_t length)
{
    struct sha256_ctx context;
    sha256_init(&context);
    sha256_update(&context, length, bytes);
    return fw_sha256_finish(&context);
}

bool fw_sha256_fd(int fd, fw_digest *digest, const fw_cancel *cancel, fw_error *err)
{
    struct sha256_ctx context;
    sha256_init(&context);
    uint8_t block[65536];
    ssize_t length;
    for (off_t at = 0; (length = TEMP_FAILURE_RETRY(pread(fd, block, sizeof block, at)));
         at += length) {
        if (length < 0)
            return fw_fail_errno(err, "reading the file");
        if (!fw_cancel_check(cancel, err))
            return false;
        sha256_update(&context, (size_t)length, block);
    }
    *digest = fw_sha256_finish(&context);
    return true;
}

bool fw_sha256_file(const char *path, fw_digest *digest, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fw_fail_errno(err, "cannot read %s", path);
    return fw_sha256_fd(fd, digest, NULL, err) || fw_error_wrap(err, "%s", path);
}
