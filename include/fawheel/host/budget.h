/* How much of an engine a run may use, and how many compilers fit in that. */
#pragma once

#include <stdint.h>

typedef struct {
    int cpus;
    int64_t memory; /* Bytes. */
} fw_resources;

typedef struct {
    int max_jobs;
    int nvcc_threads;
} fw_parallelism;

/* What all jobs on `engine` may use together: no more than `cap`, whose zero fields cap nothing,
 * and less a reserve of memory for everything that is not a compiler. */
fw_resources fw_budget(fw_resources engine, fw_resources cap);

/* The most compilers of `peak` bytes that fit `budget`, and at least one. The non-zero fields of
 * `forced` (the user's MAX_JOBS and NVCC_THREADS) are kept, and the other is fitted around them. */
fw_parallelism fw_budget_parallelism(fw_resources budget, int64_t peak, fw_parallelism forced);
