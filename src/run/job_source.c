#include "fawheel/run/job_source.h"

#include "fawheel/source/survey.h"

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
            .project = job->project->pypi_name,
            .takes_working_tree = !job->project->tags_in_clones,
            .version_file = job->project->version_file,
            .location = job->source,
            .ref = job->ref,
            .version = job->is_of_commit ? NULL : job->version,
            .needed = job->submodules,
            .unneeded = job->unneeded_submodules,
            .cancel = cancel,
            .on_progress = show_step,
            .context = &display,
        },
        err);
    if (display.row)
        fw_progress_finish(display.row, source ? FW_ROW_OK : FW_ROW_FAILED, NULL);
    FW_AUTO_SURVEY fw_survey survey = {0};
    if (source && job->project->is_ordinary &&
        !fw_source_survey(source, job->directory, &survey, err)) {
        fw_error_wrap(err, "%s %s cannot be built", job->project->title, job->version);
        fw_source_free(&source);
    }
    return source;
}
