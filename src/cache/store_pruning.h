/* Deleting from the cache release the packs whose every member newer packs hold. */
#ifndef FAWHEEL_CACHE_STORE_PRUNING_H
#define FAWHEEL_CACHE_STORE_PRUNING_H

#include "store_sync.h"

/* `groups` has for each kernel group an array of its name and its former ones. `packs` has the
 * members of the packs that are known, by name; others are left alone. A failure is a warning.
 * Returns how many were deleted. */
int fw_prune_release(fw_store_sync *release, json_t *groups, const json_t *packs);

#endif
