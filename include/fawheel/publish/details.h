/* What an index says of each wheel, where a repository's listing lacks it. */
#pragma once

#include "fawheel/store/store.h"

/* Gives the wheels of published releases their `requires_python` from the records, and any missing
 * hash from SHA256SUMS. With `progress`, it downloads the wheels that still lack one, and remembers
 * their hashes on this machine. What cannot be read is a warning; it fails only when cancelled. */
FW_MUST_USE bool fw_details_fill(fw_store *store, fw_releases *releases, fw_progress *progress,
                                 fw_strings *warnings, fw_error *err);
