#include "fawheel/protocol/bundle.h"

#include <unistd.h>

#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "fawheel/protocol/bundle_tar.h"

typedef struct {
    fw_progress *progress;
    fw_progress_row *row; /* Added at the first sign of work. */
    const char *title;
} source_display;

static void show_step(void *context, const char *step, int64_t done, int64_t total)
{
    source_display *display = context;
    if (!display->row)
        display->row = fw_progress_add(display->progress, display->title);
    FW_AUTO_FREE char *share = total ? fw_format("%d%%", (int)(100 * done / total)) : NULL;
    fw_progress_stage(display->row, step, share);
}

fw_source *fw_bundle_source(const fw_job *job, fw_progress *progress, const fw_cancel *cancel,
                            fw_error *err)
{
    FW_AUTO_FREE char *title = fw_format("source %s", job->ref);
    source_display display = {progress, NULL, title};
    fw_source *source = fw_source_get(
        &(fw_source_request){
            .project = job->project->name,
            .version_file = job->project->version_file,
            .location = job->source,
            .ref = job->ref,
            .version = fw_starts_with(job->ref, "v") ? job->version : NULL,
            .needed = job->submodules,
            .unneeded = job->unneeded_submodules,
            .cancel = cancel,
            .on_progress = show_step,
            .context = &display,
        },
        err);
    if (display.row)
        fw_progress_finish(display.row, source ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    return source;
}

/* Removes what an earlier bundle put there, and keeps what its runs made. */
static bool make_room(const char *folder, fw_error *err)
{
    static const char *const parts[] = {"driver", "wheels", "source.tar", "run.sh", "run.ps1"};
    FW_AUTO_STRINGS fw_strings names = {0};
    if (!fw_folder_make(folder, err) || !fw_folder_list(folder, &names, err))
        return false;
    if (names.count &&
        !(fw_strings_contain(&names, "job.json") && fw_strings_contain(&names, "driver"))) {
        fw_fail(err, FW_ERROR_USAGE, "%s holds other files than a bundle", folder);
        return fw_error_hint(err, "give --out a new or empty folder");
    }
    for (size_t i = 0; i < FW_COUNT(parts); i++) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, parts[i]);
        fw_tree_remove(path);
    }
    return true;
}

bool fw_bundle_write(const fw_job *job, const fw_source *source, const char *folder, fw_error *err)
{
    FW_AUTO(fw_close_fd)
    int fd = fw_bundle_write_tar(&(fw_bundle){.job = job, .source = source}, err);
    if (fd < 0 || !make_room(folder, err))
        return false;
    if (lseek(fd, 0, SEEK_SET) != 0)
        return fw_fail_errno(err, "cannot read the bundle back");
    return fw_tar_unpack(fw_read_fd, &fd, 1, folder, err);
}
