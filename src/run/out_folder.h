/* A job's wheels in the output folder, or on their way there. */
#pragma once

#include "fawheel/base/cancel.h"
#include "fawheel/plan/job.h"

/* Stands in for a missing record: it has only "wheels", the job's files in `folder`.
 * NULL if there are none, or with `err` filled. */
FW_MUST_USE json_t *fw_out_folder_describe(const char *folder, const fw_job *job, fw_error *err);

/* Verifies the record's wheels in `folder`. A bad twin is only struck from the record. */
FW_MUST_USE bool fw_out_folder_verify(json_t *record, const fw_job *job, const char *folder,
                                      const fw_cancel *cancel, fw_error *err);

/* Moves the record's wheels from `staging` to `folder` and writes the record beside them. An
 * earlier build's twin that this one lacks is removed. */
FW_MUST_USE bool fw_out_folder_deliver(const json_t *record, const fw_job *job, const char *staging,
                                       const char *folder, fw_error *err);
