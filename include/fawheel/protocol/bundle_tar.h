/* A bundle as a tar of one folder, "bundle", in a temporary file that has no name. */
#ifndef FAWHEEL_PROTOCOL_BUNDLE_TAR_H
#define FAWHEEL_PROTOCOL_BUNDLE_TAR_H

#include "fawheel/executor/executor.h"
#include "fawheel/plan/job.h"
#include "fawheel/source/source.h"

/* The driver is always included. Every member may be NULL, but `job` needs `source`. */
typedef struct {
    const fw_job *job;
    const fw_source *source;
    const fw_strings *packs;
    const json_t *known; /* For gathering: the kernels that need not be shipped. */
    const fw_executor
        *network_of; /* Adds the user's proxies, index and CA file for this executor. */
} fw_bundle;

/* Returns the file's descriptor, for the caller to close; or -1. */
FW_MUST_USE int fw_bundle_write_tar(const fw_bundle *bundle, fw_error *err);

#endif
