#include "repository.h"

#include <unistd.h>

#include "cli.h"
#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/publish/download.h"

static void show_wait(void *call, double seconds, const char *reason)
{
    fw_cli_warn(call, "%s; trying again in %s", reason, fw_duration_label(seconds).text);
}

static void show_warning(void *call, const char *text)
{
    fw_cli_warn(call, "%s", text);
}

static bool open_named(const fw_call *call, fw_store_options options, fw_store **store,
                       fw_error *err)
{
    options.cancel = call->cancel;
    options.on_wait = show_wait;
    options.on_warning = show_warning;
    options.context = (void *)call;
    if (options.address)
        *store = fw_store_open(&options, err);
    return !options.address || *store;
}

bool fw_cli_store_named(const fw_call *call, fw_store_options *options, fw_error *err)
{
    const fw_args *args = call->args;
    if (fw_args_flag(args, "store")) {
        *options = (fw_store_options){fw_args_string(args, "store"), .kind = FW_STORE_OF_WHEELS};
        if (fw_args_flag(args, "tag"))
            fw_cli_note(call, "a store has no releases, so --tag has no effect");
        return (fw_args_flag(args, "cache-release") ||
                fw_args_exclude(args, "store", "repo", err)) &&
               fw_args_exclude(args, "store", "assets", err) &&
               (fw_args_exclude(args, "store", "draft", err) ||
                fw_error_hint(err, "a store shows each wheel at once, so leave out --draft"));
    }
    *options = (fw_store_options){.address = fw_args_string(args, "repo")};
    if (!options->address && fw_args_flag(args, "tag"))
        options->address = fw_getenv("GITHUB_REPOSITORY");
    if (options->address || !fw_args_flag(args, "tag"))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--tag needs a repository");
    return fw_error_hint(err, "add --repo OWNER/NAME, or set GITHUB_REPOSITORY");
}

bool fw_cli_store(const fw_call *call, fw_store **store, fw_error *err)
{
    fw_store_options options;
    return fw_cli_store_named(call, &options, err) && open_named(call, options, store, err);
}

const char *fw_cli_tag(const fw_args *args, const fw_store *store)
{
    return store && !store->has_releases ? store->name : fw_args_string(args, "tag");
}

bool fw_cli_require_tag(const fw_args *args, fw_error *err)
{
    return fw_args_flag(args, "store") || fw_args_require(args, "tag", err);
}

bool fw_cli_has_listing(const fw_args *args)
{
    return fw_args_flag(args, "repo") || fw_args_flag(args, "store") ||
           fw_args_flag(args, "assets");
}

bool fw_cli_list(fw_store *store, fw_releases *releases, fw_error *err)
{
    if (!fw_store_list(store, releases, err))
        return false;
    if (releases->count || store->has_releases)
        return true;
    fw_fail(err, FW_ERROR_UNREACHABLE, "there is no store at %s", store->name);
    return fw_error_hint(
        err, "give the address that its wheels were uploaded to, or that of its search page");
}

bool fw_cli_listing(const fw_call *call, fw_store **store, fw_releases *releases, fw_error *err)
{
    const char *file = fw_args_string(call->args, "assets");
    fw_store_options options;
    if (!fw_cli_store_named(call, &options, err))
        return false;
    if (!options.address && !file)
        options.address = fw_getenv("GITHUB_REPOSITORY");
    if (!options.address && !file) {
        fw_fail(err, FW_ERROR_USAGE, "'%s' needs the releases to read", call->args->command->name);
        return fw_error_hint(err, "add --repo OWNER/NAME, --store WHERE or --assets FILE");
    }
    if (!open_named(call, options, store, err))
        return false;
    if (file)
        return fw_releases_read_file(file, releases, err);
    return fw_cli_list(*store, releases, err);
}

bool fw_cli_signing(const fw_call *call, fw_signing *signing, fw_error *err)
{
    *signing = (fw_signing){fw_args_string(call->args, "sign-key"),
                            fw_args_string(call->args, "allowed-signers"), .cancel = call->cancel};
    return fw_signing_open(signing, err);
}

bool fw_cli_check_signer(const fw_call *call, fw_store *store, const fw_entry *entry,
                         const fw_signing *signing, fw_digest *digest, fw_error *err)
{
    *digest = (fw_digest){0};
    if (!fw_signing_checks(signing))
        return true;
    const fw_download download = {store, entry->release, entry->asset, .cancel = call->cancel};
    FW_AUTO_PROVENANCE fw_provenance provenance = {0};
    FW_AUTO_FREE char *signer =
        fw_download_provenance(&download, &provenance, err)
            ? fw_provenance_signer(&provenance, entry->name, signing, digest, err)
            : NULL;
    if (!signer || (*entry->asset->sha256.hex && !fw_equal(entry->asset->sha256.hex, digest->hex) &&
                    !fw_fail(err, FW_ERROR_FAILED, "its bytes are not those that were signed")))
        return fw_error_wrap(err, "%s", entry->name);
    fw_cli_note(call, "it is signed by %s", signer);
    json_object_set_new(call->document, "signer", fw_json_text(signer));
    return true;
}

char *fw_cli_download(const fw_call *call, fw_store *store, const fw_entry *entry, fw_digest digest,
                      const char *folder, fw_error *err)
{
    const char *name = fw_base_name(entry->name);
    fw_progress *progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    const fw_download download = {
        store, entry->release, entry->asset, fw_progress_add(progress, name), call->cancel, digest};
    bool is_checked = false;
    bool done = fw_download_to(&download, folder, name, &is_checked, err);
    fw_progress_free(&progress);
    if (done && !is_checked)
        fw_cli_warn(call, "the release lists no hash for %s, so none was checked", name);
    return done ? fw_format("%s/%s", folder, name) : NULL;
}

fw_publisher_options fw_cli_publishing(const fw_args *args, const fw_store *store)
{
    return (fw_publisher_options){
        .release = {.tag = fw_cli_tag(args, store),
                    .clobber = fw_args_flag(args, "clobber"),
                    .draft = fw_args_flag(args, "draft"),
                    .dry_run = fw_args_flag(args, "dry-run")},
        .write_notes = !fw_args_flag(args, "no-notes"),
        .sidecars = fw_args_flag(args, "sidecars"),
    };
}

static void show_wait_in_display(void *progress, double seconds, const char *reason)
{
    fw_progress_warn(*(fw_progress **)progress, "%s; trying again in %s", reason,
                     fw_duration_label(seconds).text);
}

static void show_warning_in_display(void *progress, const char *text)
{
    fw_progress_warn(*(fw_progress **)progress, "%s", text);
}

bool fw_cli_open_store(fw_store_options options, const fw_cancel *cancel, fw_progress **progress,
                       fw_store **store, fw_error *err)
{
    options.cancel = cancel;
    options.on_wait = show_wait_in_display;
    options.on_warning = show_warning_in_display;
    options.context = progress;
    *store = fw_store_open(&options, err);
    return *store != NULL;
}
