#include "fawheel/base/sha256.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/base16.h>
#include <unistd.h>

#include "fawheel/base/files.h"

fw_digest fw_sha256_finish(struct sha256_ctx *context)
{
    uint8_t bytes[SHA256_DIGEST_SIZE];
    sha256_digest(context, sizeof bytes, bytes);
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

bool fw_sha256_file(const char *path, fw_digest *digest, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fw_fail_errno(err, "cannot read %s", path);
    struct sha256_ctx context;
    sha256_init(&context);
    uint8_t block[65536];
    for (ssize_t length; (length = read(fd, block, sizeof block)) != 0;) {
        if (length > 0)
            sha256_update(&context, (size_t)length, block);
        else if (errno != EINTR)
            return fw_fail_errno(err, "cannot read %s", path);
    }
    *digest = fw_sha256_finish(&context);
    return true;
}
