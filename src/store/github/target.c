#include "target.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "fawheel/http/url.h"

enum {
    TRUSTED_SECONDS = 60, /* Listing before every file would use up the hourly limit. */
};

fw_id_key fw_id_key_of(int64_t id)
{
    fw_id_key key;
    snprintf(key.text, sizeof key.text, "%" PRId64, id);
    return key;
}

void fw_target_clear(fw_target *target)
{
    free(target->tag);
    fw_strings_clear(&target->shared_names);
    fw_release_clear(&target->release);
    json_decref(target->digests);
    json_decref(target->texts);
    fw_reply_clear(&target->reply);
}

bool fw_target_exists(const fw_target *target)
{
    return target->release.tag != NULL;
}

const fw_asset *fw_target_find(const fw_target *target, const char *name)
{
    const fw_asset *oldest = NULL;
    FW_EACH (asset, target->release.assets)
        if (fw_equal(asset->name, name) && (!oldest || asset->serial < oldest->serial))
            oldest = asset;
    return oldest;
}

const fw_asset *fw_target_find_id(const fw_target *target, int64_t id)
{
    FW_EACH (asset, target->release.assets)
        if (asset->serial == id)
            return asset;
    return NULL;
}

bool fw_target_has_digest(fw_target *target, const fw_asset *asset, const char *sha256, bool *same,
                          fw_error *err)
{
    fw_id_key key = fw_id_key_of(asset->serial);
    fw_digest digest = asset->sha256;
    if (!digest.hex[0] && !fw_json_string(target->digests, key.text) &&
        !fw_store_get(&target->github->store, asset, -1, NULL, &digest, err))
        return false;
    if (digest.hex[0])
        json_object_set_new(target->digests, key.text, json_string(digest.hex));
    *same = fw_equal(fw_json_string(target->digests, key.text), sha256);
    return true;
}

static void forget_asset(fw_target *target, int64_t id)
{
    fw_assets *assets = &target->release.assets;
    for (size_t i = 0; i < assets->count; i++) {
        if (assets->items[i].serial == id) {
            fw_asset_clear(&assets->items[i]);
            assets->items[i] = assets->items[--assets->count];
            return;
        }
    }
}

static char *release_url(const fw_target *target, int64_t id)
{
    return fw_format("%s/releases/%" PRId64, target->github->repository_url, id);
}

static void adopt_release(fw_target *target, const fw_releases *releases)
{
    fw_release *best = fw_releases_find(releases, target->tag);
    fw_release_clear(&target->release);
    if (best) {
        target->release = *best;
        *best = (fw_release){0};
    }
}

static const fw_release *latest_of(const fw_releases *releases)
{
    FW_EACH (release, *releases)
        if (!release->draft)
            return release;
    return NULL;
}

/* Asking by tag would miss drafts. */
static bool find_release(fw_target *target, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!fw_releases_fetch(&target->github->store, &releases, err))
        return false;
    const fw_release *latest = latest_of(&releases);
    target->any_published = latest != NULL;
    target->latest_immutable = latest && latest->immutable;
    adopt_release(target, &releases);
    target->knows_incomplete = false;
    return true;
}

bool fw_target_list(fw_target *target, fw_assets *assets, fw_reply *reply, fw_error *err)
{
    FW_AUTO_FREE char *base = release_url(target, target->release.serial);
    FW_AUTO_FREE char *url = fw_format("%s/assets?per_page=100", base);
    FW_AUTO_JSON json_t *array = fw_github_list(target->github, url, reply, err);
    return array && fw_assets_parse(array, assets, err);
}

/* The assets that come with a release may lack the half-made ones. Those come from the paged list,
 * which takes a request for 100 assets, and stay until they are seen whole. */
