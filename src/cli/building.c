#include "building.h"

#include <stdio.h>
#include <unistd.h>

#include "fawheel/base/units.h"
#include "fawheel/cli/planning.h"
#include "fawheel/pages/notes.h"
#include "fawheel/run/summary.h"

bool fw_building_connect(const fw_call *call, fw_site *site, fw_error *err)
{
    site->cache = fw_args_string(call->args, "cache");
    site->network = fw_args_string(call->args, "network");
    if (!fw_site_check_cache_name(site->cache, err))
        return false;
    site->engine = fw_engine_connect(fw_args_string(call->args, "engine"), call->cancel, err);
    return site->engine != NULL;
}

bool fw_building_summary(const fw_plan *plan, const fw_outcomes *outcomes,
                         const fw_run_options *options, const fw_call *call, fw_error *err)
{
    if (call->document) {
        fw_summary_describe(plan, outcomes, call->document);
    } else {
        fw_terminal terminal = fw_terminal_probe(STDOUT_FILENO, call->color);
        FW_AUTO_TEXT fw_text text = {0};
        fw_summary_render(plan, outcomes, options->out, &terminal, &text);
        fputs(fw_text_string(&text), stdout);
    }
    return fw_cancel_check(call->cancel, err) &&
           fw_summary_verdict(plan, outcomes, options->publishing.dry_run, err);
}

static void show_wait(void *context, double seconds, const char *reason)
{
    const fw_run_options *options = context;
    fw_progress_warn(options->progress, "%s; trying again in %s", reason,
                     fw_duration_label(seconds).text);
}

static bool read_options(const fw_call *call, fw_run_options *options, fw_error *err)
{
    const fw_args *args = call->args;
    options->cancel = call->cancel;
    options->out = fw_args_flag(args, "out") ? fw_args_string(args, "out") : "dist";
    options->no_cache = fw_args_flag(args, "no-cache");
    options->force |= fw_args_flag(args, "force");
    options->fail_fast = fw_args_flag(args, "fail-fast");
    options->emulate = fw_args_flag(args, "emulate");
    options->gpu_test = fw_args_flag(args, "gpu-test");
    options->cache_limit = FW_DEFAULT_CACHE_LIMIT;
    options->publishing = (fw_publisher_options){
        .tag = fw_args_string(args, "tag"),
        .clobber = fw_args_flag(args, "clobber"),
        .draft = fw_args_flag(args, "draft"),
        .dry_run = fw_args_flag(args, "dry-run"),
        .write_notes = fw_args_flag(args, "no-notes") ? NULL : fw_notes_update,
    };
    const char *repository = NULL;
    if (!fw_args_size(args, "cache-limit", &options->cache_limit, err) ||
        !fw_args_repository(args, &repository, err))
        return false;
    if (repository)
        options->github =
            fw_github_new(&(fw_github_options){repository, call->cancel, show_wait, options}, err);
    return !repository || options->github;
}

static void release_services(fw_run_options *options)
{
    fw_github_free(&options->github);
    fw_engine_free(&options->site.engine);
}

bool fw_building_run(const fw_call *call, fw_run_options options, fw_building_report *report,
                     fw_error *err)
{
    FW_AUTO(release_services) fw_run_options run = options;
    FW_AUTO_PLANNING fw_planning planning = {0};
    if (!fw_planning_read(&planning, call->args, err) || !read_options(call, &run, err) ||
        !fw_building_connect(call, &run.site, err))
        return false;
    const fw_engine_info *engine = fw_engine_describe(run.site.engine);
    FW_AUTO_PLAN fw_plan *plan =
        fw_planning_plan(&planning, &(fw_resources){engine->cpus, engine->memory}, call, err);
    if (!plan)
        return false;
    run.memory_cap = planning.cap.memory;
    run.slots_forced = planning.options.forced.max_jobs > 0;

    FW_AUTO_OUTCOMES fw_outcomes outcomes = {0};
    run.progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    bool ran = fw_run(plan, &run, &outcomes, err);
    fw_progress_free(FW_STEAL(run.progress));
    return ran && report(plan, &outcomes, &run, call, err);
}
