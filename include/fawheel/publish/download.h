/* Fetching one published file. */
#pragma once

#include "fawheel/publish/provenance.h"
#include "fawheel/store/store.h"

/* All of it is borrowed. */
typedef struct {
    fw_store *store; /* Without one, the asset's public URL is used. */
    const fw_release *release;
    const fw_asset *asset;
    fw_progress_row *row;
    const fw_cancel *cancel;
    fw_digest sha256; /* If it is not empty, it stands for the listed one. */
} fw_download;

/* Fills the zeroed `provenance` with the asset's. */
FW_MUST_USE bool fw_download_provenance(const fw_download *download, fw_provenance *provenance,
                                        fw_error *err);

/* Writes the asset to `folder` as `name`, once it has the hash that the store lists, or else that
 * the release's SHA256SUMS does. `is_checked` is false where neither has one. */
FW_MUST_USE bool fw_download_to(const fw_download *download, const char *folder, const char *name,
                                bool *is_checked, fw_error *err);
