/* `fawheel build`: from a matrix to tested wheels, and into a release. */
#include "build.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "actions.h"
#include "cli.h"
#include "engines.h"
#include "fawheel/base/units.h"
#include "paces.h"
#include "pinning.h"
#include "planning.h"
#include "repository.h"
#include "summary.h"

bool fw_build_summary(const fw_plan *plan, const fw_outcomes *outcomes,
                      const fw_run_options *options, const fw_call *call, fw_error *err)
{
    fw_actions_report(plan, outcomes, call);
    if (call->document) {
        fw_summary_describe(plan, outcomes, call->document);
    } else {
        fw_terminal terminal = fw_terminal_probe(STDOUT_FILENO, call->color);
        FW_AUTO_TEXT fw_text text = {0};
        fw_summary_render(plan, outcomes, options->out, &terminal, &text);
        fw_cli_print(call, &text);
    }
    return fw_cancel_check(call->cancel, err) &&
           fw_summary_verdict(plan, outcomes, options->publishing.release.dry_run, err);
}

static bool read_shard(const fw_args *args, fw_shard *shard, fw_error *err)
{
    const char *text = fw_args_string(args, "shard");
    if (!text)
        return true;
    const char *slash = strchrnul(text, '/');
    FW_AUTO_FREE char *first = fw_copy_n(text, (size_t)(slash - text));
    int64_t number = 0;
    int64_t total = 0;
    if (*slash && fw_parse_integer(slash + 1, 1, FW_MOST_SHARDS, &total) &&
        fw_parse_integer(first, 1, total, &number)) {
        *shard = (fw_shard){(int)number, (int)total};
        return true;
    }
    fw_fail(err, FW_ERROR_USAGE, "--shard '%s' is not a share", text);
    return fw_error_hint(err, "write it like 2/8: the second of 8, which can be up to %d",
                         FW_MOST_SHARDS);
}

static bool check_cache_options(const fw_run_options *options, fw_error *err)
{
    if (options->driver.no_cache && (options->driver.shard.total || options->cache_release)) {
        fw_fail(err, FW_ERROR_USAGE, "--%s fills the cache, which --no-cache forbids",
                options->driver.shard.total ? "shard" : "cache-release");
        return fw_error_hint(err, "keep one of them");
    }
    if (!options->cache_release ||
        !fw_equal(options->cache_release, options->publishing.release.tag))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "--cache-release and --tag name the same release");
    return fw_error_hint(err, "give the packs a tag of their own, such as kernel-cache");
}

static bool open_stores(const fw_call *call, fw_run_options *options, fw_error *err)
{
    const fw_args *args = call->args;
    fw_store_options named;
    if (!fw_cli_store_named(call, &named, err) ||
        (named.address &&
         !fw_cli_open_store(named, options->cancel, &options->progress, &options->store, err)))
        return false;
    named = (fw_store_options){fw_args_string(args, "cache-store"), .kind = FW_STORE_OF_PACKS};
    if (named.address) {
        bool opened = fw_args_exclude(args, "cache-store", "cache-release", err) &&
                      fw_args_exclude(args, "cache-store", "no-cache", err) &&
                      fw_cli_open_store(named, options->cancel, &options->progress,
                                        &options->cache_store, err);
        options->cache_release = opened ? options->cache_store->name : NULL;
        return opened;
    }
    if (!options->cache_release)
        return true;
    const char *repository = fw_args_string(args, "repo");
    named = (fw_store_options){.address = repository ? repository : fw_getenv("GITHUB_REPOSITORY")};
    if (named.address)
        return fw_cli_open_store(named, options->cancel, &options->progress, &options->cache_store,
                                 err);
    fw_fail(err, FW_ERROR_USAGE, "--cache-release needs a repository");
    return fw_error_hint(err, "add --repo OWNER/NAME, or set GITHUB_REPOSITORY");
}

static bool read_options(const fw_call *call, fw_run_options *options, fw_error *err)
{
    const fw_args *args = call->args;
    options->cancel = call->cancel;
    options->out = fw_args_flag(args, "out") ? fw_args_string(args, "out") : "dist";
    options->driver.no_cache = fw_args_flag(args, "no-cache");
    options->driver.no_sampling = fw_args_flag(args, "no-sampling");
    options->force |= fw_args_flag(args, "force");
    options->fail_fast = fw_args_flag(args, "fail-fast");
    options->emulate = fw_args_flag(args, "emulate");
    options->driver.gpu_test = fw_args_flag(args, "gpu-test");
    options->driver.keep_failed = fw_args_flag(args, "keep-failed");
    options->cache = fw_args_string(args, "cache");
    options->cache_release = fw_args_string(args, "cache-release");
    options->driver.cache_limit = FW_DEFAULT_CACHE_LIMIT;
    options->publishing = fw_cli_publishing(args, NULL);
    int64_t budget = -1;
    if (!fw_args_duration(args, "time-budget", &budget, err))
        return false;
    options->deadline = budget < 0 ? 0 : fw_now() + (double)budget;
    return fw_args_size(args, "cache-limit", &options->driver.cache_limit, err) &&
           fw_args_integer(args, "containers", 1, INT16_MAX, &options->containers, err) &&
           read_shard(args, &options->driver.shard, err) && check_cache_options(options, err) &&
           open_stores(call, options, err);
}

