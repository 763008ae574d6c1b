#include "fawheel/pages/section.h"

#include <string.h>

#define BLANKS " \t\r"

static bool is_marker(const char *line, const char *marker)
{
    line += strspn(line, BLANKS "\xEF\xBB\xBF");
    if (!fw_starts_with(line, marker))
        return false;
    line += strlen(marker);
    line += strspn(line, BLANKS);
    return !*line || *line == '\n';
}

/* The innermost pair, so that a marker which lost its partner never takes a person's text along. */
static bool locate(const char *text, const char **start, const char **end)
{
    *start = NULL;
    for (const char *line = text; *line;) {
        const char *next = strchrnul(line, '\n');
        next += *next == '\n';
        if (is_marker(line, FW_SECTION_START)) {
            *start = next;
        } else if (*start && is_marker(line, FW_SECTION_END)) {
            *end = line;
            return true;
        }
        line = next;
    }
    return false;
}

char *fw_section_read(const char *text)
{
    const char *start;
    const char *end;
    if (!locate(text, &start, &end))
        return NULL;
    FW_AUTO_FREE char *content = fw_copy_n(start, (size_t)(end - start));
    return fw_replace(content, "\r", "");
}

char *fw_section_write(const char *text, const char *content)
{
    const char *newline = strstr(text, "\r\n") ? "\r\n" : "\n";
    FW_AUTO_FREE char *lines = fw_replace(content, "\n", newline);
    const char *start;
    const char *end;
    if (locate(text, &start, &end))
        return fw_format("%.*s%s%s", (int)(start - text), text, lines, end);
    return fw_format("%s%s%s" FW_SECTION_START "%s%s" FW_SECTION_END "%s", text,
                     *text && !fw_ends_with(text, "\n") ? newline : "", *text ? newline : "",
                     newline, lines, newline);
}
