/* A wheel's SLSA provenance: its record as an in-toto statement. docs/provenance.md has the form.
 */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/base/signing.h"
#include "fawheel/store/release.h"

/* Either text may be NULL. */
typedef struct {
    char *statement;
    char *signature;
} fw_provenance;

#define FW_AUTO_PROVENANCE FW_AUTO(fw_provenance_clear)
void fw_provenance_clear(fw_provenance *provenance);

/* The files that lie beside the wheel at `path`. */
FW_MUST_USE fw_provenance fw_provenance_beside(const char *path);

/* Fills the zeroed `provenance` for the wheel at `path`, which has this SHA-256. Unless it is to be
 * signed, a signed one beside the wheel is kept, and with no `record` there is no new one. */
FW_MUST_USE bool fw_provenance_make(const char *path, const char *sha256, const json_t *record,
                                    const fw_signing *signing, fw_provenance *provenance,
                                    fw_error *err);
/* Puts that beside each of the record's wheels in `folder`. */
FW_MUST_USE bool fw_provenance_write(const json_t *record, const char *folder,
                                     const fw_signing *signing, fw_error *err);

/* The allowed signer of a statement about the wheel `name`, for the caller to free. Sets `digest`
 * to the one that was signed, which the caller must find in the file. */
FW_MUST_USE char *fw_provenance_signer(const fw_provenance *provenance, const char *name,
                                       const fw_signing *signing, fw_digest *digest, fw_error *err);
