/* The size of the source cache, and making it smaller. */
#pragma once

#include <stdint.h>

#include "fawheel/base/error.h"

/* The bytes in the cache's mirrors, downloads and tars. */
FW_MUST_USE bool fw_source_cache_size(int64_t *bytes, fw_error *err);
/* Removes the least recently used entries until at most `keep_bytes` remain, and says how much
 * that freed. Entries in use stay, so more may remain. */
FW_MUST_USE bool fw_source_cache_prune(int64_t keep_bytes, int64_t *freed_bytes, fw_error *err);
