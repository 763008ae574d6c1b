/* What the environment says: which server, and which token. */
#include "client.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fawheel/base/encoding.h"
#include "fawheel/base/units.h"
#include "fawheel/http/url.h"

#define PUBLIC_API "https://api.github.com"
#define NAME_CHARACTERS FW_ALPHANUMERIC "-._"

/* Values that went through a file or a secret store often gain a line end or a byte order mark.
 * NULL if nothing else is there. */
static char *trimmed_variable(const char *name)
{
    const char *value = fw_getenv(name);
    if (!value)
        return NULL;
    if (fw_starts_with(value, FW_BYTE_ORDER_MARK))
        value += strlen(FW_BYTE_ORDER_MARK);
    while (isspace((unsigned char)*value))
        value++;
    size_t length = strlen(value);
    while (length > 0 && isspace((unsigned char)value[length - 1]))
        length--;
    return length > 0 ? fw_copy_n(value, length) : NULL;
}

static bool is_visible_ascii(const char *text)
{
    for (; *text; text++)
        if (*text <= ' ' || *text > '~')
            return false;
    return true;
}

/* The end of the name at `text`, or NULL. Dots alone would walk the URL's path. */
static const char *past_name(const char *text)
{
    size_t length = strspn(text, NAME_CHARACTERS);
    return strspn(text, ".") < length ? text + length : NULL;
}

static bool check_repository(const char *repository, fw_error *err)
{
    const char *slash = past_name(repository);
    const char *end = slash && *slash == '/' ? past_name(slash + 1) : NULL;
    if (end && *end == '\0' && !fw_ends_with(repository, ".git"))
        return true;
    FW_AUTO_FREE char *shown = fw_url_without_credentials(repository);
    fw_fail(err, FW_ERROR_USAGE, "the repository \"%s\" is not of the form OWNER/NAME", shown);
    return fw_error_hint(err, "for https://github.com/OWNER/NAME.git, write OWNER/NAME");
}

/* GitHub's cloud serves the API from a host of its own, Enterprise Server from a path. */
static char *api_of_host(const char *host)
{
    bool cloud = strcasecmp(host, "github.com") == 0 || fw_ends_with(host, ".ghe.com");
    return cloud ? fw_format("https://api.%s", host) : fw_format("https://%s/api/v3", host);
}

/* api.github.com uploads at uploads.github.com; Enterprise Server at itself or uploads.HOST. */
static char *uploads_of_api(const char *api_url)
{
    const char *host = strstr(api_url, "://") + strlen("://");
    const char *domain = fw_starts_with(host, "api.") ? host + strlen("api.") : host;
    return fw_format("%.*suploads.%s", (int)(host - api_url), api_url, domain);
}

static bool is_api_url(const char *url)
{
    return (fw_starts_with(url, "https://") || fw_starts_with(url, "http://")) &&
           is_visible_ascii(url) && !strpbrk(url, "@?#") && fw_url_same_origin(url, url);
}

static bool read_address(fw_github *github, bool *from_host, fw_error *err)
{
    FW_AUTO_FREE char *host = trimmed_variable("GH_HOST");
    char *url = trimmed_variable("GITHUB_API_URL");
    *from_host = host && !url;
    if (!url)
        url = host ? api_of_host(host) : fw_copy(PUBLIC_API);
    github->api_url = url;
    while (fw_ends_with(url, "/"))
        url[strlen(url) - 1] = '\0';

    /* The values are not quoted, as they may hold a password. */
    if (*from_host && (strchr(host, '/') || !is_api_url(url))) {
        fw_fail(err, FW_ERROR_USAGE, "GH_HOST is not a host name");
        return fw_error_hint(err, "write it as in GH_HOST=github.example.com");
    }
    if (!is_api_url(url)) {
        fw_fail(err, FW_ERROR_USAGE, "GITHUB_API_URL is not a plain http or https URL");
        return fw_error_hint(err, "write it as in https://github.example.com/api/v3, with no "
                                  "login and no query");
    }
    github->uploads_url = uploads_of_api(url);
    github->repository_url = fw_format("%s/repos/%s", url, github->store.name);
    return true;
}

static bool take_token(fw_github *github, const char *variable)
{
    github->token = trimmed_variable(variable);
    if (github->token)
        github->token_variable = variable;
    return github->token != NULL;
}

/* Like gh, keeps the token for github.com from a server that only GH_HOST names. */
static bool read_token(fw_github *github, bool from_host, fw_error *err)
{
    bool own_server = !fw_url_same_origin(github->api_url, PUBLIC_API) &&
                      !fw_ends_with(github->api_url, ".ghe.com");
    bool enterprise_only = own_server && from_host;
    github->token_variable = enterprise_only ? "GH_ENTERPRISE_TOKEN" : "GH_TOKEN";
    bool found = (!enterprise_only &&
                  (take_token(github, "GH_TOKEN") || take_token(github, "GITHUB_TOKEN"))) ||
                 (own_server && (take_token(github, "GH_ENTERPRISE_TOKEN") ||
                                 take_token(github, "GITHUB_ENTERPRISE_TOKEN")));
    if (!found || is_visible_ascii(github->token))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "%s holds a space, a line break or another stray character",
            github->token_variable);
    return fw_error_hint(err, "set it to the token alone");
}

static char *git_url(const fw_github *github)
{
    const char *host = strstr(github->api_url, "://") + strlen("://");
    const char *path = strstr(host, "/api/v");
    int scheme_length = (int)(host - github->api_url);
    if (!path && fw_starts_with(host, "api."))
        host += strlen("api.");
    FW_AUTO_FREE char *token = github->token ? fw_url_escape(github->token) : NULL;
    FW_AUTO_FREE char *login = token ? fw_format("x-access-token:%s@", token) : fw_copy("");
    return fw_format("%.*s%s%.*s/%s.git", scheme_length, github->api_url, login,
                     (int)(path ? (size_t)(path - host) : strlen(host)), host, github->store.name);
}

static char *pages_url(const fw_github *github)
{
    if (!fw_equal(github->api_url, PUBLIC_API))
        return NULL;
    const char *name = strchr(github->store.name, '/') + 1;
    FW_AUTO_FREE char *owner = fw_lower_case(github->store.name);
    FW_AUTO_FREE char *host = fw_format("%.*s.github.io", (int)strcspn(owner, "/"), owner);
    return strcasecmp(host, name) == 0 ? fw_format("https://%s", host)
                                       : fw_format("https://%s/%s", host, name);
}

fw_store *fw_github_open(const fw_store_options *options, fw_error *err)
{
    fw_github *github = fw_alloc(sizeof *github);
    github->cancel = options->cancel;
    github->on_wait = options->on_wait;
    github->context = options->context;
    github->store.name = fw_copy(options->address);
    github->store.has_releases = true;
    bool from_host = false;
    if (!check_repository(options->address, err) || !read_address(github, &from_host, err) ||
        !read_token(github, from_host, err) || !fw_read_wait_scale(&github->wait_scale, err)) {
        fw_github_clear(&github->store);
        free(github->store.name);
        free(github);
        return NULL;
    }
    github->store.token_variable = github->token ? github->token_variable : NULL;
    github->store.git_url = git_url(github);
    github->store.pages_url = pages_url(github);
    return &github->store;
}

void fw_github_clear(fw_store *store)
{
    fw_github *github = (fw_github *)store;
    free(github->api_url);
    free(github->uploads_url);
    free(github->repository_url);
    free(github->token);
}
