/* Removing logins from users' text before it is published or shown. Redacting twice changes
 * nothing more. */
#pragma once

#include "fawheel/base/json.h"

/* For the caller to free. Every address in `text` loses its "user:password@", with or without a
 * scheme, and its query. What is plainly a token, or is assigned to a name such as API_TOKEN,
 * becomes "***". A secret in an address's path cannot be told, and stays. */
FW_MUST_USE char *fw_redact(const char *text);

/* A copy with every string redacted, and with "***" for each member that is named like a secret.
 * NULL gives NULL. */
FW_MUST_USE json_t *fw_redact_json(const json_t *value);
