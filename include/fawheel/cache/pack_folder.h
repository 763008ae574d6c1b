/* Where a cache's packs lie on this machine. */
#pragma once

#include <stdint.h>

#include "fawheel/base/error.h"

/* Makes the folder, and returns its path for the caller to free. */
FW_MUST_USE char *fw_pack_folder_make(const char *cache, fw_error *err);
/* A descriptor that keeps fw_pack_folder_prune() from removing anything, or -1. */
FW_MUST_USE int fw_pack_folder_hold(const char *folder);

FW_MUST_USE bool fw_pack_folder_size(const char *cache, int64_t *bytes, fw_error *err);
/* Removes the packs used longest ago beyond `limit`, and adds their bytes to `freed`. Packs stay
 * while a run uses that cache. */
FW_MUST_USE bool fw_pack_folder_prune(const char *cache, int64_t limit, int64_t *freed,
                                      fw_error *err);
