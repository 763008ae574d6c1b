#include "fawheel/base/encoding.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "fawheel/base/text.h"

/* Windows PowerShell writes UTF-16. Without a mark, the NUL of the first character tells. */
static const char *wide_encoding(const char *bytes, size_t length)
{
    if (length < 2)
        return NULL;
    if (memcmp(bytes, "\xFF\xFE", 2) == 0 || (bytes[0] && !bytes[1]))
        return "UTF-16LE";
    if (memcmp(bytes, "\xFE\xFF", 2) == 0 || (!bytes[0] && bytes[1]))
        return "UTF-16BE";
    return NULL;
}

static char *decode(const char *bytes, size_t length)
{
    const char *encoding = wide_encoding(bytes, length);
    if (!encoding)
        return length && memchr(bytes, 0, length) ? NULL : fw_copy_n(length ? bytes : "", length);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return NULL;
    size_t room = 2 * length;
    FW_AUTO_FREE char *text = fw_alloc(room + 1);
    char *in = (char *)bytes;
    char *out = text;
    bool converted = iconv(converter, &in, &length, &out, &room) != (size_t)-1;
    iconv_close(converter);
    return converted && text + strlen(text) == out ? FW_STEAL(text) : NULL;
}

char *fw_decode_text(const char *bytes, size_t length)
{
    char *text = decode(bytes, length);
    size_t marks = 0;
    while (text && fw_starts_with(text + marks, FW_BYTE_ORDER_MARK))
        marks += strlen(FW_BYTE_ORDER_MARK);
    if (marks)
        memmove(text, text + marks, strlen(text + marks) + 1);
    return text;
}

uint32_t fw_next_character(const char **cursor)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4)
        return FW_NOT_A_CHARACTER;
    size_t extra = bytes[0] < 0xE0 ? 1 : bytes[0] < 0xF0 ? 2 : 3;
    uint32_t code = bytes[0] & (0x3FU >> extra);
    for (size_t i = 1; i <= extra; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return FW_NOT_A_CHARACTER;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    if (code < smallest[extra] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return FW_NOT_A_CHARACTER;
    *cursor += extra;
    return code;
}
