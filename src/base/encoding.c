#include "fawheel/base/encoding.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "fawheel/base/text.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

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
    while (text && fw_starts_with(text + marks, BYTE_ORDER_MARK))
        marks += strlen(BYTE_ORDER_MARK);
    if (marks)
        memmove(text, text + marks, strlen(text + marks) + 1);
    return text;
}
