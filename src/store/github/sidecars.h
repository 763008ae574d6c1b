/* Sidecars as assets of their own. They follow their file, so only a newer one belongs to it. */
#pragma once

#include "put.h"

/* After `work` has placed its files: puts their sidecars, and removes those of earlier bytes. */
FW_MUST_USE bool fw_sidecars_put(const fw_put_work *work, fw_error *err);
/* Removes the sidecars of the file `name` that are older than the asset `serial`. */
FW_MUST_USE bool fw_sidecars_remove(fw_target *target, const char *name, int64_t serial,
                                    fw_error *err);

FW_MUST_USE bool fw_sidecar_download(fw_store *store, const fw_release *release,
                                     const fw_asset *asset, fw_sidecar sidecar, fw_asset_sink *sink,
                                     void *context, fw_error *err);
