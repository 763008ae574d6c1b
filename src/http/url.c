#include "fawheel/http/url.h"

#include <arpa/inet.h>
#include <string.h>
#include <strings.h>

#include "url_part.h"

char *fw_url_escape(const char *text)
{
    fw_text escaped = {0};
    for (; *text; text++) {
        if (strchr(FW_ALPHANUMERIC "-._~", *text))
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
    static const fw_url_piece parts[] = {FW_URL_SCHEME, FW_URL_HOST, FW_URL_PORT};
    for (size_t i = 0; i < FW_COUNT(parts); i++) {
        FW_AUTO_FREE char *left = fw_url_part(a, NULL, parts[i]);
        FW_AUTO_FREE char *right = fw_url_part(b, NULL, parts[i]);
        if (!left || !right || strcasecmp(left, right) != 0)
            return false;
    }
    return true;
}

bool fw_url_is_loopback(const char *url)
{
    FW_AUTO_FREE char *host = fw_url_part(url, NULL, FW_URL_HOST);
    unsigned char address[4];
    return host && (strcasecmp(host, "localhost") == 0 || fw_equal(host, "[::1]") ||
                    (inet_pton(AF_INET, host, address) == 1 && address[0] == 127));
}

bool fw_url_is_listed(const char *url, const char *list)
{
    FW_AUTO_FREE char *host = fw_url_part(url, NULL, FW_URL_HOST);
    FW_AUTO_FREE char *port = fw_url_part(url, NULL, FW_URL_PORT);
    if (!host || !port)
        return false;
    FW_AUTO_STRINGS fw_strings names = {0};
    fw_strings_split(&names, list, ", ");
    FW_EACH (name, names) {
        FW_AUTO_FREE char *own = fw_format(strchr(*name, ':') ? ".%s:%s" : ".%s", host, port);
        FW_AUTO_FREE char *domain = fw_format(".%s", *name + strspn(*name, "*."));
        if (fw_equal(*name, "*") || (strlen(own) >= strlen(domain) &&
                                     strcasecmp(own + strlen(own) - strlen(domain), domain) == 0))
            return true;
    }
    return false;
}

char *fw_url_resolve(const char *base, const char *link)
{
    FW_AUTO_FREE char *spaceless = fw_replace(link, " ", "%20");
    if (*link && *link != '#')
        return fw_url_part(base, spaceless, FW_URL_WHOLE);
    /* libcurl would drop the page's own name here. */
    FW_AUTO_FREE char *page = fw_format("%.*s%s", (int)strcspn(base, "#"), base, spaceless);
    return fw_url_part(page, NULL, FW_URL_WHOLE);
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
