#include "fawheel/run/job_source.h"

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

fw_source *fw_job_source(const fw_job *job, fw_progress *progress, const fw_cancel *cancel,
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
