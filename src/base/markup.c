#include "fawheel/base/markup.h"

#include <ctype.h>
#include <string.h>

void fw_add_html(fw_text *out, const char *text)
{
    for (; *text; text++) {
        size_t plain = strcspn(text, "&<>\"'");
        fw_text_add_n(out, text, plain);
        text += plain;
        if (!*text)
            break;
        fw_text_printf(out, "&#%d;", *text);
    }
}

void fw_add_markdown(fw_text *out, const char *text)
{
    for (const char *c = text; *c; c++) {
        /* An underscore inside a word means nothing, and is in every wheel's name. */
        bool inner = c > text && isalnum((unsigned char)c[-1]) && isalnum((unsigned char)c[1]);
        if (iscntrl((unsigned char)*c))
            fw_text_add(out, " ");
        else if (strchr("&<>\\`*[]|#~$@{}", *c) || (*c == '_' && !inner) ||
                 (*c == ':' && c[1] == '/'))
            fw_text_printf(out, "&#%d;", *c);
        else
            fw_text_add_n(out, c, 1);
    }
}

void fw_add_link(fw_text *out, const char *text, const char *safe_url)
{
    fw_text_add(out, safe_url ? "[" : "");
    fw_add_markdown(out, text);
    if (safe_url)
        fw_text_printf(out, "](%s)", safe_url);
}

char *fw_safe_url(const char *url)
{
    if (!url || (!fw_starts_with(url, "https://") && !fw_starts_with(url, "http://")))
        return NULL;
    static const char plain[] = FW_ALPHANUMERIC "-._~:/?&=%+@,";
    fw_text safe = {0};
    while (*url && *url != '#') {
        size_t length = strspn(url, plain);
        if (length)
            fw_text_add_n(&safe, url, length);
        else
            fw_text_printf(&safe, "%%%02X", (unsigned char)*url);
        url += length ? length : 1;
    }
    return fw_text_take(&safe);
}

void fw_add_shell_word(fw_text *out, const char *text)
{
    static const char plain[] = FW_ALPHANUMERIC "_-+=./:,@";
    FW_AUTO_FREE char *quoted = fw_replace(text, "'", "'\\''");
    fw_text_printf(out, *text && !text[strspn(text, plain)] ? "%s" : "'%s'", quoted);
}
