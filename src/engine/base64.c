#include "base64.h"

#include <nettle/base64.h>
#include <string.h>

char *fw_base64url_encode(const char *text)
{
    size_t length = strlen(text);
    char *encoded = fw_alloc(BASE64_ENCODE_LENGTH(length) + BASE64_ENCODE_FINAL_LENGTH + 1);
    struct base64_encode_ctx encoder;
    base64url_encode_init(&encoder);
    size_t written = base64_encode_update(&encoder, encoded, length, (const uint8_t *)text);
    base64_encode_final(&encoder, encoded + written);
    return encoded;
}

char *fw_base64_decode(const char *encoded)
{
    if (!encoded)
        return NULL;
    struct base64_decode_ctx decoder;
    if (strpbrk(encoded, "-_"))
        base64url_decode_init(&decoder);
    else
        base64_decode_init(&decoder);
    size_t length = BASE64_DECODE_LENGTH(strlen(encoded));
    FW_AUTO_FREE char *text = fw_alloc(length + 1);
    bool valid = base64_decode_update(&decoder, &length, (uint8_t *)text, strlen(encoded), encoded);
    return valid && base64_decode_final(&decoder) ? FW_STEAL(text) : NULL;
}
