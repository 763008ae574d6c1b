/* Writing the files of fawheel/github/ledger.h. */
#ifndef FAWHEEL_STORE_GITHUB_MANIFEST_UPDATE_H
#define FAWHEEL_STORE_GITHUB_MANIFEST_UPDATE_H

#include "target.h"

#define FW_RECORD_STYLE (JSON_COMPACT | JSON_REAL_PRECISION(12))

/* How many free places the release needs for these files, while they are replaced too. */
size_t fw_manifests_room(const fw_target *target);

/* A copy of a build's record without the logins that earlier releases recorded. */
FW_MUST_USE json_t *fw_manifests_public_record(const json_t *record);

/* Brings both files up to date with the target's picture, like fw_shared_file_write(). `news` is an
 * array of records, which replace those that the release has for the same bytes. Those in
 * `repeated` have been written before, and are only added if they are missing. */
FW_MUST_USE bool fw_manifests_update(fw_target *target, const json_t *news, const json_t *repeated,
                                     bool *changed, fw_error *err);

#endif
