/* Moving packs between this machine and one executor, so that each kernel is sent once. For any
 * thread. Without `packs`, nothing moves. */
#pragma once

#include <pthread.h>

#include "fawheel/cache/packs.h"
#include "fawheel/executor/executor.h"
#include "fawheel/plan/job.h"

typedef struct {
    const fw_executor *executor;
    fw_packs *packs;

    pthread_mutex_t lock;
    json_t *has;          /* The entries that its cache is known to hold, as keys. */
    atomic_int evictions; /* How often `has` was forgotten. */
} fw_executor_sync;

/* Borrows both. */
void fw_executor_sync_open(fw_executor_sync *sync, const fw_executor *executor, fw_packs *packs);
void fw_executor_sync_close(fw_executor_sync *sync);

/* The kernels that go with one run of the driver. */
typedef struct {
    const fw_job *job;
    fw_strings packs; /* The paths of those that it needs. */
    json_t *has;      /* What the cache holds once it has them, */
    int evictions;    /* unless that count has moved on. */
} fw_transfer;

/* Borrows `job`. Steps go along only while the packs lack some of its kernels. */
FW_MUST_USE fw_transfer fw_executor_sync_send(fw_executor_sync *sync, const fw_job *job);
/* Takes the packs that the driver wrote to `folder`. `in_doubt` says that it evicted something, or
 * failed and so may have: then nothing counts as being in the cache any more. */
void fw_executor_sync_receive(fw_executor_sync *sync, fw_transfer *transfer, const char *folder,
                              bool in_doubt);
void fw_transfer_clear(fw_transfer *transfer);

/* Fetches whatever else a lasting cache has of these kernel groups and step groups. A failure is a
 * warning. */
void fw_executor_sync_gather(fw_executor_sync *sync, const fw_strings *kernel_groups,
                             const fw_image *image, fw_progress *progress, const fw_cancel *cancel);
