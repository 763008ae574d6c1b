/* Registry logins, which the client looks up and hands to the engine with each pull. */
#pragma once

#include "fawheel/base/cancel.h"
#include "fawheel/base/json.h"

/* The login to which `config` (Docker's config.json) leads, as engines take it: "username" and
 * "password", or a token. An empty object if there is none. */
FW_MUST_USE json_t *fw_login_find(const json_t *config, const char *registry,
                                  const fw_cancel *cancel, fw_error *err);

/* Sets `header` to that login's X-Registry-Auth line, for the caller to free, or leaves it NULL. */
FW_MUST_USE bool fw_login_header(const json_t *config, const char *registry, char **header,
                                 const fw_cancel *cancel, fw_error *err);
