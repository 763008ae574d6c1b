#include "listing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define YANKED "data-yanked"
#define SPACE " \t\r\n\f"

/* Decodes the references that can stand for a character of a URL. */
static char *decode(const char *value, size_t length)
{
    FW_AUTO_FREE char *raw = fw_copy_n(value, length);
    fw_text decoded = {0};
    for (char *at = raw; *at; at++) {
        char byte = *at;
        if (fw_starts_with(at, "&amp;")) {
            at += strlen("amp;");
        } else if (fw_starts_with(at, "&#")) {
            bool hex = at[2] == 'x' || at[2] == 'X';
            char *end;
            long code = strtol(at + 2 + hex, &end, hex ? 16 : 10);
            if (*end == ';' && code > 0 && code < 128) {
                byte = (char)code;
                at = end;
            }
        }
        fw_text_add_n(&decoded, &byte, 1);
    }
    return fw_text_take(&decoded);
}

/* Reads an anchor's attributes, and returns where they end. A quoted value may hold ">". */
static const char *read_attributes(const char *at, fw_strings *links, fw_strings *yanked)
{
    size_t before = links->count;
    bool is_yanked = false;
    while (*(at += strspn(at, SPACE)) && *at != '>') {
        size_t length = strcspn(at, SPACE "=>");
        bool is_href = length == strlen("href") && strncasecmp(at, "href", length) == 0;
        is_yanked |= length == strlen(YANKED) && strncasecmp(at, YANKED, length) == 0;
        at += length + strspn(at + length, SPACE);
        if (*at != '=')
            continue;
        at += 1 + strspn(at + 1, SPACE);
        const char *quote = *at == '"' ? "\"" : *at == '\'' ? "'" : NULL;
        at += quote != NULL;
        length = strcspn(at, quote ? quote : SPACE ">");
        if (is_href)
            fw_strings_take(links, decode(at, length));
        at += length + (quote && at[length]);
    }
    if (is_yanked && yanked && links->count > before)
        fw_strings_add(yanked, links->items[before]);
    return at;
}

void fw_listing_links(const char *html, fw_strings *links, fw_strings *yanked)
{
    for (const char *at = html; (at = strchr(at, '<'));) {
        at++;
        if ((*at == 'a' || *at == 'A') && at[1] && strchr(SPACE, at[1]))
            at = read_attributes(at + 1, links, yanked);
    }
}

char *fw_listing_sdist_version(const char *link, const char *project)
{
    FW_AUTO_FREE char *path = fw_copy_n(link, strcspn(link, "?#"));
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    for (; *project; project++, name++)
        if ((*name == '_' || *name == '.' ? '-' : tolower((unsigned char)*name)) != *project)
            return NULL;
    if (*name != '-')
        return NULL;
    const char *version = name + 1;
    if (fw_ends_with(version, ".tar.gz"))
        return fw_copy_n(version, strlen(version) - strlen(".tar.gz"));
    if (fw_ends_with(version, ".zip"))
        return fw_copy_n(version, strlen(version) - strlen(".zip"));
    return NULL;
}