static bool read_release(fw_target *target, fw_reply *reply, fw_error *err)
{
    if (!target->knows_incomplete) {
        fw_assets_clear(&target->release.assets);
        if (!fw_target_list(target, &target->release.assets, reply, err))
            return false;
    }
    FW_AUTO_FREE char *url = release_url(target, target->release.serial);
    FW_AUTO_RELEASES fw_releases read = {0};
    if (!fw_github_call(target->github, &(fw_github_request){.url = url}, reply, err) ||
        !fw_release_parse(reply->json, &read, err))
        return false;
    FW_AUTO(fw_release_clear) fw_release before = target->release;
    target->release = read.items[0];
    read.items[0] = (fw_release){0};
    FW_EACH (asset, before.assets) {
        if (asset->incomplete && !fw_target_find_id(target, asset->serial) &&
            !fw_target_find(target, asset->name)) {
            *FW_APPEND(target->release.assets) = *asset;
            *asset = (fw_asset){0};
        }
    }
    target->knows_incomplete = true;
    return true;
}

/* Forgets a release that has been deleted. */
static bool read_if_there(fw_target *target, fw_error *err)
{
    FW_AUTO_REPLY fw_reply reply = {0};
    if (!fw_target_exists(target) || read_release(target, &reply, err))
        return true;
    if (reply.status != 404)
        return fw_error_wrap(err, "listing the assets of %s", target->tag);
    fw_error_clear(err);
    fw_release_clear(&target->release);
    return true;
}

bool fw_target_reread(fw_target *target, fw_error *err)
{
    target->listed_at = 0;
    if (!read_if_there(target, err) ||
        (!fw_target_exists(target) && !(find_release(target, err) && read_if_there(target, err))))
        return false;
    target->listed_at = fw_now();
    return true;
}

bool fw_target_refresh(fw_target *target, fw_error *err)
{
    return (target->listed_at > 0 && fw_now() - target->listed_at < TRUSTED_SECONDS) ||
           fw_target_reread(target, err);
}

static bool change(fw_target *target, const fw_github_request *call, fw_error *err)
{
    const fw_reply *reply = &target->reply;
    if (fw_github_call(target->github, call, &target->reply, err))
        return true;
    target->listed_at = 0;
    if (reply->status != 404)
        target->knows_incomplete = false;
    target->may_recover = reply->transient || reply->status == 404 || reply->status == 409 ||
                          fw_reply_has_code(reply, "already_exists");
    return false;
}

/* For a deletion, "not found" is as good as done. */
static bool change_unless_gone(fw_target *target, const fw_github_request *call, fw_error *err)
{
    if (!change(target, call, err) && target->reply.status != 404)
        return false;
    target->may_recover = false;
    fw_error_clear(err);
    return true;
}

bool fw_target_set_notes(fw_target *target, const char *notes, fw_error *err)
{
    FW_AUTO_FREE char *url = release_url(target, target->release.serial);
    /* GitHub takes a draft's tag away if a change does not name it. */
    FW_AUTO_JSON json_t *body =
        json_pack("{s:s, s:o}", "tag_name", target->tag, "body", fw_json_text(notes));
    return change(target, &(fw_github_request){.method = "PATCH", .url = url, .body = body}, err) ||
           fw_error_wrap(err, "writing the notes");
}

bool fw_target_publish(fw_target *target, fw_error *err)
{
    FW_AUTO_FREE char *url = release_url(target, target->release.serial);
    FW_AUTO_JSON json_t *body = json_pack("{s:s, s:b}", "tag_name", target->tag, "draft", false);
    FW_AUTO_RELEASES fw_releases changed = {0};
    if (!change(target, &(fw_github_request){.method = "PATCH", .url = url, .body = body}, err) ||
        !fw_release_parse(target->reply.json, &changed, err))
        return fw_error_wrap(err, "publishing the draft %s", target->tag);
    adopt_release(target, &changed);
    return (fw_target_exists(target) && !target->release.draft) ||
           fw_fail(err, FW_ERROR_FAILED, "the server did not publish the draft %s", target->tag);
}

