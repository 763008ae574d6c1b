/* What became of each job of a run. */
#pragma once

#include "fawheel/protocol/call.h"

typedef enum {
    FW_JOB_WAITING, /* At the end of a run: it was not started. */
    FW_JOB_BUILT,
    FW_JOB_COMPILED,  /* A shard, or a job of which only a shard was asked for. */
    FW_JOB_PRESENT,   /* `out` had the wheel. */
    FW_JOB_PUBLISHED, /* A release had the wheel. */
    FW_JOB_ELSEWHERE, /* No engine can run it. */
    FW_JOB_FAILED,
    FW_JOB_STOPPED, /* By a signal, --fail-fast or --time-budget. */
} fw_job_state;

typedef struct {
    const fw_job *job;
    fw_shard shard;
    fw_job_state state;
    char *engine;       /* Where it ran; may be NULL. */
    char *shell;        /* The command that enters its kept container; may be NULL. */
    fw_error error;     /* Also set for a good wheel whose upload failed. */
    fw_strings excerpt; /* The lines of the log that show the failure. */
    char *log_path;     /* NULL if no container ran. */
    json_t *record;     /* See protocol/record.h; NULL without a wheel. */
    json_t *uploads;    /* An array of {name, outcome, url}; may be NULL. */
    char *release_tag;  /* Where a published wheel is. */
    char *difference;   /* What was otherwise when that wheel was built; may be NULL. */
    double seconds;
} fw_outcome;

/* One outcome for each job, in the plan's order. All zeroes is empty. */
typedef struct {
    fw_outcome *items;
    size_t count;
    FW_ARRAY(fw_outcome) shards; /* Each has the first job of its group. */
    bool out_of_time;
    fw_error release_error; /* Why the release's checksums, records or packs are out of date. */
} fw_outcomes;

#define FW_AUTO_OUTCOMES FW_AUTO(fw_outcomes_clear)
void fw_outcomes_clear(fw_outcomes *outcomes);

/* Undoes a failure, for another try. */
void fw_outcome_reset(fw_outcome *outcome);
/* The job's id, or the shard and its kernel group; for the caller to free. */
FW_MUST_USE char *fw_outcome_title(const fw_outcome *outcome);
