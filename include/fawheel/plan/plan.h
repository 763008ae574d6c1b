/* From cells to jobs: selecting, refusing, naming and merging. Pure: no I/O. */
#ifndef FAWHEEL_PLAN_PLAN_H
#define FAWHEEL_PLAN_PLAN_H

#include "fawheel/host/budget.h"
#include "fawheel/matrix/matrix.h"
#include "fawheel/plan/job.h"
#include "fawheel/project/facts.h"

/* Owns its lists. All zeroes selects everything, for one compiler at a time. */
typedef struct {
    fw_strings only;     /* Globs over ids. An item may hold several, with spaces between. */
    fw_strings skip;     /* The same. */
    fw_strings sections; /* Names. */

    fw_resources budget;   /* From fw_budget(). */
    fw_parallelism forced; /* MAX_JOBS and NVCC_THREADS; 0 where unset. */

    fw_strings rocm_archs;  /* GPU_ARCHS or PYTORCH_ROCM_ARCH: the default of ROCm cells. */
    fw_strings native_cuda; /* What `native` stands for: "86", */
    fw_strings native_rocm; /* and "gfx942". */
} fw_plan_options;

#define FW_AUTO_PLAN_OPTIONS FW_AUTO(fw_plan_options_clear)
void fw_plan_options_clear(fw_plan_options *options);

typedef struct {
    char *id;
    char *reason; /* The cause and the way out. */
} fw_refusal;

/* Borrows nothing from the matrix, the facts or the options. */
typedef struct {
    size_t cells; /* Selected: the jobs' cells plus the refusals. */
    FW_ARRAY(fw_job) jobs;
    FW_ARRAY(fw_refusal) refused;
    json_t *published;   /* An array, or NULL if no release was read. */
    fw_strings warnings; /* Guesses that the facts could not confirm. Each is listed once. */
    fw_strings notices;  /* Choices made for the user. Likewise. */
    fw_resources budget;
    fw_parallelism parallelism; /* For the engine as a whole. */
} fw_plan;

/* Fails with FW_ERROR_NO_MATCH if `only` selects no cell, and with FW_ERROR_USAGE for a section
 * that the matrix lacks. A refused cell is no failure. */
FW_MUST_USE fw_plan *fw_plan_make(const fw_matrix *matrix, const fw_facts *facts,
                                  const fw_plan_options *options, fw_error *err);

/* Takes out, with its cells, each job whose id is a key of `found`, and lists that key's value
 * in `published`. */
void fw_plan_drop_published(fw_plan *plan, const json_t *found);

void fw_plan_free(fw_plan *plan);
#define FW_AUTO_PLAN FW_AUTO(fw_plan_release)
void fw_plan_release(fw_plan **plan);

/* A forecast, for an empty cache. */
typedef struct {
    size_t kernel_groups;
    size_t uncounted_groups; /* Those whose number of units is unknown, and left out below. */
    int64_t units;           /* Kernel files to compile. */
    int64_t plain_units;     /* What one plain build for each job would compile. */
} fw_plan_cost;

fw_plan_cost fw_plan_estimate(const fw_plan *plan);

#endif
