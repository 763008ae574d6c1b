#include "s3_signature.h"

#include <nettle/base16.h>
#include <nettle/hmac.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/sha256.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

typedef struct {
    uint8_t bytes[SHA256_DIGEST_SIZE];
} mac;

static mac hmac(const void *key, size_t length, const char *text)
{
    struct hmac_sha256_ctx context;
    mac result;
    hmac_sha256_set_key(&context, length, key);
    hmac_sha256_update(&context, strlen(text), (const uint8_t *)text);
    FW_NETTLE_DIGEST(hmac_sha256_digest, &context, result.bytes);
    return result;
}

static fw_digest signature_of(const fw_s3_login *login, const char *day, const char *text)
{
    FW_AUTO_FREE char *secret = fw_format("AWS4%s", login->secret);
    mac key = hmac(secret, strlen(secret), day);
    const char *const steps[] = {login->region, "s3", "aws4_request", text};
    for (size_t i = 0; i < FW_COUNT(steps); i++)
        key = hmac(key.bytes, sizeof key.bytes, steps[i]);
    fw_digest signature = {0};
    base16_encode_update(signature.hex, sizeof key.bytes, key.bytes);
    return signature;
}

void fw_s3_sign(const fw_s3_login *login, const char *method, const char *url,
                const char *body_sha256, time_t now, fw_strings *headers)
{
    char moment[sizeof "20260101T000000Z"];
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){0}));
    const char *host = strstr(url, "://") + strlen("://");
    const char *path = strchrnul(host, '/');
    const char *query = strchrnul(path, '?');
    fw_strings_take(headers, fw_format("host: %.*s", (int)(path - host), host));
    fw_strings_take(headers, fw_format("x-amz-content-sha256: %s", body_sha256));
    fw_strings_take(headers, fw_format("x-amz-date: %s", moment));
    if (login->token)
        fw_strings_take(headers, fw_format("x-amz-security-token: %s", login->token));
    fw_strings_sort(headers);

    FW_AUTO_TEXT fw_text request = {0}, names = {0};
    fw_text_printf(&request, "%s\n%.*s\n%s\n", method, (int)(query - path), path,
                   query + (*query == '?'));
    FW_EACH (header, *headers) {
        int length = (int)strcspn(*header, ":");
        fw_text_printf(&request, "%.*s:%s\n", length, *header, *header + length + strlen(": "));
        fw_text_printf(&names, "%s%.*s", names.length ? ";" : "", length, *header);
    }
    fw_text_printf(&request, "\n%s\n%s", names.data, body_sha256);

    FW_AUTO_FREE char *day = fw_copy_n(moment, strlen("20260101"));
    FW_AUTO_FREE char *scope = fw_format("%s/%s/s3/aws4_request", day, login->region);
    FW_AUTO_FREE char *text = fw_format(ALGORITHM "\n%s\n%s\n%s", moment, scope,
                                        fw_sha256(request.data, request.length).hex);
    fw_strings_take(headers, fw_format("Authorization: " ALGORITHM " Credential=%s/%s, "
                                       "SignedHeaders=%s, Signature=%s",
                                       login->key_id, scope, names.data,
                                       signature_of(login, day, text).hex));
}
