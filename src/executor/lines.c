#include "lines.h"

#include <string.h>

static void deliver(fw_lines *lines, size_t length)
{
    lines->pending.data[length] = '\0';
    if (lines->on_line)
        lines->on_line(lines->context, lines->stream, lines->pending.data, length);
    lines->pending.length = 0;
}

void fw_lines_feed(fw_lines *lines, const char *bytes, size_t length)
{
    fw_text *pending = &lines->pending;
    for (const char *end = bytes + length; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t run = (size_t)((newline ? newline : end) - bytes);
        size_t room = FW_LINE_LIMIT - pending->length;
        size_t taken = run < room ? run : room;
        fw_text_add_n(pending, bytes, taken);
        bytes += taken;
        if (run > room) {
            deliver(lines, pending->length);
        } else if (newline) {
            bool carriage_return = pending->length && pending->data[pending->length - 1] == '\r';
            deliver(lines, pending->length - (carriage_return ? 1 : 0));
            bytes++;
        }
    }
}

void fw_lines_finish(fw_lines *lines)
{
    if (lines->pending.length > 0)
        deliver(lines, lines->pending.length);
}

void fw_lines_clear(fw_lines *lines)
{
    fw_text_clear(&lines->pending);
}
