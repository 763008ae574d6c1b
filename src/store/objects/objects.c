#include "objects.h"

#include <math.h>
#include <nettle/base16.h>
#include <nettle/md5.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/http/url.h"

#define MOST_LOSSES 200

static fw_object_version finish_md5(struct md5_ctx *hash)
{
    uint8_t bytes[MD5_DIGEST_SIZE];
    fw_object_version version = {0};
    FW_NETTLE_DIGEST(md5_digest, hash, bytes);
    base16_encode_update(version.text, sizeof bytes, bytes);
    return version;
}

fw_content fw_content_of_text(const char *text)
{
    size_t length = strlen(text);
    struct md5_ctx md5;
    md5_init(&md5);
    md5_update(&md5, length, (const uint8_t *)text);
    return (fw_content){
        text, -1, (int64_t)length, fw_sha256(text, length), finish_md5(&md5), .progress = NULL};
}

bool fw_content_measure(fw_content *content, const fw_cancel *cancel, fw_error *err)
{
    struct md5_ctx md5;
    struct sha256_ctx sha256;
    md5_init(&md5);
    sha256_init(&sha256);
    uint8_t block[65536];
    ssize_t length;
    for (content->size = 0; (length = pread(content->fd, block, sizeof block, content->size)) > 0;
         content->size += length) {
        if (!fw_cancel_check(cancel, err))
            return false;
        md5_update(&md5, (size_t)length, block);
        sha256_update(&sha256, (size_t)length, block);
    }
    content->md5 = finish_md5(&md5);
    content->sha256 = fw_sha256_finish(&sha256);
    return length == 0 || fw_fail_errno(err, "cannot read the file");
}

char *fw_key_escape(const char *key)
{
    FW_AUTO_FREE char *escaped = fw_url_escape(key);
    return fw_replace(escaped, "%2F", "/");
}

char *fw_object_url(const fw_objects *self, const char *key)
{
    FW_AUTO_FREE char *path = fw_key_escape(key);
    return fw_format("%s/%s", self->url, path);
}

static bool add_to_hash(void *hash, int64_t offset, const void *bytes, size_t length, fw_error *err)
{
    (void)err;
    if (offset == 0)
        sha256_init(hash);
    sha256_update(hash, length, bytes);
    return true;
}

bool fw_object_has_digest(fw_objects *self, const char *key, fw_digest digest, bool *same,
                          fw_error *err)
{
    struct sha256_ctx hash;
    sha256_init(&hash);
    fw_object object;
    if (!self->ops->get(self, key, add_to_hash, &hash, &object, err))
        return false;
    *same = object.exists && fw_equal(fw_sha256_finish(&hash).hex, digest.hex);
    return true;
}

bool fw_objects_yield(const fw_objects *self, int losses, fw_error *err)
{
    /* Each loss is another writer's gain, so all get through. The waits only spread them out. */
    double longest = fmin(0.05 * losses, 2) * fmax(self->wait_scale, 0.1);
    if (losses < MOST_LOSSES)
        return fw_sleep(longest * fmod(fw_now() * 1e4, 1), self->options.cancel, err);
    fw_fail(err, FW_ERROR_FAILED, "other writers came first %d times in a row", losses);
    return fw_error_hint(err, "run the command again");
}
