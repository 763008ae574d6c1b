#include "address.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/redact.h"
#include "fawheel/http/url.h"

static char *percent_decode(const char *text, size_t length)
{
    fw_text decoded = {0};
    for (size_t i = 0; i < length; i++) {
        char byte = text[i];
        if (byte == '%' && i + 2 < length && isxdigit((unsigned char)text[i + 1]) &&
            isxdigit((unsigned char)text[i + 2])) {
            byte = (char)strtol((char[]){text[i + 1], text[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        fw_text_add_n(&decoded, &byte, 1);
    }
    return fw_text_take(&decoded);
}

fw_address fw_address_parse(const char *text)
{
    fw_address address = {.url = fw_url_without_credentials(text)};
    size_t removed = strlen(text) - strlen(address.url);
    if (removed > 0 && strstr(text, "://"))
        address.login = fw_copy_n(strstr(text, "://") + strlen("://"), removed - strlen("@"));
    return address;
}

void fw_address_clear(fw_address *address)
{
    free(address->url);
    free(address->login);
    *address = (fw_address){0};
}

/* The length of "scheme://host" or "host:"; 0 for a path. */
static size_t origin_length(const char *url)
{
    size_t colon = strcspn(url, ":/");
    if (url[colon] != ':')
        return 0;
    if (!fw_starts_with(url + colon, "://"))
        return colon + 1;
    size_t host = colon + strlen("://");
    return host + strcspn(url + host, "/");
}

char *fw_address_path(const fw_address *address)
{
    size_t origin = origin_length(address->url);
    if (fw_starts_with(address->url, "file://"))
        return percent_decode(address->url + origin, strlen(address->url + origin));
    return origin == 0 ? fw_copy(address->url) : NULL;
}

fw_address fw_address_follow(const fw_address *from, const char *url)
{
    fw_address address = fw_address_parse(url);
    size_t origin = origin_length(address.url);
    bool same_text = origin == origin_length(from->url) && !strncmp(address.url, from->url, origin);
    if (!address.login && (same_text || fw_url_same_origin(address.url, from->url)))
        address.login = fw_copy(from->login);
    return address;
}

fw_address fw_address_of_submodule(const fw_address *parent, const char *url)
{
    if (!fw_starts_with(url, "./") && !fw_starts_with(url, "../"))
        return fw_address_follow(parent, url);
    size_t origin = origin_length(parent->url);
    FW_AUTO_STRINGS fw_strings parts = {0}, steps = {0};
    fw_strings_split(&parts, parent->url + origin, "/");
    fw_strings_split(&steps, url, "/");
    FW_EACH (step, steps) {
        if (fw_equal(*step, "..") && parts.count > 0)
            free(parts.items[--parts.count]);
        else if (!fw_equal(*step, "..") && !fw_equal(*step, "."))
            fw_strings_add(&parts, *step);
    }
    bool rooted = parent->url[origin] == '/' || strstr(parent->url, "://");
    FW_AUTO_FREE char *path = fw_strings_join(&parts, "/");
    return (fw_address){fw_format("%.*s%s%s", (int)origin, parent->url, rooted ? "/" : "", path),
                        fw_copy(parent->login)};
}

bool fw_address_redact_error(fw_error *err)
{
    FW_AUTO_FREE char *message = err->message;
    err->message = fw_redact(message);
    return false;
}

char *fw_address_user(const fw_address *address)
{
    const char *login = address->login ? address->login : "";
    return percent_decode(login, strcspn(login, ":"));
}

char *fw_address_password(const fw_address *address)
{
    const char *colon = address->login ? strchr(address->login, ':') : NULL;
    return colon ? percent_decode(colon + 1, strlen(colon + 1)) : fw_copy("");
}
