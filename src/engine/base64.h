/* Base64 as the Engine API uses it. The caller frees the results. */
#ifndef FAWHEEL_ENGINE_BASE64_H
#define FAWHEEL_ENGINE_BASE64_H

#include "fawheel/base/text.h"

/* URL-safe and padded: Docker ignores a login in any other form, and says nothing. */
FW_MUST_USE char *fw_base64url_encode(const char *text);
/* Takes either alphabet. NULL if `encoded` is NULL or malformed. */
FW_MUST_USE char *fw_base64_decode(const char *encoded);

#endif
