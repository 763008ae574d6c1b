/* `fawheel build`: from a matrix to tested wheels, and into a release. */
#include "building.h"
#include "pinning.h"

static bool run(const fw_call *call, fw_error *err)
{
    return fw_building_run(call, (fw_run_options){0}, fw_building_summary, err);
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
        {"containers", "N", .help = "Run at most this many at a time on each engine"},
        FW_PIN_OPTION,
        {"emulate", .help = "Run cells for another CPU under the engine's emulation"},
        {"gpu-test", .help = "Give each job a GPU, and compare attention with a reference"},
        {"no-cache", .help = "Compile every kernel, and store none"},
        {"cache-limit", "SIZE",
         .help = "Evict what was used longest ago past this (default: 100G)"},
        {0},
    },
};

const fw_command fw_build_command = {
    .name = "build",
    .summary = "Build and test wheels in containers, and upload them",
    .description = "Each kernel is compiled once and kept in the engine's cache, so further wheels "
                   "are quick and a stopped build resumes. With --repo, wheels that any release "
                   "has are left out; with --tag too, each wheel is uploaded as it passes.",
    .groups = {&build_options, &fw_matrix_options, &fw_cell_options, &fw_engine_options,
               &fw_publishing_options},
    .examples =
        {
            {"One wheel", "build --flash-attn 2.8.3 --python 3.12 --torch 2.9.1 --cuda 12.8"},
            {"Only the kernels that one model needs",
             "build --matrix matrix.json --archs 90 --head-dims 128 --dtypes bf16"},
            {"Whatever the releases still lack",
             "build --matrix matrix.json --repo me/wheels --tag v1"},
            {"On this machine and another",
             "build --matrix matrix.json --engine default --engine ssh://me@big"},
        },
    .run = run,
};