/* Each of several racing writers gets a draft of its own; all but the oldest are taken back. */
static bool keep_oldest_draft(fw_target *target, const fw_releases *created, fw_error *err)
{
    int64_t own = created->items[0].serial;
    if (!fw_target_reread(target, err))
        return false;
    if (!fw_target_exists(target)) { /* The list lags behind. */
        adopt_release(target, created);
        return true;
    }
    FW_AUTO_FREE char *url = release_url(target, own);
    return target->release.serial == own ||
           change_unless_gone(target, &(fw_github_request){.method = "DELETE", .url = url}, err) ||
           fw_error_wrap(err, "deleting a spare draft");
}

bool fw_target_create(fw_target *target, fw_error *err)
{
    FW_AUTO_FREE char *url = fw_format("%s/releases", target->github->repository_url);
    FW_AUTO_JSON json_t *body =
        json_pack("{s:s, s:s, s:b, s:b}", "tag_name", target->tag, "name", target->tag, "draft",
                  target->as_draft, "prerelease", target->as_prerelease);
    FW_AUTO_RELEASES fw_releases created = {0};
    if (!change(target, &(fw_github_request){.method = "POST", .url = url, .body = body}, err) ||
        !fw_release_parse(target->reply.json, &created, err)) {
        if (target->reply.status == 422 && !target->may_recover)
            fw_error_hint(err, "the repository needs a commit to tag, and its rules must allow the "
                               "tag; that of a deleted immutable release cannot be used again");
        return fw_error_wrap(err, "creating the release %s", target->tag);
    }
    if (!target->as_draft)
        adopt_release(target, &created);
    else if (!keep_oldest_draft(target, &created, err))
        return false;
    return fw_target_exists(target) ||
           fw_fail(err, FW_ERROR_FAILED, "the server made a release of another tag than %s",
                   target->tag);
}

/* Gitea, which gives its assets no URL, keeps them under the release. */
static char *asset_url(const fw_target *target, int64_t id)
{
    const fw_asset *asset = fw_target_find_id(target, id);
    if (asset && asset->own_url)
        return fw_copy(asset->own_url);
    FW_AUTO_FREE char *base = release_url(target, target->release.serial);
    return fw_format("%s/assets/%" PRId64, base, id);
}

bool fw_target_delete(fw_target *target, int64_t id, fw_error *err)
{
    FW_AUTO_FREE char *url = asset_url(target, id);
    if (!change_unless_gone(target, &(fw_github_request){.method = "DELETE", .url = url}, err))
        return fw_error_wrap(err, "deleting an asset");
    forget_asset(target, id);
    return true;
}

bool fw_target_remove(fw_target *target, int64_t id, fw_error *err)
{
    fw_backoff backoff = {0};
    bool gone = false;
    do
        gone = fw_target_delete(target, id, err);
    while (!gone && target->may_recover &&
           fw_backoff_wait(target->github, &backoff, &target->reply, err));
    target->may_recover = false;
    return gone;
}

/* Adds the asset in the last answer to the snapshot. */
static const fw_asset *note_asset(fw_target *target, fw_error *err)
{
    fw_assets *assets = &target->release.assets;
    if (fw_asset_parse(target->reply.json, assets, err))
        return &assets->items[assets->count - 1];
    target->listed_at = 0;
    return NULL;
}

bool fw_target_rename(fw_target *target, int64_t id, const char *name, fw_error *err)
{
    FW_AUTO_FREE char *url = asset_url(target, id);
    FW_AUTO_JSON json_t *body = json_pack("{s:s}", "name", name);
    fw_github_request call = {.method = "PATCH", .url = url, .body = body, .urgent = true};
    if (!change(target, &call, err))
        return fw_error_wrap(err, "renaming an asset");
    forget_asset(target, id);
    const fw_asset *renamed = note_asset(target, err);
    if (renamed && !renamed->own_url)
        target->listed_at = 0; /* Gitea answers with a link that lacks the name, which pip needs. */
    return renamed &&
           (fw_equal(renamed->name, name) ||
            fw_fail(err, FW_ERROR_FAILED, "the server renamed an asset to %s", renamed->name));
}

