/* Sources and images, each fetched once however many jobs need it. A failure is remembered too, and
 * given to each job that asks. Only what is there already may be asked for by several threads. */
#pragma once

#include "fawheel/executor/executor.h"
#include "fawheel/plan/job.h"
#include "fawheel/source/source.h"

typedef struct {
    char *key;
    fw_source *source;
    fw_image *image;
    fw_error error;
} fw_fetched_item;

/* The caller sets the first two members. What the functions return lives until it is cleared. */
typedef struct {
    fw_progress *progress;
    const fw_cancel *cancel;
    fw_fetched_item *items;
    size_t count;
} fw_fetched;

const fw_source *fw_fetched_source(fw_fetched *fetched, const fw_job *job, fw_error *err);
/* Each executor needs an fw_fetched of its own. For `pins`, see plan/pins.h. */
const fw_image *fw_fetched_image(fw_fetched *fetched, const fw_executor *executor,
                                 const fw_job *job, const json_t *pins, fw_error *err);
void fw_fetched_clear(fw_fetched *fetched);
