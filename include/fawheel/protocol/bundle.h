/* A bundle: one job as files that run anywhere with `run.sh`. Containers get the same files. */
#ifndef FAWHEEL_PROTOCOL_BUNDLE_H
#define FAWHEEL_PROTOCOL_BUNDLE_H

#include "fawheel/plan/job.h"
#include "fawheel/source/source.h"
#include "fawheel/term/progress.h"

/* The job's source, with a row in `progress` if that takes any work. See fw_source_get(). */
FW_MUST_USE fw_source *fw_bundle_source(const fw_job *job, fw_progress *progress,
                                        const fw_cancel *cancel, fw_error *err);

/* Writes the bundle into `folder`, which must be new, empty or an earlier bundle. It holds no
 * proxy setting or CA file, since it runs in its user's own environment. */
FW_MUST_USE bool fw_bundle_write(const fw_job *job, const fw_source *source, const char *folder,
                                 fw_error *err);

#endif
