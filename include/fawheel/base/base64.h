/* Base64. The caller frees the results. */
#pragma once

#include "fawheel/base/text.h"

/* Both are padded. */
FW_MUST_USE char *fw_base64_encode(const void *bytes, size_t length);
FW_MUST_USE char *fw_base64url_encode(const void *bytes, size_t length);
/* Takes either alphabet. NULL if `encoded` is NULL or malformed. */
FW_MUST_USE char *fw_base64_decode(const char *encoded);
