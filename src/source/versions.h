/* Tags and version numbers, as people mistype them. */
#pragma once

#include "fawheel/base/text.h"

/* The few `names` that sort closest to `wanted`, joined by commas, for the caller to free.
 * Sorts `names`. */
FW_MUST_USE char *fw_versions_near(const char *wanted, fw_strings *names);

/* Such as 1.5, 2.8.3 or 2.7.4.post1. */
bool fw_is_final_release(const char *version);
