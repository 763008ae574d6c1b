/* `fawheel bundle`: one job as a folder that builds without an engine. */
#include <stdio.h>
#include <unistd.h>

#include "cli.h"
#include "fawheel/protocol/bundle.h"
#include "fawheel/run/job_source.h"
#include "planning.h"

static bool require_one_job(const fw_plan *plan, fw_error *err)
{
    if (plan->jobs.count == 1)
        return true;
    if (plan->jobs.count == 0 && plan->refused.count)
        return fw_fail(err, FW_ERROR_FAILED, "%s is refused: %s", plan->refused.items[0].id,
                       plan->refused.items[0].reason);
    fw_fail(err, FW_ERROR_USAGE, "a bundle holds one job, and %zu are selected", plan->jobs.count);
    if (plan->jobs.count)
        fw_error_hint(err, "pick one, as in --only %s", plan->jobs.items[0].id);
    return false;
}

static bool run(const fw_call *call, fw_error *err)
{
    FW_AUTO_PLANNING fw_planning planning = {.reads_sources = true};
    if (!fw_args_require(call->args, "out", err) || !fw_planning_read(&planning, call, err))
        return false;
    FW_AUTO_PLAN fw_plan *plan = fw_planning_plan(&planning, NULL, call, err);
    if (!plan || !require_one_job(plan, err))
        return false;

    const fw_job *job = &plan->jobs.items[0];
    const char *out = fw_args_string(call->args, "out");
    fw_progress *progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    FW_AUTO(fw_source_free) fw_source *source = fw_job_source(job, progress, call->cancel, err);
    fw_progress_free(&progress);
    if (!source || !fw_bundle_write(job, source, out, err))
        return false;

    bool windows = fw_starts_with(job->platform, "windows");
    FW_AUTO_FREE char *command = fw_format("%s/%s", out, windows ? "run.ps1" : "run.sh");
    if (call->document)
        json_object_update_new(call->document,
                               json_pack("{sssssoso}", "id", job->id, "wheel", job->wheel, "folder",
                                         fw_json_text(out), "command", fw_json_text(command)));
    else
        printf("Wrote %s. On the machine that builds it, run:\n  %s\n", job->id, command);
    return true;
}

static const fw_option_group bundle_options = {
    "Bundle",
    (const fw_option[]){
        {"out", "DIR", .help = "The folder to write: new, empty, or an earlier bundle"},
        {0},
    },
};

const fw_command fw_bundle_command = {
    .name = "bundle",
    .summary = "Write one job as a folder that builds without Docker",
    .description = "The folder holds the source and the driver. Its run.sh uses the machine's own "
                   "Python, torch and compiler where they are the cell's, and then needs no "
                   "network with --no-repair; it installs the rest. On Windows, run.ps1 does "
                   "the same.",
    .groups = {&bundle_options, &fw_matrix_options, &fw_cell_options},
    .examples =
        {
            {"A job of a matrix", "bundle --matrix matrix.json --out job "
                                  "--only fa2.8.3-cp312-torch2.9.1-cu12.8-linux_x86_64"},
            {"One cell",
             "bundle --flash-attn 2.8.3 --python 3.12 --torch 2.11.0 --cuda 13.0 --out job"},
        },
    .run = run,
};
