/* Carrying out a plan: checks first, then the jobs side by side, each published as it passes. */
#ifndef FAWHEEL_RUN_RUN_H
#define FAWHEEL_RUN_RUN_H

#include "fawheel/executor/executor.h"
#include "fawheel/plan/plan.h"
#include "fawheel/run/outcome.h"
#include "fawheel/store/github/publisher.h"
#include "fawheel/term/progress.h"

/* All of it is borrowed. */
typedef struct {
    fw_executors executors; /* Connected; at least one. */
    json_t *pins;           /* See plan/pins.h. A run on several machines adds to them. */
    const char *out;
    const char *cache; /* Names the pack folder; NULL for the default one. */
    int64_t cache_limit;
    int64_t containers; /* The most at a time on one engine; 0 leaves that to its budget. */
    bool slots_forced;  /* The user set MAX_JOBS, so memory does not limit the compilers. */
    bool no_cache;
    bool force;
    bool fail_fast;
    bool emulate;
    bool gpu_test;
    bool keep_failed;
    fw_shard shard;  /* If set, only this share of the kernels is compiled, and no wheel made. */
    double deadline; /* On the clock of fw_now(); 0 for none. */
    int audit;       /* If set, each job recompiles this many cached kernels and makes no wheel. */

    fw_github *github;               /* May be NULL. Wheels in its releases are not built. */
    fw_publisher_options publishing; /* Nothing is uploaded without a tag. */
    fw_github *cache_github;         /* Has the release */
    const char *cache_release;       /* of this tag, which holds packs; may be NULL. */

    fw_progress *progress;
    const fw_cancel *cancel;
} fw_run_options;

/* Blocks until every job has ended and only kept containers are left. False means that the run
 * could not begin; failed jobs show only in `outcomes`, which borrow from `plan`. */
FW_MUST_USE bool fw_run(const fw_plan *plan, const fw_run_options *options, fw_outcomes *outcomes,
                        fw_error *err);

#endif
