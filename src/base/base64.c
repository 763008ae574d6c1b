#include "fawheel/base/base64.h"

#include <nettle/base64.h>
#include <string.h>

char *fw_base64_encode(const void *bytes, size_t length)
{
    char *encoded = fw_alloc(BASE64_ENCODE_RAW_LENGTH(length) + 1);
    base64_encode_raw(encoded, length, bytes);
    return encoded;
}

char *fw_base64url_encode(const void *bytes, size_t length)
{
    char *encoded = fw_base64_encode(bytes, length);
    for (char *c = encoded; (c = strpbrk(c, "+/"));)
        *c = *c == '+' ? '-' : '_';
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
