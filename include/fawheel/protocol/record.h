/* The record of a build: WHEEL.json beside the plain wheel. See docs/publishing.md. */
#pragma once

#include "fawheel/plan/job.h"
#include "fawheel/source/source.h"

/* What is known before the job runs; the driver adds the rest. It holds no login. */
FW_MUST_USE json_t *fw_record_begin(const fw_job *job, const fw_source *source);

void fw_record_set_image(json_t *record, const char *name, const char *id, const char *digest);

/* What follows borrows from a record, which may be NULL. */

/* A text that the record lacks is empty. */
typedef struct {
    const char *name;
    const char *sha256;
    int64_t size;
} fw_recorded_wheel;

/* The plain wheel comes first, and then its twins. False past the last. */
bool fw_record_wheel(const json_t *record, size_t index, fw_recorded_wheel *wheel);
/* NULL if it has no such wheel. */
const char *fw_record_digest(const json_t *record, const char *name);
void fw_record_drop_twin(json_t *record, size_t index, const char *reason);

/* How the job went. */
typedef struct {
    bool has_kernels;
    int kernels;
    int hits;
    json_t *misses; /* Both are objects: by unit, the reason. */
    json_t *uncached;
    double pace; /* Its compilers' CPU time over what was expected; 0 if it is not known. */
    const char *twin_error; /* May be NULL. */
    bool sampled;           /* Its job was free to reuse on the evidence of a sample. */
    bool gpu_tested;
    bool audited;
    int audit_cached;
    size_t audit_checked;
    const json_t *audit_wrong; /* An array of units. */
} fw_record_report;

fw_record_report fw_record_read_report(const json_t *record);

/* Whether a record lies beside this wheel, or beside its plain twin. */
bool fw_record_exists(const char *wheel_path);
/* That record; NULL if there is none that can be read. */
FW_MUST_USE json_t *fw_record_load(const char *wheel_path);
/* What the recorded build had and the job has not, in a word or two; else NULL. What the record
 * lacks is no difference. `identity` is that of the job's source; without it, sources are compared
 * by location and ref alone. */
const char *fw_record_difference(const json_t *record, const fw_job *job, const char *identity);

/* Whether `folder` holds each of the record's `files` ("wheels" or "packs"), byte for byte. */
FW_MUST_USE bool fw_record_check_files(const json_t *record, const char *files, const char *folder,
                                       fw_error *err);
