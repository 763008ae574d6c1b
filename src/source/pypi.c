#include "pypi.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "address.h"
#include "fawheel/base/base64.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"
#include "fawheel/http/http.h"
#include "fawheel/http/url.h"
#include "listing.h"
#include "progress.h"
#include "versions.h"

#define MAX_PAGE_BYTES (16 * FW_MIB)
#define MAX_SDIST_BYTES FW_GIB
#define MAX_REDIRECTS 10

typedef struct {
    const fw_source_request *request;
    const fw_address *page;
    fw_strings *yanked; /* If set, it gets those links, and a page may be missing. */
} index_query;

static fw_address project_page(const char *project)
{
    static const char *const variables[] = {"PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"};
    const char *index = NULL;
    for (size_t i = 0; !index && i < FW_COUNT(variables); i++)
        index = fw_getenv(variables[i]);
    if (!index)
        index = "https://pypi.org/simple";
    size_t name = strcspn(index, "=:/"); /* uv allows "name=URL". */
    if (index[name] == '=')
        index += name + 1;
    FW_AUTO_FREE char *page =
        fw_format("%s%s%s/", index, fw_ends_with(index, "/") ? "" : "/", project);
    return fw_address_parse(page);
}

static char *authorization_header(const fw_address *address)
{
    FW_AUTO_FREE char *user = fw_address_user(address);
    FW_AUTO_FREE char *password = fw_address_password(address);
    FW_AUTO_FREE char *login = fw_format("%s:%s", user, password);
    FW_AUTO_FREE char *encoded = fw_base64_encode(login, strlen(login));
    return fw_format("Authorization: Basic %s", encoded);
}

/* Moves `place` along a link. The index's login goes only to the index's own origin. */
static bool follow(const index_query *query, fw_address *place, const char *link, fw_error *err)
{
    FW_AUTO_FREE char *url = fw_url_resolve(place->url, link);
    if (!url)
        return fw_fail(err, FW_ERROR_FAILED, "the server gave a malformed link");
    if (fw_starts_with(place->url, "https://") && !fw_starts_with(url, "https://"))
        return fw_fail(err, FW_ERROR_FAILED, "the server leads away from https");
    fw_address_clear(place);
    *place = fw_address_follow(query->page, url);
    return true;
}

/* A reader of the final response to a GET. */
typedef bool body_reader(const index_query *query, fw_http_response *response, void *result,
                         fw_error *err);

/* Leaves `place` where the redirects ended, which is where a page's links start from. */
static bool get(const index_query *query, fw_address *place, body_reader *read, void *result,
                fw_error *err)
{
    for (int hop = 0; hop <= MAX_REDIRECTS; hop++) {
        FW_AUTO_FREE char *url = fw_copy(place->url);
        FW_AUTO_FREE char *login = place->login ? authorization_header(place) : NULL;
        const char *const headers[] = {"Accept: text/html, */*;q=0.1", login, NULL};
        fw_http_request request = {.url = url,
                                   .headers = headers,
                                   .transport.ca_file = fw_getenv("PIP_CERT"),
                                   .idle_seconds = query->request->idle_seconds,
                                   .cancel = query->request->cancel};
        FW_AUTO(fw_http_close) fw_http_response *response = fw_http_open(&request, err);
        if (!response)
            return false;
        int status = fw_http_status(response);
        const char *target = fw_http_header(response, "Location");
        if (status == 200)
            return read(query, response, result, err);
        if (query->yanked && (status == 403 || status == 404)) /* A bucket answers with either. */
            return true;
        if (status / 100 != 3 || !target)
            return fw_fail(err, FW_ERROR_FAILED, "the server answered with HTTP status %d", status);
        if (!follow(query, place, target, err))
            return false;
    }
    return fw_fail(err, FW_ERROR_FAILED, "more than %d redirects", MAX_REDIRECTS);
}

static bool read_links(const index_query *query, fw_http_response *response, void *links,
                       fw_error *err)
{
    FW_AUTO_TEXT fw_text html = {0};
    if (!fw_http_read_all(response, MAX_PAGE_BYTES, &html, err))
        return false;
    fw_listing_links(fw_text_string(&html), links, query->yanked);
    return true;
}

/* The link to the sdist that is asked for, borrowed. */
static const char *choose_link(const fw_strings *links, const fw_source_request *request,
                               fw_error *err)
{
    const char *wanted = request->version;
    FW_AUTO_STRINGS fw_strings versions = {0};
    FW_EACH (link, *links) {
        FW_AUTO_FREE char *version = fw_listing_sdist_version(*link, request->project);
        if (fw_equal(version, wanted))
            return *link;
        if (version && !fw_strings_contain(&versions, version))
            fw_strings_add(&versions, version);
    }
    fw_fail(err, FW_ERROR_FAILED, "it has no source distribution of that version");
    FW_AUTO_FREE char *near = fw_versions_near(wanted, &versions);
    if (*near)
        fw_error_hint(err, "the nearest versions there are %s", near);
    return NULL;
}

typedef struct {
    int fd;
    fw_digest digest;
} download;

