/* SHA-256 as lower-case hex. */
#pragma once

#include <nettle/sha2.h>
#include <nettle/version.h>

#include "fawheel/base/cancel.h"

/* Calls one of nettle's *_digest functions with an array. Before nettle 4 they took its size. */
#if NETTLE_VERSION_MAJOR < 4
#define FW_NETTLE_DIGEST(function, context, bytes) function(context, sizeof(bytes), bytes)
#else
#define FW_NETTLE_DIGEST(function, context, bytes) function(context, bytes)
#endif

typedef struct {
    char hex[2 * SHA256_DIGEST_SIZE + 1];
} fw_digest;

/* Ends a hash that was fed with nettle's sha256_init() and sha256_update(). */
fw_digest fw_sha256_finish(struct sha256_ctx *context);
fw_digest fw_sha256(const void *bytes, size_t length);
/* Streams the file, in constant memory. */
FW_MUST_USE bool fw_sha256_file(const char *path, fw_digest *digest, fw_error *err);
/* The same, from the start of an open file, whose position stays. */
FW_MUST_USE bool fw_sha256_fd(int fd, fw_digest *digest, const fw_cancel *cancel, fw_error *err);
