#include "url_part.h"

#include <curl/curl.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

#if CURL_AT_LEAST_VERSION(7, 62, 0)

static void release_url(CURLU **url)
{
    curl_url_cleanup(*url);
}

char *fw_url_part(const char *url, const char *link, fw_url_piece piece)
{
    static const CURLUPart parts[] = {CURLUPART_URL, CURLUPART_SCHEME, CURLUPART_HOST,
                                      CURLUPART_PORT};
    FW_AUTO(release_url) CURLU *parsed = curl_url();
    char *value = NULL;
    if (!parsed || curl_url_set(parsed, CURLUPART_URL, url, 0) ||
        (link && curl_url_set(parsed, CURLUPART_URL, link, 0)) ||
        curl_url_get(parsed, parts[piece], &value, piece == FW_URL_PORT ? CURLU_DEFAULT_PORT : 0))
        return NULL;
    char *copy = fw_copy(value);
    curl_free(value);
    return copy;
}

#else /* Red Hat 8's libcurl does not offer its parser. */

/* Strict, so that libcurl cannot see another host in a URL than this does. */
#define PATTERN \
    "^([A-Za-z]+)://([^/?#@\\ ]*@)?(\\[[0-9A-Fa-f:.]+\\]|[A-Za-z0-9._-]+)(:([0-9]{1,5}))?" \
    "(/[^?#]*)?([?#].*)?$"

enum {
    SCHEME = 1,
    HOST = 3,
    PORT = 5,
    PATH = 6,
    REST = 7,
    GROUPS
};

static bool parse(const char *url, regmatch_t groups[GROUPS])
{
    regex_t pattern;
    if (regcomp(&pattern, PATTERN, REG_EXTENDED) != 0)
        return false;
    bool matches = !strpbrk(url, " \t\r\n") && regexec(&pattern, url, GROUPS, groups, 0) == 0;
    regfree(&pattern);
    return matches;
}

static char *group_text(const char *url, regmatch_t group)
{
    return group.rm_so < 0 ? fw_copy("")
                           : fw_copy_n(url + group.rm_so, (size_t)(group.rm_eo - group.rm_so));
}

/* RFC 3986, section 5.2.2. */
static char *follow(const char *url, const regmatch_t groups[GROUPS], const char *link)
{
    int end = (int)strcspn(url, "?#");
    int root = groups[PATH].rm_so < 0 ? end : groups[PATH].rm_so;
    if (link[strcspn(link, ":/?#")] == ':')
        return fw_copy(link);
    if (fw_starts_with(link, "//"))
        return fw_format("%.*s:%s", groups[SCHEME].rm_eo, url, link);
    if (*link == '/' || *link == '?')
        return fw_format("%.*s%s", *link == '/' ? root : end, url, link);
    while (end > root && url[--end] != '/') {
    }
    return fw_format("%.*s/%s", end, url, link);
}

/* RFC 3986, section 5.2.4. */
static char *without_dot_segments(const char *url, const regmatch_t groups[GROUPS])
{
    if (groups[PATH].rm_so < 0)
        return fw_copy(url);
    char *out = fw_copy(url);
    const char *end = url + groups[PATH].rm_eo;
    size_t root = (size_t)groups[PATH].rm_so, used = root;
    for (const char *segment = url + root; segment < end;) {
        size_t length = 1 + strcspn(segment + 1, "/?#");
        bool dots = (length == 2 || length == 3) && strncmp(segment, "/..", length) == 0;
        while (dots && length == 3 && used > root && out[--used] != '/') {
        }
        size_t kept = dots ? segment + length == end : length;
        memcpy(out + used, segment, kept);
        used += kept;
        segment += length;
    }
    memcpy(out + used, end, strlen(end) + 1);
    return out;
}

char *fw_url_part(const char *url, const char *link, fw_url_piece piece)
{
    regmatch_t groups[GROUPS];
    if (!parse(url, groups))
        return NULL;
    if (link) {
        FW_AUTO_FREE char *followed = follow(url, groups, link);
        return fw_url_part(followed, NULL, piece);
    }
    if (piece == FW_URL_WHOLE)
        return without_dot_segments(url, groups);
    if (piece == FW_URL_PORT && groups[PORT].rm_so < 0)
        return fw_copy(strncasecmp(url, "https:", strlen("https:")) == 0 ? "443" : "80");
    return group_text(url, groups[piece == FW_URL_PORT   ? PORT
                                  : piece == FW_URL_HOST ? HOST
                                                         : SCHEME]);
}

#endif
