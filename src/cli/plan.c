/* `fawheel plan`: what a build would do, without doing it. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "actions.h"
#include "cli.h"
#include "fawheel/plan/render.h"
#include "fawheel/publish/published.h"
#include "pinning.h"
#include "planning.h"
#include "repository.h"

#define FILE_WIDTH 100

static bool check_format(const fw_call *call, int64_t *shards, fw_error *err)
{
    const char *format = fw_args_string(call->args, "format");
    if (call->document && format && !fw_equal(format, "json")) {
        fw_fail(err, FW_ERROR_USAGE, "--json and --format %s ask for different output", format);
        return fw_error_hint(err, "keep one of them");
    }
    if (fw_args_flag(call->args, "shards") && !fw_equal(format, "github")) {
        fw_fail(err, FW_ERROR_USAGE, "--shards shapes a workflow's matrix");
        return fw_error_hint(err, "add --format github");
    }
    return fw_args_integer(call->args, "shards", 1, FW_MOST_WORKFLOW_ENTRIES, shards, err);
}

/* Moves the jobs whose wheels a release has into the plan's `published`. */
static bool leave_out_published(fw_plan *plan, fw_store *store, const fw_call *call, fw_error *err)
{
    if (!store || fw_args_flag(call->args, "force"))
        return true;
    size_t shown = plan->warnings.count;
    FW_AUTO_JSON json_t *found =
        fw_published_find(store, plan, fw_cli_tag(call->args, store), &plan->warnings, err);
    if (!found)
        return false;
    for (; shown < plan->warnings.count; shown++)
        fw_cli_warn(call, "%s", plan->warnings.items[shown]);
    fw_plan_drop_published(plan, found);
    return true;
}

static bool show_workflow(const fw_plan *plan, fw_workflow_options options, const fw_call *call,
                          fw_error *err)
{
    FW_AUTO_TEXT fw_text text = {0};
    if (!fw_plan_render_workflow(plan, options, &text, err))
        return false;
    fputs(text.data, stdout);
    if (options.shards)
        return true;
    /* A workflow's matrix has no place for refusals, and they must not vanish. */
    FW_EACH (refusal, plan->refused)
        fw_cli_warn(call, "%s is refused: %s", refusal->id, refusal->reason);
    fw_actions_refusals(plan);
    return true;
}

/* On a terminal, a table that would scroll out of sight is left for whoever asks for it. */
static void show_text(const fw_plan *plan, const json_t *pins, const fw_call *call)
{
    const char *format = fw_args_string(call->args, "format");
    fw_terminal terminal = fw_terminal_probe(STDOUT_FILENO, call->color);
    size_t width = terminal.interactive ? fw_prose_width(&terminal) : FILE_WIDTH;
    FW_AUTO_TEXT fw_text text = {0};
    fw_plan_render_table(plan, pins, width, &text);
    int lines = 0;
    for (const char *at = text.data; (at = strchr(at, '\n')); at++)
        lines++;
    if (format ? fw_equal(format, "summary") : terminal.interactive && lines >= terminal.rows) {
        fw_text_clear(&text);
        fw_plan_render_summary(plan, width, &text);
        fw_text_printf(&text, "--format table lists each job and refusal, in %d lines.\n", lines);
    }
    fw_cli_print(call, &text);
}

static bool show(const fw_plan *plan, fw_workflow_options options, const fw_call *call,
                 fw_error *err)
{
    const char *format = fw_args_string(call->args, "format");
    if (fw_equal(format, "github"))
        return show_workflow(plan, options, call, err);
    if (call->document) {
        json_object_update_new(call->document, fw_plan_document(plan, options.pins));
    } else if (fw_equal(format, "json")) {
        FW_AUTO_JSON json_t *document = fw_plan_document(plan, options.pins);
        fw_json_print(document, stdout);
    } else {
        show_text(plan, options.pins, call);
    }
    return true;
}

static bool run(const fw_call *call, fw_error *err)
{
    int64_t shards = 0;
    FW_AUTO_PLANNING fw_planning planning = {0};
    FW_AUTO(fw_store_close) fw_store *store = NULL;
    if (!check_format(call, &shards, err) || !fw_planning_read(&planning, call, err) ||
        !fw_cli_store(call, &store, err))
        return false;
    planning.reads_sources = store != NULL;
    FW_AUTO_PLAN fw_plan *plan = fw_planning_plan(&planning, NULL, call, err);
    FW_AUTO_JSON json_t *pins = plan ? fw_pinning_read(call, plan, err) : NULL;
    if (!pins || !leave_out_published(plan, store, call, err) ||
        (fw_args_flag(call->args, "pin-images") && !fw_pinning_resolve(call, plan, pins, err)) ||
        !show(plan, (fw_workflow_options){(int)shards, pins}, call, err))
        return false;
    if (plan->refused.count == 0 || !fw_args_flag(call->args, "strict"))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%zu of %zu cells refused", plan->refused.count, plan->cells);
    return fw_error_hint(err, "mend them, or leave them out with 'exclude' or --skip");
}

static const fw_option_group plan_options = {
    "Plan",
    (const fw_option[]){
        {"format", "summary|table|json|github",
         .help = "github is a matrix for an Actions workflow (default: table, or summary where a "
                 "terminal is too short for it)"},
        {"shards", "N", .help = "With github: N entries for each group, for `build --shard`"},
        {"pin-images", .help = "Ask the registries for each image's digest, for `build --pin`"},
        FW_PIN_OPTION,
        {"strict", .help = "Exit with 1 if any cell is refused"},
        {"repo", "OWNER/NAME", .help = "Leave out the wheels that any of its releases has"},
        {"tag", "TAG", .help = "Count this release too, even if it is a draft"},
        FW_STORE_OPTION("Or those that this folder or s3://BUCKET/PREFIX has"),
        {"force", .help = "Plan also the wheels that a release has"},
        {0},
    },
};

const fw_command fw_plan_command = {
    .name = "plan",
    .summary = "Show the jobs of a matrix, and the cells that are refused",
    .description = "Needs no engine: --cpus and --memory stand in for one, and default to this "
                   "machine's. Cell options override the keys of the matrix file, or make a "
                   "matrix without one.",
    .groups = {&plan_options, &fw_matrix_options, &fw_cell_options},
    .examples =
        {
            {"See what a matrix would build", "plan --matrix matrix.json"},
            {"One Python, on a larger machine",
             "plan --matrix matrix.json --only '*-cp312-*' --cpus 64 --memory 256G"},
            {"What the releases still lack", "plan --matrix matrix.json --repo me/wheels"},
            {"One cell, with no file",
             "plan --flash-attn 2.8.3 --python 3.12 --torch 2.9.1 --cuda 12.8"},
        },
    .run = run,
};
