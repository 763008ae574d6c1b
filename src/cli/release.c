/* `fawheel release`: drafts a release, and publishes it once it has its wheels. */
#include <stdio.h>

#include "cli.h"
#include "fawheel/base/units.h"
#include "fawheel/publish/published.h"
#include "planning.h"
#include "repository.h"

static bool check_options(const fw_args *args, fw_error *err)
{
    static const char *const need_matrix[] = {"partial", "only", "skip", "section", "facts"};
    for (size_t i = 0; i < FW_COUNT(need_matrix); i++)
        if (fw_args_flag(args, need_matrix[i]) && !fw_args_require(args, "matrix", err))
            return false;
    if (!fw_args_flag(args, "draft") || !fw_args_flag(args, "matrix"))
        return fw_cli_require_tag(args, err);
    fw_fail(err, FW_ERROR_USAGE, "--matrix says when to publish, and --draft publishes nothing");
    return fw_error_hint(err, "keep one of them");
}

/* Appends the ids of the matrix's jobs whose wheels no release has. */
static bool find_missing(const fw_call *call, fw_store *store, fw_strings *missing, fw_error *err)
{
    FW_AUTO_PLANNING fw_planning planning = {.reads_sources = true};
    if (!fw_args_flag(call->args, "matrix"))
        return true;
    if (!fw_planning_read(&planning, call, err))
        return false;
    FW_AUTO_PLAN fw_plan *plan = fw_planning_plan(&planning, NULL, call, err);
    if (!plan)
        return false;
    FW_AUTO_JSON json_t *found =
        fw_published_find(store, plan, fw_cli_tag(call->args, store), &plan->warnings, err);
    if (!found)
        return false;
    FW_EACH (job, plan->jobs)
        if (!json_object_get(found, job->id))
            fw_strings_add(missing, job->id);
    return true;
}

static bool has_wheel(const fw_release *release)
{
    for (size_t i = 0; release && i < release->assets.count; i++)
        if (!release->assets.items[i].incomplete &&
            fw_ends_with(release->assets.items[i].name, ".whl"))
            return true;
    return false;
}

/* Only an administrator can read the setting, but the newest published release shows it. */
static bool may_become_immutable(const fw_releases *releases)
{
    FW_EACH (release, *releases)
        if (!release->draft)
            return release->immutable;
    return true;
}

static bool check_whole(const fw_call *call, const fw_releases *releases, const fw_strings *missing,
                        fw_error *err)
{
    if (!missing->count || fw_args_flag(call->args, "partial") || !may_become_immutable(releases))
        return true;
    fw_fail(err, FW_ERROR_FAILED,
            "%s stays a draft: it lacks %zu wheel%s, and may be immutable once published",
            fw_args_string(call->args, "tag"), missing->count, fw_plural(missing->count));
    return fw_error_hint(err, "build the rest, or add --partial and give the rest a new tag");
}

static bool draft(const fw_call *call, fw_store *store, const fw_release *release,
                  const char **outcome, fw_error *err)
{
    fw_publisher_options options = fw_cli_publishing(call->args, store);
    if (release && release->immutable) {
        fw_fail(err, FW_ERROR_FAILED, "the release %s is immutable, and takes no more files",
                options.release.tag);
        return fw_error_hint(err, "choose a new tag");
    }
    FW_AUTO(fw_publisher_close) fw_publisher *publisher = fw_publisher_open(store, &options, err);
    *outcome = !release ? "drafted" : "unchanged";
    return publisher && fw_writer_create(fw_publisher_writer(publisher), err);
}

static bool publish(const fw_call *call, fw_store *store, const fw_releases *releases,
                    const fw_strings *missing, const char **outcome, fw_error *err)
{
    fw_publisher_options options = fw_cli_publishing(call->args, store);
    const fw_release *release = fw_releases_find(releases, options.release.tag);
    if (!has_wheel(release)) {
        *outcome = "empty";
        if (fw_args_flag(call->args, "matrix") && !missing->count)
            return true;
        fw_fail(err, FW_ERROR_FAILED, "%s has no wheel to publish", options.release.tag);
        return fw_error_hint(err,
                             "upload some with --draft; only a token that may write sees a draft");
    }
    if (release->draft && !check_whole(call, releases, missing, err))
        return false;
    FW_AUTO(fw_publisher_close) fw_publisher *publisher = fw_publisher_open(store, &options, err);
    *outcome = release->draft ? "published" : "unchanged";
    return publisher &&
           (store->has_releases ? fw_publisher_release : fw_publisher_finish)(publisher, err);
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    FW_AUTO_STRINGS fw_strings missing = {0};
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!check_options(call->args, err) || !fw_cli_store(call, &store, err) ||
        !find_missing(call, store, &missing, err) || !fw_store_list(store, &releases, err))
        return false;
    FW_EACH (id, missing)
        fw_cli_warn(call, "%s the wheel of %s",
                    store->has_releases ? "no release has" : "the store lacks", *id);

    const char *tag = fw_cli_tag(call->args, store);
    const char *outcome = NULL;
    bool done = fw_args_flag(call->args, "draft")
                    ? draft(call, store, fw_releases_find(&releases, tag), &outcome, err)
                    : publish(call, store, &releases, &missing, &outcome, err);
    if (call->document)
        json_object_update_new(
            call->document,
            json_pack("{so ss so}", "tag", fw_json_text(store->has_releases ? tag : NULL), "status",
                      done ? outcome : "failed", "missing", fw_json_strings(&missing)));
    else if (done && fw_equal(outcome, "empty"))
        puts("Other releases have every wheel, so there is nothing to publish.");
    else if (done)
        printf("The %s %s is %s.\n", store->has_releases ? "release" : "store", tag,
               store->has_releases ? outcome : "up to date");
    return done;
}

static const fw_option_group release_options = {
    "Release",
    (const fw_option[]){
        {"repo", "OWNER/NAME", .help = "The repository (default: $GITHUB_REPOSITORY)"},
        {"tag", "TAG", .help = "The release"},
        FW_STORE_OPTION("Or this folder or s3://BUCKET/PREFIX, which only gets its pages"),
        {"draft", .help = "Only make it, as a draft, and check that it can take files"},
        {"no-notes", .help = "Leave the release's notes as they are"},
        {0},
    },
};

static const fw_option_group wanted_options = {
    "The wheels to wait for",
    (const fw_option[]){
        {"matrix", "FILE",
         .help = "Keep the draft while these are missing, if it may become immutable"},
        {"only", "GLOB", .help = "Take only the jobs whose id matches", .repeatable = true},
        {"skip", "GLOB", .help = "Leave out the jobs whose id matches", .repeatable = true},
        {"section", "NAME", .help = "Take only this section of the matrix", .repeatable = true},
        {"facts", "FILE", .help = "Use these facts about torch builds, images and tags"},
        {"partial", .help = "Publish it even then"},
        {0},
    },
};

const fw_command fw_release_command = {
    .name = "release",
    .summary = "Draft a release, or publish a draft that has its wheels",
    .description = "A published release may be immutable, so fill a draft and publish it last. Its "
                   "checksums, records and notes are completed first. A release with no wheel is "
                   "never published, and the command can safely be repeated.",
    .groups = {&release_options, &wanted_options},
    .examples =
        {
            {"Before the builds", "release --repo me/wheels --tag v1 --draft"},
            {"After them", "release --repo me/wheels --tag v1 --matrix matrix.json"},
        },
    .run = run,
};
