/* The sources and images of a run, each fetched once however many jobs need it. A failure is
 * remembered too, and given to each job that asks. Only what is there already may be asked
 * for by several threads. */
#ifndef FAWHEEL_RUN_FETCHED_H
#define FAWHEEL_RUN_FETCHED_H

#include "fawheel/executor/docker/image.h"
#include "fawheel/run/run.h"
#include "fawheel/source/source.h"

typedef struct {
    char *key;
    fw_source *source;
    fw_image *image;
    fw_error error;
} fw_fetched_item;

/* All zeroes is empty. What the functions return lives until it is cleared. */
typedef FW_ARRAY(fw_fetched_item) fw_fetched;

const fw_source *fw_fetched_source(fw_fetched *fetched, const fw_job *job,
                                   const fw_run_options *options, fw_error *err);
/* Each executor needs supplies of its own. A cluster's nodes pull for themselves, so there the
 * image's id is its name. */
const fw_image *fw_fetched_image(fw_fetched *fetched, const fw_executor *executor,
                                 const fw_job *job, const fw_run_options *options, fw_error *err);
void fw_fetched_clear(fw_fetched *fetched);

#endif
