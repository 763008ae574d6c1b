#include "fawheel/http/url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <string.h>
#include <strings.h>

#define UNRESERVED "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~"

static void release_url(CURLU **url)
{
    curl_url_cleanup(*url);
}

/* One part of `text`, after following `link` unless that is NULL. NULL if malformed. */
static char *url_part(const char *text, const char *link, CURLUPart part)
{
    FW_AUTO(release_url) CURLU *url = curl_url();
    char *value = NULL;
    if (!url || curl_url_set(url, CURLUPART_URL, text, 0) ||
        (link && curl_url_set(url, CURLUPART_URL, link, 0)) ||
        curl_url_get(url, part, &value, part == CURLUPART_PORT ? CURLU_DEFAULT_PORT : 0))
        return NULL;
    char *copy = fw_copy(value);
    curl_free(value);
    return copy;
}

char *fw_url_escape(const char *text)
{
    fw_text escaped = {0};
    for (; *text; text++) {
        if (strchr(UNRESERVED, *text))
            fw_text_add_n(&escaped, text, 1);
        else
            fw_text_printf(&escaped, "%%%02X", (unsigned char)*text);
    }
    return fw_text_take(&escaped);
}

void fw_url_add_query(fw_text *url, const char *name, const char *value)
{
    if (!value)
        return;
    FW_AUTO_FREE char *escaped = fw_url_escape(value);
    fw_text_printf(url, "%c%s=%s", strchr(fw_text_string(url), '?') ? '&' : '?', name, escaped);
}

bool fw_url_same_origin(const char *a, const char *b)
{
    static const CURLUPart parts[] = {CURLUPART_SCHEME, CURLUPART_HOST, CURLUPART_PORT};
    for (size_t i = 0; i < FW_COUNT(parts); i++) {
        FW_AUTO_FREE char *left = url_part(a, NULL, parts[i]);
        FW_AUTO_FREE char *right = url_part(b, NULL, parts[i]);
        if (!left || !right || strcasecmp(left, right) != 0)
            return false;
    }
    return true;
}

bool fw_url_is_loopback(const char *url)
{
    FW_AUTO_FREE char *host = url_part(url, NULL, CURLUPART_HOST);
    unsigned char address[4];
    return host && (strcasecmp(host, "localhost") == 0 || fw_equal(host, "[::1]") ||
                    (inet_pton(AF_INET, host, address) == 1 && address[0] == 127));
}

char *fw_url_resolve(const char *base, const char *link)
{
    FW_AUTO_FREE char *spaceless = fw_replace(link, " ", "%20");
    if (*link && *link != '#')
        return url_part(base, spaceless, CURLUPART_URL);
    /* libcurl would drop the page's own name here. */
    FW_AUTO_FREE char *page = fw_format("%.*s%s", (int)strcspn(base, "#"), base, spaceless);
    return url_part(page, NULL, CURLUPART_URL);
}

char *fw_url_without_credentials(const char *url)
{
    const char *separator = strstr(url, "://");
    if (!separator) {
        /* "user:password@host/path" lacks its scheme and leads nowhere, but is secret all the same.
         */
        const char *at = memrchr(url, '@', strcspn(url, "/"));
        return fw_copy(at && memchr(url, ':', (size_t)(at - url)) ? at + 1 : url);
    }
    const char *authority = separator + strlen("://");
    size_t length = strcspn(authority, "/");
    /* A colon that starts no port starts a password, which may hold an unescaped slash. */
    const char *colon = memchr(authority, ':', length);
    if (colon && *authority != '[' && !memchr(authority, '@', length) &&
        colon + 1 + strspn(colon + 1, "0123456789") != authority + length)
        length = strlen(authority);
    const char *at = memrchr(authority, '@', length);
    return fw_format("%.*s%s", (int)(authority - url), url, at ? at + 1 : authority);
}
