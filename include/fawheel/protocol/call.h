/* The seam to the driver: running it once on an executor. docs/protocol.md describes its bundle,
 * arguments, events and result; both sides are tested on the files in tests/contract/protocol. */
#pragma once

#include <stdio.h>

#include "fawheel/executor/executor.h"
#include "fawheel/protocol/bundle.h"

#define FW_DEFAULT_CACHE_LIMIT (INT64_C(100) << 30)
#define FW_MOST_SHARDS 4096

/* All zeroes is none. */
typedef struct {
    int number; /* From 1. */
    int total;
} fw_shard;

/* The driver's arguments. A zeroed member asks for nothing, but for `cache_limit`. */
typedef struct {
    int64_t cache_limit;
    bool no_cache;
    bool no_sampling;
    bool packs_checked; /* The packs that go along are, and so must all that the cache has taken. */
    bool no_twin;
    bool gpu_test;
    bool keep_failed; /* Where the executor can. */
    int audit;        /* Recompiles this many cached kernels, and makes no wheel. */
    fw_shard shard;   /* Compiles only this share of the kernels, and makes no wheel. */
    fw_strings also;  /* For a shard: "HEAD_DIMS/DTYPES" of the group's other jobs. */
    fw_resources budget;
    bool ship;              /* Writes the kernels that it compiled as packs. */
    const char *cache_task; /* In place of a job: "size", "prune", "check", "export", "import" or
                               "gather". */
} fw_driver_options;

/* All of it is borrowed. */
typedef struct {
    fw_bundle bundle; /* With `known`, the other kernels of a driver that is killed are saved. */
    fw_driver_options options;
    fw_runtime runtime;
    const char *out;          /* An existing folder that receives what the driver wrote. */
    const fw_cancel *salvage; /* See fw_execution. */

    const char *title;
    FILE *log; /* May be NULL. */
    fw_progress *progress;
    fw_progress_row *row;
} fw_driver_call;

/* All zeroes is empty. */
typedef struct {
    json_t *document;   /* Its result.json: for a job, a record. NULL after a failure. */
    bool evicted;       /* It has removed something from the cache. */
    fw_strings excerpt; /* The lines of the log that show a failure. */
    fw_execution_result execution;
} fw_driver_result;

void fw_driver_result_clear(fw_driver_result *result);

/* Fills the zeroed `result`, after a failure too. */
FW_MUST_USE bool fw_driver_run(const fw_executor *executor, const fw_driver_call *call,
                               fw_driver_result *result, const fw_cancel *cancel, fw_error *err);

/* For a `cache_task`, which gets no network, no log and a row of its own. Returns the document. */
FW_MUST_USE json_t *fw_driver_run_on_cache(const fw_executor *executor, fw_driver_call call,
                                           const fw_cancel *cancel, fw_error *err);
