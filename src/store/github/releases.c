#include "releases.h"

#include <string.h>

/* Each release comes with all its assets, and GitHub drops a call that takes it over 10 s. Gitea
 * reads `limit`. */
#define RELEASE_PAGE "per_page=50&limit=50"

static fw_digest read_digest(const char *text)
{
    fw_digest digest = {0};
    if (!text || !fw_starts_with(text, "sha256:"))
        return digest;
    const char *hex = text + strlen("sha256:");
    size_t length = strspn(hex, "0123456789abcdef");
    if (length == sizeof digest.hex - 1 && hex[length] == '\0')
        memcpy(digest.hex, hex, length);
    return digest;
}

bool fw_asset_parse(const json_t *object, fw_assets *assets, fw_error *err)
{
    const char *name = fw_json_string(object, "name");
    const char *download_url = fw_json_string(object, "browser_download_url");
    const char *state = fw_json_string(object, "state");
    bool incomplete = state && !fw_equal(state, "uploaded");
    if (!name || (!download_url && !incomplete))
        return fw_fail(err, FW_ERROR_FAILED, "an asset has no \"%s\"",
                       name ? "browser_download_url" : "name");
    *FW_APPEND(*assets) = (fw_asset){
        .serial = fw_json_integer(object, "id"),
        .name = fw_copy(name),
        .size = fw_json_integer(object, "size"),
        .sha256 = read_digest(fw_json_string(object, "digest")),
        .download_url = fw_copy(download_url ? download_url : ""),
        .own_url = fw_copy(fw_json_string(object, "url")),
        .uploaded = fw_copy(fw_json_string(object, "created_at")),
        .incomplete = incomplete,
    };
    return true;
}

bool fw_assets_parse(const json_t *array, fw_assets *assets, fw_error *err)
{
    if (array && !json_is_null(array) && !json_is_array(array))
        return fw_fail(err, FW_ERROR_FAILED, "\"assets\" is not an array");
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!fw_asset_parse(json_array_get(array, i), assets, err))
            return false;
    return true;
}

/* One that is older than its file was put with other bytes, by a run that was cut. */
static void link_sidecars(const fw_release *release)
{
    FW_EACH (beside, release->assets) {
        for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
            const char *suffix = fw_sidecar_suffixes[sidecar];
            if (beside->incomplete || !fw_ends_with(beside->name, suffix))
                continue;
            FW_AUTO_FREE char *name =
                fw_copy_n(beside->name, strlen(beside->name) - strlen(suffix));
            fw_asset *file = (fw_asset *)fw_release_asset(release, name);
            if (!file || file->serial > beside->serial || file->has[sidecar])
                continue;
            file->has[sidecar] = true;
            if (sidecar == FW_SIDECAR_METADATA && *beside->sha256.hex)
                file->metadata_sha256 = fw_copy(beside->sha256.hex);
        }
    }
}

bool fw_release_parse(const json_t *object, fw_releases *releases, fw_error *err)
{
    const char *tag = fw_json_string(object, "tag_name");
    if (!tag)
        return fw_fail(err, FW_ERROR_FAILED, "release %zu has no \"tag_name\"",
                       releases->count + 1);
    const char *upload = fw_json_string(object, "upload_url"); /* Ends in "{?name,label}". */
    fw_release *release = FW_APPEND(*releases);
    *release = (fw_release){
        .serial = fw_json_integer(object, "id"),
        .tag = fw_copy(tag),
        .title = fw_copy(fw_json_string(object, "name")),
        .notes = fw_copy(fw_json_string(object, "body")),
        .date = fw_copy(fw_json_string(object, "published_at")),
        .page_url = fw_copy(fw_json_string(object, "html_url")),
        .own_url = upload ? fw_copy_n(upload, strcspn(upload, "{")) : NULL,
        .draft = fw_json_flag(object, "draft"),
        .immutable = fw_json_flag(object, "immutable"),
    };
    if (!fw_assets_parse(json_object_get(object, "assets"), &release->assets, err))
        return fw_error_wrap(err, "release %s", tag);
    link_sidecars(release);
    return true;
}

bool fw_releases_parse(const json_t *array, fw_releases *releases, fw_error *err)
{
    if (!json_is_array(array))
        return fw_fail(err, FW_ERROR_FAILED, "expected an array of releases");
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!fw_release_parse(json_array_get(array, i), releases, err))
            return false;
    return true;
}

bool fw_releases_fetch(fw_store *store, fw_releases *releases, fw_error *err)
{
    fw_github *github = (fw_github *)store;
    FW_AUTO_FREE char *url = fw_format("%s/releases?" RELEASE_PAGE, github->repository_url);
    FW_AUTO_REPLY fw_reply reply = {0};
    FW_AUTO_JSON json_t *array = fw_github_list(github, url, &reply, err);
    if (array && fw_releases_parse(array, releases, err))
        return true;
    if (reply.status != 404)
        return fw_error_wrap(err, "listing the releases of %s", github->store.name);
    fw_fail(err, FW_ERROR_UNREACHABLE, "%s shows no repository %s", github->api_url,
            github->store.name);
    return fw_error_hint(err, "check its name; a private one needs a token in %s that can read it",
                         github->token_variable);
}

bool fw_asset_download(fw_store *store, const fw_asset *asset, fw_asset_sink *write, void *context,
                       fw_error *err)
{
    fw_github *github = (fw_github *)store;
    /* Only the API's URL works for drafts and private repositories on GitHub. Gitea has none, and
     * takes the token on the other. Without a token, the other spares the hourly 60 requests. */
    fw_github_request call = {
        .url = asset->own_url && github->token ? asset->own_url : asset->download_url,
        .download = write,
        .context = context,
    };
    FW_AUTO_REPLY fw_reply reply = {0};
    return fw_github_call(github, &call, &reply, err) ||
           fw_error_wrap(err, "downloading %s", asset->name);
}
