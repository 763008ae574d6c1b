#include "fawheel/store/github/releases.h"

#include <stdlib.h>
#include <string.h>

#include "api.h"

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
    bool half_made = state && !fw_equal(state, "uploaded");
    if (!name || (!download_url && !half_made))
        return fw_fail(err, FW_ERROR_FAILED, "an asset has no \"%s\"",
                       name ? "browser_download_url" : "name");
    *FW_APPEND(*assets) = (fw_asset){
        .id = fw_json_integer(object, "id"),
        .name = fw_copy(name),
        .size = fw_json_integer(object, "size"),
        .sha256 = read_digest(fw_json_string(object, "digest")),
        .download_url = fw_copy(download_url ? download_url : ""),
        .api_url = fw_copy(fw_json_string(object, "url")),
        .half_made = half_made,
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

bool fw_release_parse(const json_t *object, fw_releases *releases, fw_error *err)
{
    const char *tag = fw_json_string(object, "tag_name");
    if (!tag)
        return fw_fail(err, FW_ERROR_FAILED, "release %zu has no \"tag_name\"",
                       releases->count + 1);
    const char *upload = fw_json_string(object, "upload_url"); /* Ends in "{?name,label}". */
    fw_release *release = FW_APPEND(*releases);
    *release = (fw_release){
        .id = fw_json_integer(object, "id"),
        .tag = fw_copy(tag),
        .title = fw_copy(fw_json_string(object, "name")),
        .notes = fw_copy(fw_json_string(object, "body")),
        .date = fw_copy(fw_json_string(object, "published_at")),
        .page_url = fw_copy(fw_json_string(object, "html_url")),
        .upload_url = upload ? fw_copy_n(upload, strcspn(upload, "{")) : NULL,
        .draft = fw_json_flag(object, "draft"),
        .immutable = fw_json_flag(object, "immutable"),
    };
    return fw_assets_parse(json_object_get(object, "assets"), &release->assets, err) ||
           fw_error_wrap(err, "release %s", tag);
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

bool fw_releases_fetch(fw_github *github, fw_releases *releases, fw_error *err)
{
    FW_AUTO_FREE char *url = fw_format("%s/releases?" RELEASE_PAGE, github->repository_url);
    FW_AUTO_REPLY fw_reply reply = {0};
    FW_AUTO_JSON json_t *array = fw_github_list(github, url, &reply, err);
    if (array && fw_releases_parse(array, releases, err))
        return true;
    if (reply.status != 404)
        return fw_error_wrap(err, "listing the releases of %s", github->repository);
    fw_fail(err, FW_ERROR_UNREACHABLE, "%s shows no repository %s", github->api_url,
            github->repository);
    return fw_error_hint(err, "check its name; a private one needs a token in %s that can read it",
                         github->token_variable);
}

fw_release *fw_releases_find(const fw_releases *releases, const char *tag)
{
    fw_release *best = NULL;
    FW_EACH (release, *releases)
        if (fw_equal(release->tag, tag) &&
            (!best || (best->draft == release->draft ? release->id < best->id : best->draft)))
            best = release;
    return best;
}

bool fw_asset_download(fw_github *github, const fw_asset *asset, fw_asset_writer *write,
                       void *context, fw_error *err)
{
    /* Only the API's URL works for drafts and private repositories on GitHub. Gitea has none, and
     * takes the token on the other. Without a token, the other spares the hourly 60 requests. */
    fw_github_request call = {
        .url = asset->api_url && github->token ? asset->api_url : asset->download_url,
        .download = write,
        .context = context,
    };
    FW_AUTO_REPLY fw_reply reply = {0};
    return fw_github_call(github, &call, &reply, err) ||
           fw_error_wrap(err, "downloading %s", asset->name);
}

static bool hash_download(void *context, int64_t offset, const void *bytes, size_t length,
                          fw_error *err)
{
    (void)err;
    if (offset == 0)
        sha256_init(context);
    sha256_update(context, length, bytes);
    return true;
}

bool fw_asset_hash(fw_github *github, const fw_asset *asset, fw_digest *digest, fw_error *err)
{
    struct sha256_ctx context;
    sha256_init(&context);
    bool came = fw_asset_download(github, asset, hash_download, &context, err);
    *digest = fw_sha256_finish(&context);
    return came;
}

void fw_asset_clear(fw_asset *asset)
{
    free(asset->name);
    free(asset->download_url);
    free(asset->api_url);
    *asset = (fw_asset){0};
}

void fw_assets_clear(fw_assets *assets)
{
    FW_EACH (asset, *assets)
        fw_asset_clear(asset);
    free(assets->items);
    *assets = (fw_assets){0};
}

void fw_release_clear(fw_release *release)
{
    free(release->tag);
    free(release->title);
    free(release->notes);
    free(release->date);
    free(release->page_url);
    free(release->upload_url);
    fw_assets_clear(&release->assets);
    *release = (fw_release){0};
}

void fw_releases_clear(fw_releases *releases)
{
    FW_EACH (release, *releases)
        fw_release_clear(release);
    free(releases->items);
    *releases = (fw_releases){0};
}
