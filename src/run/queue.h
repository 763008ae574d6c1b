/* Which job starts next. Within and between running jobs, the driver shares out the cores. Pure. */
#ifndef FAWHEEL_RUN_QUEUE_H
#define FAWHEEL_RUN_QUEUE_H

#include "fawheel/plan/budget.h"
#include "fawheel/plan/job.h"

typedef enum {
    FW_TURN_QUEUED,
    FW_TURN_RUNNING,
    FW_TURN_DONE,
} fw_turn;

typedef struct {
    const fw_job *job;
    fw_turn turn;
} fw_queue_entry;

/* How many containers run at once: enough that one can download or link while the others
 * compile, and no more than memory allows, since even a waiting job holds torch. */
size_t fw_queue_width(fw_resources budget);

/* The index of the entry to start, or `count` if none is queued. A kernel group that has begun is
 * finished first, so that wheels come early; but not while that would leave cores without work. */
size_t fw_queue_next(const fw_queue_entry *entries, size_t count, int cpus);

#endif