static void release_services(fw_run_options *options)
{
    fw_store_close(&options->store);
    fw_store_close(&options->cache_store);
    fw_executors_close(&options->executors);
    json_decref(options->pins);
}

bool fw_build_plan(const fw_plan *plan, fw_run_options *options, fw_build_report *report,
                   const fw_call *call, fw_error *err)
{
    FW_AUTO_OUTCOMES fw_outcomes outcomes = {0};
    options->progress = fw_progress_new(STDERR_FILENO, call->progress, call->color);
    options->driver.packs_checked = fw_signing_checks(options->signing);
    bool ran = fw_run(plan, options, &outcomes, err);
    fw_progress_free(&options->progress);
    fw_paces_learn(&outcomes);
    return ran && report(plan, &outcomes, options, call, err);
}

bool fw_build_run(const fw_call *call, fw_run_options options, fw_build_report *report,
                  fw_error *err)
{
    FW_AUTO(release_services) fw_run_options run = options;
    FW_AUTO_PLANNING fw_planning planning = {0};
    FW_AUTO_SIGNING fw_signing signing = {0};
    if (!fw_planning_read(&planning, call, err) || !read_options(call, &run, err) ||
        !fw_cli_signing(call, &signing, err) ||
        !fw_engines_connect(call, NULL, planning.cap, &run.executors, err))
        return false;
    run.signing = &signing;
    run.publishing.release.tag = fw_cli_tag(call->args, run.store);
    run.publishing.facts = planning.facts;
    planning.cap = run.executors.items[0]->cap;
    FW_AUTO_PLAN fw_plan *plan =
        fw_planning_plan(&planning, &run.executors.items[0]->size, call, err);
    run.pins = plan ? fw_pinning_read(call, plan, err) : NULL;
    if (!run.pins)
        return false;
    run.slots_forced = planning.options.forced.max_jobs > 0;
    return fw_build_plan(plan, &run, report, call, err);
}

static bool run_build(const fw_call *call, fw_error *err)
{
    return fw_build_run(call, (fw_run_options){0}, fw_build_summary, err);
}

static const fw_option_group build_options = {
    "Build",
    (const fw_option[]){
        {"out", "DIR", .help = "Where wheels, records and logs go (default: dist)"},
        {"force", .help = "Build also the wheels that exist in --out or in a release"},
        {"fail-fast", .help = "Stop all jobs when one fails"},
        {"keep-failed", .help = "Keep a failed job's container, and show how to enter it"},
        {"time-budget", "TIME", .help = "Stop in good order after this long, e.g. 5h30m"},
        {"shard", "I/N", .help = "Only compile this share of the kernels into the cache"},
        {"cache-release", "TAG", .help = "Read and write kernels as assets of this release"},
        {"cache-store", "WHERE", .help = "Or in this folder or s3://BUCKET/PREFIX"},
        FW_SIGNERS_OPTION("Take only the packs that these keys signed"),
        {"containers", "N", .help = "Run at most this many at a time on each engine"},
        FW_PIN_OPTION,
        {"emulate", .help = "Run cells for another CPU under the engine's emulation"},
        {"gpu-test", .help = "Give each job a GPU, and compare attention with a reference"},
        {"no-cache", .help = "Compile every kernel, and store none"},
        {"no-sampling", .help = "Reuse nothing on the evidence of a compared sample"},
        {"cache-limit", "SIZE",
         .help = "Evict what was used longest ago past this (default: 100G)"},
        {0},
    },
};

const fw_command fw_build_command = {
    .name = "build",
    .summary = "Build and test wheels, and upload them",
    .description =
        "Each kernel is compiled once and kept in the engine's cache, so further wheels "
        "are quick and a stopped build resumes. With --repo, wheels that any release "
        "has are left out; with --tag too, each wheel is uploaded as it passes. --store does both.",
    .groups = {&build_options, &fw_matrix_options, &fw_cell_options, &fw_engine_options,
               &fw_publishing_options},
    .examples =
        {
            {"One wheel", "build --flash-attn 2.8.3 --python 3.12 --torch 2.9.1 --cuda 12.8"},
            {"Only the kernels that one model needs",
             "build --matrix matrix.json --archs 90 --head-dims 128 --dtypes bf16"},
            {"With no Docker", "build --matrix matrix.json --engine local"},
            {"Whatever the releases still lack",
             "build --matrix matrix.json --repo me/wheels --tag v1"},
            {"On this machine and another",
             "build --matrix matrix.json --engine default --engine ssh://me@big"},
        },
    .run = run_build,
};
