/* Named volumes on an engine. Labels are "name=value" strings. */
#ifndef FAWHEEL_EXECUTOR_DOCKER_VOLUME_H
#define FAWHEEL_EXECUTOR_DOCKER_VOLUME_H

#include "engine.h"

typedef struct {
    bool exists;
    fw_strings labels;
} fw_volume;

/* Creates the volume unless it exists, in which case its labels stay. `labels` may be NULL. */
FW_MUST_USE bool fw_volume_ensure(fw_engine *engine, const char *name, const fw_strings *labels,
                                  const fw_cancel *cancel, fw_error *err);
/* Fills the zeroed `volume`. An absent volume is no error. */
FW_MUST_USE bool fw_volume_inspect(fw_engine *engine, const char *name, fw_volume *volume,
                                   const fw_cancel *cancel, fw_error *err);
void fw_volume_clear(fw_volume *volume);

#endif
