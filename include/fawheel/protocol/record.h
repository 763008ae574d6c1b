/* The record of a build: WHEEL.json beside the plain wheel. docs/records.md gives the format. */
#ifndef FAWHEEL_PROTOCOL_RECORD_H
#define FAWHEEL_PROTOCOL_RECORD_H

#include "fawheel/plan/job.h"
#include "fawheel/source/source.h"

/* What is known before the job runs; the driver adds the rest. It holds no login. */
FW_MUST_USE json_t *fw_record_begin(const fw_job *job, const fw_source *source);

/* Whether a record lies beside this wheel, or beside its plain twin. */
bool fw_record_exists(const char *wheel_path);
/* That record; NULL if there is none that can be read. */
FW_MUST_USE json_t *fw_record_load(const char *wheel_path);
/* Stands in for a missing record: it has only "wheels", the job's files in `folder`.
 * NULL if there are none, or with `err` filled. */
FW_MUST_USE json_t *fw_record_of_files(const char *folder, const fw_job *job, fw_error *err);

/* Verifies the record's wheels in `folder`. A bad twin is only struck from the record. */
FW_MUST_USE bool fw_record_verify(json_t *record, const fw_job *job, const char *folder,
                                  const fw_cancel *cancel, fw_error *err);

/* What the recorded build had and the job has not, in a word or two; else NULL. What the record
 * lacks is no difference. `identity` is that of the job's source; without it, sources are compared
 * by location and ref alone. */
const char *fw_record_difference(const json_t *record, const fw_job *job, const char *identity);

/* Whether `folder` holds each of the record's `files` ("wheels" or "packs"), byte for byte. */
FW_MUST_USE bool fw_record_check_files(const json_t *record, const char *files, const char *folder,
                                       fw_error *err);

/* Moves the record's wheels from `staging` to `folder` and writes the record beside them. An
 * earlier build's twin that this one lacks is removed. */
FW_MUST_USE bool fw_record_deliver(const json_t *record, const fw_job *job, const char *staging,
                                   const char *folder, fw_error *err);

#endif
