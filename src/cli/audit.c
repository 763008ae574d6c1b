/* `fawheel cache audit`: checking that the cache holds what a compiler makes. */
#include <stdio.h>

#include "cache.h"
#include "cli.h"
#include "fawheel/base/units.h"
#include "fawheel/protocol/record.h"

#define DEFAULT_SAMPLE 2

static bool names_cells(const fw_args *args)
{
    return fw_args_flag(args, "matrix") || fw_args_flag(args, "flash-attn") ||
           fw_args_flag(args, FW_PROJECT_VERSION);
}

static bool audit_hashes(const fw_call *call, fw_error *err)
{
    FW_AUTO_JSON json_t *result = fw_cache_maintain(call, (fw_maintenance){.task = "check"}, err);
    if (!result)
        return false;
    int damaged = (int)fw_json_integer(result, "damaged");
    int checked = (int)fw_json_integer(result, "checked");
    if (call->document)
        fw_cache_copy_counts(call->document, result, "checked damaged");
    else
        printf("%d kernel%s checked by hash, %d damaged\n", checked, fw_plural(checked), damaged);
    fw_cli_note(call, "to recompile a sample too, name the cells with --matrix");
    return !damaged || fw_fail(err, FW_ERROR_FAILED, "damaged kernels were found, and removed");
}

static size_t report_job(const fw_outcome *outcome, const fw_call *call)
{
    fw_record_report report = fw_record_read_report(outcome->record);
    const json_t *wrong = report.audit_wrong;
    if (report.audited && !call->document)
        printf("%s: %zu of %d cached kernels recompiled, %zu wrong\n", outcome->job->id,
               report.audit_checked, report.audit_cached, json_array_size(wrong));
    if (report.audited && !report.audit_cached)
        fw_cli_warn(call, "%s: the cache has no kernel that this job uses, so nothing was checked",
                    outcome->job->id);
    FW_EACH_ITEM (name, wrong)
        fw_cli_warn(call, "the cache had other bytes for %s", json_string_value(name));
    return json_array_size(wrong);
}

static bool report(const fw_plan *plan, const fw_outcomes *outcomes, const fw_run_options *options,
                   const fw_call *call, fw_error *err)
{
    size_t wrong = 0;
    bool all_ran = plan->refused.count == 0;
    FW_EACH (outcome, *outcomes) {
        wrong += report_job(outcome, call);
        all_ran &= outcome->state == FW_JOB_BUILT;
    }
    if ((call->document || !all_ran) && !fw_build_summary(plan, outcomes, options, call, err))
        return false;
    if (!wrong)
        return true;
    fw_fail(err, FW_ERROR_FAILED, "%zu cached kernel%s differed from a fresh compile", wrong,
            fw_plural(wrong));
    return fw_error_hint(err, "others may too: run `fawheel cache clean`, and build again with "
                              "--force whatever came from this cache");
}

static bool run(const fw_call *call, fw_error *err)
{
    int64_t sample = DEFAULT_SAMPLE;
    if (!fw_args_integer(call->args, "sample", 1, INT32_MAX, &sample, err))
        return false;
    if (!names_cells(call->args))
        return audit_hashes(call, err);
    return fw_build_run(call, (fw_run_options){.driver = {.audit = (int)sample}, .force = true},
                        report, err);
}

static const fw_option_group audit_options = {
    "Audit",
    (const fw_option[]){
        {"sample", "N", .help = "How many kernels to recompile for each job (default: 2)"},
        {"out", "DIR", .help = "Where the logs go (default: dist)"},
        {"emulate", .help = "Run cells for another CPU under the engine's emulation"},
        {0},
    },
};

const fw_command fw_cache_audit_command = {
    .name = "cache audit",
    .summary = "Recompile a sample of cached kernels, and compare",
    .description = "Recompiling needs a job's source and compilers, so it takes cells as `build` "
                   "does. Without any, every kernel is checked against its hash.",
    .groups = {&audit_options, &fw_matrix_options, &fw_cell_options, &fw_engine_options},
    .examples =
        {
            {"Find damaged entries", "cache audit"},
            {"Recompile five kernels for each torch",
             "cache audit --matrix matrix.json --only '*-cp312-*' --sample 5"},
        },
    .run = run,
};
