#include "preflight.h"

#include <ctype.h>
#include <string.h>

/* The rules of `git check-ref-format`, and valid UTF-8 for the sake of JSON. */
static bool is_tag(const char *tag)
{
    static const char *const forbidden[] = {"..", "//", "/.", "./", ".lock/", "@{"};
    FW_AUTO_FREE char *framed = fw_format("/%s/", tag);
    for (size_t i = 0; i < FW_COUNT(forbidden); i++)
        if (strstr(framed, forbidden[i]))
            return false;
    for (const char *c = tag; *c; c++)
        if (iscntrl((unsigned char)*c) || strchr(" ~^:?*[\\", *c))
            return false;
    FW_AUTO_JSON json_t *text = json_string(tag);
    return text && tag[0] != '-';
}

static bool check_tag(const char *tag, fw_error *err)
{
    if (fw_starts_with(tag, "refs/")) {
        fw_fail(err, FW_ERROR_USAGE, "\"%s\" is a full reference, not a tag's name", tag);
        return fw_error_hint(err, "in GitHub Actions, use GITHUB_REF_NAME and not GITHUB_REF");
    }
    if (is_tag(tag))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "\"%s\" is not a valid git tag", tag);
    return fw_error_hint(err,
                         "use a name such as v1.2.0, with no space and none of ~ ^ : ? * [ \\");
}

static bool check_token(const fw_github *github, fw_error *err)
{
    if (github->token)
        return true;
    fw_fail(err, FW_ERROR_UNREACHABLE, "publishing to %s needs a token, and none is set",
            github->store.name);
    return fw_error_hint(err,
                         "set %s to a token with contents=write: `export %s=$(gh auth token)`, or "
                         "in GitHub Actions `env: {%s: ${{ github.token }}}`",
                         github->token_variable, github->token_variable, github->token_variable);
}

/* Makes a call whose refusal is an answer in itself. */
static bool ask(fw_github *github, const char *path, fw_reply *reply, fw_error *err)
{
    FW_AUTO_FREE char *url = fw_format("%s%s", github->repository_url, path);
    if (fw_github_call(github, &(fw_github_request){.url = url}, reply, err))
        return true;
    if (reply->status / 100 != 4 || reply->rate_limited)
        return false;
    fw_error_clear(err);
    return true;
}

/* `permissions` is the role of the token's user. For an app's token, such as that of Actions, all
 * of it is false, and tells nothing. */
static bool check_role(fw_github *github, fw_error *err)
{
    FW_AUTO_REPLY fw_reply reply = {0};
    if (!ask(github, "", &reply, err))
        return false;
    if (fw_json_flag(reply.json, "archived")) {
        fw_fail(err, FW_ERROR_FAILED, "%s is archived, and so read-only", github->store.name);
        return fw_error_hint(err, "unarchive it in its settings, or publish to another");
    }
    const json_t *role = json_object_get(reply.json, "permissions");
    if (!fw_json_flag(role, "pull") || fw_json_flag(role, "push"))
        return true;
    fw_fail(err, FW_ERROR_UNREACHABLE, "the user of the token in %s may not write to %s",
            github->token_variable, github->store.name);
    return fw_error_hint(err, "use a token with contents=write, of a user with write access");
}

/* No call tells what the token itself may do. These two need write access and store nothing:
 * GitHub composes notes and drops them, and Gitea finds no release 0. */
static bool check_scope(const fw_target *target, fw_error *err)
{
    static const struct {
        const char *method;
        const char *path;
    } probes[] = {{"POST", "generate-notes"}, {"PATCH", "0"}};
    FW_AUTO_JSON json_t *body = json_pack("{s:s}", "tag_name", target->tag);
    for (size_t i = 0; i < FW_COUNT(probes); i++) {
        FW_AUTO_FREE char *url =
            fw_format("%s/releases/%s", target->github->repository_url, probes[i].path);
        FW_AUTO_REPLY fw_reply reply = {0};
        fw_github_request call = {.method = probes[i].method, .url = url, .body = body};
        if (fw_github_call(target->github, &call, &reply, err))
            return true;
        if (reply.status == 401 || reply.status == 403 || err->kind == FW_ERROR_CANCELLED)
            return fw_error_wrap(err, "checking write access to %s", target->github->store.name);
        fw_error_clear(err);
    }
    return true;
}

bool fw_preflight_hint_immutable(fw_error *err)
{
    return fw_error_hint(err, "upload to a new tag with --draft, and publish that release once it "
                              "has all its wheels");
}

/* Creating such a release would use up the tag and leave it empty for good. Only an admin can
 * read the setting; for others the latest release shows it. */
static bool check_new_is_mutable(fw_target *target, fw_error *err)
{
    FW_AUTO_REPLY fw_reply reply = {0};
    if (!ask(target->github, "/immutable-releases", &reply, err))
        return false;
    bool immutable =
        reply.status == 200 ? fw_json_flag(reply.json, "enabled") : target->latest_immutable;
    /* A draft serves a release that is not for people, so there a doubt is enough. */
    if (target->as_prerelease)
        target->as_draft = immutable || (reply.status != 200 && !target->any_published);
    if (!immutable || target->as_draft)
        return true;
    fw_fail(err, FW_ERROR_FAILED,
            "releases of %s are immutable once published, so a new one could "
            "take no wheel",
            target->github->store.name);
    return fw_error_hint(err, "add --draft, and publish the release once it has all its wheels");
}

bool fw_preflight_room(const fw_target *target, size_t count, fw_error *err)
{
    if (count == 0)
        return true;
    if (target->release.immutable) {
        fw_fail(err, FW_ERROR_FAILED, "the release %s is immutable", target->tag);
        return fw_preflight_hint_immutable(err);
    }
    size_t present = target->release.assets.count;
    if (present + count <= FW_MOST_ASSETS)
        return true;
    fw_fail(
        err, FW_ERROR_FAILED,
        "the release %s has %zu assets and needs room for %zu more, past GitHub's limit of 1,000",
        target->tag, present, count);
    return fw_error_hint(err, "publish %s under a new tag; the checksums and records need room too",
                         count > FW_MOST_ASSETS ? "a part at a time, each" : "them");
}

static size_t count_new_files(const fw_target *target, const fw_writer_options *options)
{
    size_t count = options->planned_unnamed;
    bool cannot_replace = options->clobber && target->release.immutable;
    const fw_strings planned = options->planned_names ? *options->planned_names : (fw_strings){0};
    FW_EACH (name, planned)
        count += cannot_replace || !fw_target_find(target, *name);
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
        if (!options->planned_sidecars[sidecar])
            continue;
        count += options->planned_unnamed;
        FW_EACH (name, planned) {
            FW_AUTO_FREE char *beside = fw_sidecar_name(*name, sidecar);
            count += !fw_target_find(target, beside);
        }
    }
    /* Each shared file needs a place, and one more while it is replaced. */
    size_t shared = 1;
    FW_EACH (name, target->shared_names)
        shared += !fw_target_find(target, *name);
    return count ? count + shared : 0;
}

bool fw_preflight(fw_target *target, const fw_writer_options *options, fw_error *err)
{
    return check_tag(target->tag, err) && check_token(target->github, err) &&
           fw_target_refresh(target, err) && check_role(target->github, err) &&
           (options->dry_run || check_scope(target, err)) &&
           (fw_target_exists(target) || options->draft || check_new_is_mutable(target, err)) &&
           fw_preflight_room(target, count_new_files(target, options), err);
}
