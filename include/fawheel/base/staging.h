/* A hidden folder that receives files, so that only whole ones appear beside it. */
#pragma once

#include "fawheel/base/error.h"

/* All zeroes is none. */
typedef struct {
    char *path;
    int lock;
} fw_staging;

/* Makes one in `parent`. */
FW_MUST_USE bool fw_staging_open(fw_staging *staging, const char *parent, fw_error *err);
/* Moves the file `name` from the staging folder at `path` to `parent`, replacing any other. */
FW_MUST_USE bool fw_staging_deliver(const char *path, const char *name, const char *parent,
                                    fw_error *err);
/* For FW_AUTO. Removes the folder with whatever is left in it. */
void fw_staging_close(fw_staging *staging);
/* Removes those in `parent` whose process was killed, and gives their number. */
int fw_staging_sweep(const char *parent);
