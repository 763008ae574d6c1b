/* From cells to jobs: selecting, refusing, naming and merging. Pure: no I/O. */
#pragma once

#include "fawheel/matrix/matrix.h"
#include "fawheel/plan/job.h"
#include "fawheel/plan/options.h"
#include "fawheel/project/facts.h"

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
    json_t *paces;              /* As in the options. */
    int64_t peak;               /* The bytes of the largest compiler step. */
    fw_parallelism parallelism; /* For the engine as a whole. */
} fw_plan;

/* `facts` were loaded for `matrix`. Fails with FW_ERROR_NO_MATCH if `only` selects no cell, and
 * with FW_ERROR_USAGE for a section that the matrix lacks. A refused cell is no failure. */
FW_MUST_USE fw_plan *fw_plan_make(const fw_matrix *matrix, const fw_facts *facts,
                                  const fw_plan_options *options, fw_error *err);

/* Takes out, with its cells, each job whose id is a key of `found`, and lists that key's value
 * in `published`. */
void fw_plan_drop_published(fw_plan *plan, const json_t *found);

void fw_plan_free(fw_plan *plan);
#define FW_AUTO_PLAN FW_AUTO(fw_plan_release)
void fw_plan_release(fw_plan **plan);
