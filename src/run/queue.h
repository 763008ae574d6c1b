/* Which piece of work starts next, and where. Within and between the containers of one machine,
 * the driver shares out the cores. Pure, and for one thread at a time. */
#ifndef FAWHEEL_RUN_QUEUE_H
#define FAWHEEL_RUN_QUEUE_H

#include "fawheel/plan/budget.h"
#include "fawheel/plan/job.h"

typedef enum {
    FW_TURN_QUEUED,
    FW_TURN_RUNNING,
    FW_TURN_DONE,
} fw_turn;

/* An engine, or the place of one pod. The containers on it share a cache. */
typedef struct {
    size_t site;  /* Below 64. */
    int cpus;     /* How many compilers it runs at once. */
    size_t width; /* How many containers. */
    bool lost;
    size_t running;
} fw_machine;

typedef struct {
    const fw_job *job;
    uint64_t sites; /* A bit for each one that can run it. */
    int shards;     /* Of how many it is one; 0 for a wheel. */
    fw_turn turn;
    size_t machine; /* Once it has started. */
    size_t group;   /* The first entry of its kernel group, */
    size_t kin;     /* and the first of those that has its torch. */
} fw_queue_entry;

/* All zeroes is empty. */
typedef struct {
    FW_ARRAY(fw_machine) machines;
    FW_ARRAY(fw_queue_entry) entries;
} fw_queue;

void fw_queue_clear(fw_queue *queue);

/* How many containers an engine runs at once: enough that one can download or link while the
 * others compile, and no more than memory allows, since even a waiting job holds torch. */
size_t fw_queue_width(fw_resources budget);

/* Into how many shards a cold group falls on these sites; 0 if it is better left whole. */
int fw_queue_shards(const fw_queue *queue, uint64_t sites, int units);

/* A group's wheels start once its shards are done. `job` must outlive the queue. */
void fw_queue_add(fw_queue *queue, const fw_job *job, uint64_t sites, int shards);

/* Starts an entry and returns it; NULL if none can start now. A kernel group that has begun is
 * finished first, so that wheels come early; but not while that would leave cores without work. */
fw_queue_entry *fw_queue_start(fw_queue *queue);
/* `turn` is FW_TURN_DONE, or FW_TURN_QUEUED for another try. */
void fw_queue_end(fw_queue *queue, fw_queue_entry *entry, fw_turn turn);

/* Whether a machine is left that could run the entry. */
bool fw_queue_has_machine(const fw_queue *queue, const fw_queue_entry *entry);

#endif
