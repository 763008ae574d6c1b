/* The WWW-Authenticate header. */
#pragma once

#include "fawheel/base/memory.h"

/* The value of a parameter in `Scheme a="x", b=y`, for the caller to free; NULL if it is absent. */
FW_MUST_USE char *fw_challenge_value(const char *challenge, const char *name);