static bool read_sdist(const index_query *query, fw_http_response *response, void *result,
                       fw_error *err)
{
    download *sdist = result;
    FW_AUTO_FREE char *step =
        fw_format("downloading %s %s", query->request->project, query->request->version);
    const char *announced = fw_http_header(response, "Content-Length");
    int64_t done = 0, total = 0;
    if (!announced || !fw_parse_integer(announced, 0, INT64_MAX, &total))
        total = 0;
    struct sha256_ctx hash;
    sha256_init(&hash);
    uint8_t block[65536];
    ssize_t length;
    while ((length = fw_http_read(response, block, sizeof block, err)) > 0) {
        if ((done += length) > MAX_SDIST_BYTES || total > MAX_SDIST_BYTES)
            return fw_fail(err, FW_ERROR_FAILED, "the file is larger than the limit of %s",
                           fw_size_label(MAX_SDIST_BYTES).text);
        if (!fw_write_all(sdist->fd, block, (size_t)length))
            return fw_fail_errno(err, "cannot write to the source cache");
        sha256_update(&hash, (size_t)length, block);
        if (!fw_source_step(query->request, step, done, total, err))
            return false;
    }
    sdist->digest = fw_sha256_finish(&hash);
    return length == 0;
}

static bool check_hash(const char *link, const fw_digest *digest, fw_error *err)
{
    const char *fragment = strstr(link, "#sha256=");
    const char *listed = fragment ? fragment + strlen("#sha256=") : NULL;
    if (!listed || strcasecmp(listed, digest->hex) == 0)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the download's SHA-256 is %s, but the index lists %s",
            digest->hex, listed);
    return fw_error_hint(err, "try again; if it persists, the index or a proxy has a bad copy");
}

static bool download_sdist(void *context, int fd, fw_error *err)
{
    const index_query *query = context;
    FW_AUTO_ADDRESS fw_address place = fw_address_follow(query->page, query->page->url);
    FW_AUTO_STRINGS fw_strings links = {0};
    if (!fw_source_step(query->request, "reading the package index", 0, 0, err) ||
        !get(query, &place, read_links, &links, err))
        return false;
    const char *link = choose_link(&links, query->request, err);
    download sdist = {.fd = fd};
    return link && follow(query, &place, link, err) &&
           get(query, &place, read_sdist, &sdist, err) && check_hash(link, &sdist.digest, err);
}

char *fw_pypi_newest_release(const fw_source_request *request, fw_error *err)
{
    fw_source_request patient = *request;
    patient.idle_seconds = FW_SOURCE_IDLE_SECONDS;
    FW_AUTO_ADDRESS fw_address page = project_page(request->project);
    FW_AUTO_ADDRESS fw_address place = fw_address_follow(&page, page.url);
    FW_AUTO_STRINGS fw_strings links = {0};
    FW_AUTO_FREE char *newest = NULL;
    bool listed = get(&(index_query){&patient, &page, NULL}, &place, read_links, &links, err);
    FW_EACH (link, links) {
        FW_AUTO_FREE char *version = fw_listing_sdist_version(*link, request->project);
        if (version && fnmatch("+([0-9.])?(post+([0-9]))", version, FNM_EXTMATCH) == 0 &&
            fw_natural_order(version, newest) > 0) {
            free(newest);
            newest = FW_STEAL(version);
        }
    }
    if (newest)
        return FW_STEAL(newest);
    if (listed)
        fw_fail(err, FW_ERROR_FAILED, "it has no source distribution of a release");
    fw_error_hint(err, "check the name, or give the project's git URL or folder in its place");
    fw_error_wrap(err, "looking for %s at %s", request->project, page.url);
    fw_address_redact_error(err);
    return NULL;
}

bool fw_pypi_page_links(const fw_source_request *request, const char *url, fw_strings *links,
                        fw_error *err)
{
    FW_AUTO_ADDRESS fw_address page = url ? fw_address_parse(url) : project_page(request->project);
    FW_AUTO_ADDRESS fw_address place = fw_address_follow(&page, page.url);
    FW_AUTO_STRINGS fw_strings found = {0}, yanked = {0};
    if (!get(&(index_query){request, &page, &yanked}, &place, read_links, &found, err)) {
        if (err->kind == FW_ERROR_FAILED)
            err->kind = FW_ERROR_UNREACHABLE;
        fw_error_wrap(err, "reading %s", page.url);
        fw_address_redact_error(err);
        return false;
    }
    FW_EACH (link, found) {
        char *whole = fw_strings_contain(&yanked, *link) ? NULL : fw_url_resolve(place.url, *link);
        if (whole)
            fw_strings_take(links, whole);
    }
    return true;
}

bool fw_pypi_get(fw_cache_entry *sdist, const fw_source_request *request, fw_error *err)
{
    if (!request->version) {
        fw_fail(err, FW_ERROR_FAILED, "a package index has releases, but not the commit %s",
                request->ref);
        return fw_error_hint(err, "use a git repository as the source");
    }
    FW_AUTO_ADDRESS fw_address page = project_page(request->project);
    FW_AUTO_FREE char *key = fw_format("%s\n%s", page.url, request->version);
    if (fw_cache_share(sdist, "sdist", key, download_sdist, &(index_query){request, &page, NULL},
                       request, err))
        return true;
    if (err->kind == FW_ERROR_UNREACHABLE)
        err->kind = FW_ERROR_FAILED;
    if (err->kind == FW_ERROR_FAILED && !err->hint)
        fw_error_hint(err, "check the network, or set PIP_INDEX_URL to an index with %s",
                      request->project);
    return fw_error_wrap(err, "getting %s %s from %s", request->project, request->version,
                         page.url);
}
