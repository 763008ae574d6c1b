/* A bundle as a tar of one folder, "bundle", in a temporary file that has no name. */
#ifndef FAWHEEL_RUN_PARCEL_H
#define FAWHEEL_RUN_PARCEL_H

#include "fawheel/plan/job.h"
#include "fawheel/run/site.h"
#include "fawheel/source/source.h"

/* The driver is always included. Every member may be NULL, but `job` needs `source`. */
typedef struct {
    const fw_job *job;
    const fw_source *source;
    const fw_strings *packs;
    const json_t *known;       /* For gathering: the kernels that need not be shipped. */
    const fw_site *network_of; /* Adds the user's proxies, index and CA file for this site. */
} fw_parcel;

/* Returns the file's descriptor, for the caller to close; or -1. */
FW_MUST_USE int fw_parcel_write(const fw_parcel *parcel, fw_error *err);

#endif
