/* A bundle: one job as files that run anywhere with `run.sh`. Containers get the same files. */
#pragma once

#include "fawheel/plan/job.h"
#include "fawheel/source/source.h"

/* The driver is always included. Every member may be NULL, but `job` needs `source`. */
typedef struct {
    const fw_job *job;
    const fw_source *source;
    const fw_strings *packs;
    const json_t *known;       /* For gathering: the kernels that need not be shipped. */
    const fw_strings *proxies; /* The executor's. Adds them, and the user's, index and CA file. */
    const json_t
        *interpreter; /* The Python and torch to build against, as inspect_python.py tells. */
} fw_bundle;

/* As a tar of one folder, "bundle", in a file that has no name. Returns its descriptor, for the
 * caller to close; or -1. */
FW_MUST_USE int fw_bundle_write_tar(const fw_bundle *bundle, fw_error *err);

/* Writes the bundle into `folder`, which must be new, empty or an earlier bundle. It holds no
 * proxy setting or CA file, since it runs in its user's own environment. */
FW_MUST_USE bool fw_bundle_write(const fw_job *job, const fw_source *source, const char *folder,
                                 fw_error *err);
