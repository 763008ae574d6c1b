/* The sources and images of a run, each fetched once however many jobs need it. A failure is
 * remembered too, and given to each job that asks. Only what is there already may be asked
 * for by several threads. */
#ifndef FAWHEEL_RUN_SUPPLIES_H
#define FAWHEEL_RUN_SUPPLIES_H

#include "fawheel/engine/image.h"
#include "fawheel/run/run.h"
#include "fawheel/source/source.h"

typedef struct {
    char *key;
    fw_source *source;
    fw_image *image;
    fw_error error;
} fw_supply;

/* All zeroes is empty. What the functions return lives until it is cleared. */
typedef FW_ARRAY(fw_supply) fw_supplies;

const fw_source *fw_supplies_source(fw_supplies *supplies, const fw_job *job,
                                    const fw_run_options *options, fw_error *err);
/* Each site needs supplies of its own. A cluster's nodes pull for themselves, so there the image's
 * id is its name. */
const fw_image *fw_supplies_image(fw_supplies *supplies, const fw_site *site, const fw_job *job,
                                  const fw_run_options *options, fw_error *err);
void fw_supplies_clear(fw_supplies *supplies);

#endif