static bool check_arrival(const fw_asset *asset, const fw_payload *payload, const char *name,
                          fw_error *err)
{
    if (!fw_equal(asset->name, name))
        return fw_fail(err, FW_ERROR_FAILED, "the server stored it as %s", asset->name);
    if (asset->size != payload->size)
        return fw_fail(err, FW_ERROR_FAILED, "the server stored %" PRId64 " of %" PRId64 " bytes",
                       asset->size, payload->size);
    if (asset->sha256.hex[0] && !fw_equal(asset->sha256.hex, payload->sha256.hex))
        return fw_fail(err, FW_ERROR_FAILED, "the server's copy has the SHA-256 %s, not %s",
                       asset->sha256.hex, payload->sha256.hex);
    return !asset->incomplete || fw_fail(err, FW_ERROR_FAILED, "the server left it unfinished");
}

/* Does its own retrying, since no later look could tell this asset from a good one of someone
 * else's. Adds to `err`, and returns false. */
static bool withdraw(fw_target *target, int64_t id, fw_error *err)
{
    FW_AUTO_ERROR fw_error problem = {0};
    bool gone = fw_target_remove(target, id, &problem);
    return gone ? fw_error_hint(err, "that copy has been deleted; rerun to send the file again")
                : fw_error_hint(err, "delete that copy from the release (%s)", problem.message);
}

/* Where GitHub refuses a second asset of one name, Gitea keeps both. The later writer yields. */
static bool yield_to_earlier(fw_target *target, int64_t id, const char *name, fw_error *err)
{
    if (!fw_target_reread(target, err))
        return false;
    const fw_asset *oldest = fw_target_find(target, name);
    if (oldest && oldest->serial == id)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "another writer changed %s at the same time", name);
    if (oldest)
        withdraw(target, id, err);
    target->may_recover = true;
    return false;
}

/* A copy that cannot be read is left to the next look: another writer may have moved it. */
static bool read_back(fw_target *target, const fw_payload *payload, int64_t id, fw_error *err)
{
    bool same = false;
    if (!fw_target_has_digest(target, fw_target_find_id(target, id), payload->sha256.hex, &same,
                              err)) {
        target->listed_at = 0;
        target->may_recover = err->kind != FW_ERROR_CANCELLED;
        return false;
    }
    if (same)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "the server's copy differs from the file");
    return withdraw(target, id, err);
}

static void report_progress(void *context, int64_t sent)
{
    const fw_payload *payload = context;
    if (payload->progress)
        payload->progress(payload->context, sent, payload->size);
}

bool fw_target_upload(fw_target *target, const fw_payload *payload, const char *name, int64_t *id,
                      fw_error *err)
{
    if (!fw_target_exists(target)) {
        target->may_recover = true;
        return fw_fail(err, FW_ERROR_FAILED, "the release %s has been deleted", target->tag);
    }
    if (!target->release.own_url)
        return fw_fail(err, FW_ERROR_FAILED, "the release has no \"upload_url\"");
    FW_AUTO_TEXT fw_text url = {0};
    fw_text_add(&url, target->release.own_url);
    fw_url_add_query(&url, "name", name);
    fw_github_request call = {
        .method = "POST",
        .url = url.data,
        .upload = {payload->fd, payload->size, report_progress},
        .context = (void *)payload,
    };
    const fw_asset *asset = change(target, &call, err) ? note_asset(target, err) : NULL;
    if (!asset)
        return fw_error_wrap(err, "uploading");
    int64_t own = asset->serial;
    if (!check_arrival(asset, payload, name, err))
        return withdraw(target, own, err);
    if ((!asset->own_url && !yield_to_earlier(target, own, name, err)) ||
        !read_back(target, payload, own, err))
        return false;
    *id = own;
    return true;
}
