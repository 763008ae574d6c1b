/* Where a cache's packs lie on this machine. */
#ifndef FAWHEEL_CACHE_PACK_FOLDER_H
#define FAWHEEL_CACHE_PACK_FOLDER_H

#include "fawheel/base/error.h"

/* Makes the folder, and returns its path for the caller to free. */
FW_MUST_USE char *fw_packs_path(const char *cache, fw_error *err);
/* A descriptor that keeps fw_packs_prune() from removing anything, or -1. */
FW_MUST_USE int fw_packs_hold(const char *folder);

#endif
