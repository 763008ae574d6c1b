/* What an index tells of a wheel without its download. */
#pragma once

#include "fawheel/base/memory.h"

/* Its METADATA, byte for byte, for the caller to free; NULL if it has none that can be read. */
FW_MUST_USE char *fw_wheel_metadata(const char *path);
/* The Requires-Python of that text, likewise. Accepts NULL. */
FW_MUST_USE char *fw_metadata_requires_python(const char *metadata);
