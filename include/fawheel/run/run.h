/* Carrying out a plan: checks first, then the jobs side by side, each published as it passes. */
#ifndef FAWHEEL_RUN_RUN_H
#define FAWHEEL_RUN_RUN_H

#include "fawheel/github/publisher.h"
#include "fawheel/plan/plan.h"
#include "fawheel/run/progress.h"
#include "fawheel/run/site.h"

/* All of it is borrowed. */
typedef struct {
    fw_site site;
    const char *out;
    int64_t memory_cap; /* --memory, or 0. */
    int64_t cache_limit;
    bool slots_forced; /* The user set MAX_JOBS, so memory does not limit the compilers. */
    bool no_cache;
    bool force;
    bool fail_fast;
    bool emulate;
    bool gpu_test;
    int audit; /* If set, each job recompiles this many cached kernels and makes no wheel. */

    fw_github *github;               /* May be NULL. Wheels in its releases are not built. */
    fw_publisher_options publishing; /* Nothing is uploaded without a tag. */

    fw_progress *progress;
    const fw_cancel *cancel;
} fw_run_options;

typedef enum {
    FW_JOB_WAITING, /* At the end of a run: it was not started. */
    FW_JOB_BUILT,
    FW_JOB_PRESENT,   /* `out` had the wheel. */
    FW_JOB_PUBLISHED, /* A release had the wheel. */
    FW_JOB_ELSEWHERE, /* This engine cannot run it. */
    FW_JOB_FAILED,
    FW_JOB_STOPPED, /* By a signal or --fail-fast. */
} fw_job_state;

typedef struct {
    const fw_job *job;
    fw_job_state state;
    fw_error error;     /* Also set for a good wheel whose upload failed. */
    fw_strings excerpt; /* The lines of the log that show the failure. */
    char *log_path;     /* NULL if no container ran. */
    json_t *record;     /* See run/record.h; NULL without a wheel. */
    json_t *uploads;    /* An array of {name, outcome, url}; may be NULL. */
    char *release_tag;  /* Where a published wheel is. */
    char *difference;   /* What was otherwise when that wheel was built; may be NULL. */
    double seconds;
} fw_outcome;

/* One outcome for each job, in the plan's order. All zeroes is empty. */
typedef struct {
    fw_outcome *items;
    size_t count;
    fw_error closing; /* Why the release's checksums and records are out of date, if they are. */
} fw_outcomes;

#define FW_AUTO_OUTCOMES FW_AUTO(fw_outcomes_clear)
void fw_outcomes_clear(fw_outcomes *outcomes);

/* Blocks until every job has ended and no container is left. False means that the run could not
 * begin; failed jobs show only in `outcomes`, which borrow from `plan`. */
FW_MUST_USE bool fw_run(const fw_plan *plan, const fw_run_options *options, fw_outcomes *outcomes,
                        fw_error *err);

#endif
