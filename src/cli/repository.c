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

static bool open_named(const fw_call *call, const char *name, fw_store **store, fw_error *err)
{
    if (name)
        *store =
            fw_store_open(&(fw_store_options){name, call->cancel, show_wait, (void *)call}, err);
    return !name || *store;
}

bool fw_cli_repository(const fw_call *call, fw_store **store, fw_error *err)
{
    const char *name = NULL;
    return fw_args_repository(call->args, &name, err) && open_named(call, name, store, err);
}

bool fw_cli_listing(const fw_call *call, fw_store **store, fw_releases *releases, fw_error *err)
{
    const char *file = fw_args_string(call->args, "assets");
    const char *name = fw_args_string(call->args, "repo");
    if (!name && !file)
        name = fw_getenv("GITHUB_REPOSITORY");
    if (!name && !file) {
        fw_fail(err, FW_ERROR_USAGE, "'%s' needs the releases to read", call->args->command->name);
        return fw_error_hint(err, "add --repo OWNER/NAME, or --assets FILE");
    }
    return open_named(call, name, store, err) && (file ? fw_releases_read_file(file, releases, err)
                                                       : fw_store_list(*store, releases, err));
}

char *fw_cli_download(const fw_call *call, fw_store *store, const fw_entry *entry,
                      const char *folder, fw_error *err)
{
    const char *name = fw_base_name(entry->name);
    fw_progress *progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    const fw_download download = {store, entry->release, entry->asset,
                                  fw_progress_add(progress, name), call->cancel};
    bool is_checked = false;
    bool done = fw_download_to(&download, folder, name, &is_checked, err);
    fw_progress_free(&progress);
    if (done && !is_checked)
        fw_cli_warn(call, "the release lists no hash for %s, so none was checked", name);
    return done ? fw_format("%s/%s", folder, name) : NULL;
}

fw_publisher_options fw_cli_publishing(const fw_args *args)
{
    return (fw_publisher_options){
        .release = {.tag = fw_args_string(args, "tag"),
                    .clobber = fw_args_flag(args, "clobber"),
                    .draft = fw_args_flag(args, "draft"),
                    .dry_run = fw_args_flag(args, "dry-run")},
        .write_notes = !fw_args_flag(args, "no-notes"),
    };
}

static void show_wait_in_display(void *progress, double seconds, const char *reason)
{
    fw_progress_warn(*(fw_progress **)progress, "%s; trying again in %s", reason,
                     fw_duration_label(seconds).text);
}

bool fw_cli_open_store(const char *name, const fw_cancel *cancel, fw_progress **progress,
                       fw_store **store, fw_error *err)
{
    *store = fw_store_open(&(fw_store_options){name, cancel, show_wait_in_display, progress}, err);
    return *store != NULL;
}
