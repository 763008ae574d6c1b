/* Where a cache's packs lie on this machine. */
#ifndef FAWHEEL_RUN_DEPOT_FOLDER_H
#define FAWHEEL_RUN_DEPOT_FOLDER_H

#include "fawheel/base/error.h"

/* Makes the folder, and returns its path for the caller to free. */
FW_MUST_USE char *fw_depot_path(const char *cache, fw_error *err);
/* A descriptor that keeps fw_depot_prune() from removing anything, or -1. */
FW_MUST_USE int fw_depot_hold(const char *folder);

#endif
