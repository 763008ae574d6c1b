/* Which piece of work starts next, and where. Within and between the containers of one machine,
 * the driver shares out the cores. Pure, and for one thread at a time. */
#pragma once

#include "fawheel/host/budget.h"
#include "fawheel/plan/job.h"

typedef enum {
    FW_ENTRY_QUEUED,
    FW_ENTRY_RUNNING,
    FW_ENTRY_DONE,
} fw_entry_state;

/* An engine, or the place of one pod. The containers on it share a cache. */
typedef struct {
    size_t executor; /* Below 64. */
    int cpus;        /* How many compilers it runs at once. */
    size_t width;    /* How many containers. */
    bool lost;
    size_t running;
} fw_machine;

typedef struct {
    const fw_job *job;
    uint64_t executors; /* A bit for each one that can run it. */
    int shards;         /* Of how many it is one; 0 for a wheel. */
    fw_entry_state state;
    size_t machine;     /* Once it has started. */
    size_t group;       /* The first entry of its kernel group, */
    size_t torch_group; /* and the first of those that has its torch. */
} fw_scheduler_entry;

/* All zeroes is empty. */
typedef struct {
    FW_ARRAY(fw_machine) machines;
    FW_ARRAY(fw_scheduler_entry) entries;
} fw_scheduler;

void fw_scheduler_clear(fw_scheduler *scheduler);

/* How many containers an engine runs at once: enough that one can download or link while the
 * others compile, and no more than memory allows, since even a waiting job holds torch. */
size_t fw_scheduler_width(fw_resources budget);

/* Into how many shards a cold group falls on these executors; 0 if it is better left whole. */
int fw_scheduler_shards(const fw_scheduler *scheduler, uint64_t executors, int units);

/* A group's wheels start once its shards are done. `job` must outlive the scheduler. */
void fw_scheduler_add(fw_scheduler *scheduler, const fw_job *job, uint64_t executors, int shards);

/* Starts an entry and returns it; NULL if none can start now. A kernel group that has begun is
 * finished first, so that wheels come early; but not while that would leave cores without work. */
fw_scheduler_entry *fw_scheduler_start(fw_scheduler *scheduler);
/* `state` is FW_ENTRY_DONE, or FW_ENTRY_QUEUED for another try. */
void fw_scheduler_end(fw_scheduler *scheduler, fw_scheduler_entry *entry, fw_entry_state state);

/* Whether a machine is left that could run the entry. */
bool fw_scheduler_has_machine(const fw_scheduler *scheduler, const fw_scheduler_entry *entry);
