/* The two files in which a release describes its wheels. docs/publishing.md has their formats. */
#pragma once

#include "fawheel/store/store.h"

#define FW_CHECKSUMS_NAME "SHA256SUMS"
#define FW_RECORDS_NAME "fawheel-records.json"

/* A copy of a build's record without the logins that earlier releases recorded. */
FW_MUST_USE json_t *fw_manifests_public_record(const json_t *record);

/* Each gives a file's new text, for the caller to free; or NULL. */
FW_MUST_USE char *fw_manifests_merge_checksums(fw_shared_view *view, fw_error *err);
/* `news` is an array of records, which replace those that the release has for the same bytes. Those
 * in `repeated` have been written before, and are only added if they are missing. */
FW_MUST_USE char *fw_manifests_merge_records(fw_shared_view *view, const json_t *news,
                                             const json_t *repeated, fw_error *err);

typedef FW_ARRAY(const fw_asset *) fw_asset_choice;

/* The release's records as an object, by the name of each wheel that the release still has with
 * the recorded bytes. Takes one request, or none if it has no such file. A store without releases
 * takes one for each wheel, and so gives only those `wanted`. */
FW_MUST_USE json_t *fw_manifests_records(fw_store *store, const fw_release *release,
                                         fw_asset_choice wanted, fw_error *err);
