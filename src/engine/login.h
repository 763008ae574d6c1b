/* Registry logins, which the client looks up and hands to the engine with each pull. */
#ifndef FAWHEEL_ENGINE_LOGIN_H
#define FAWHEEL_ENGINE_LOGIN_H

#include "fawheel/base/cancel.h"
#include "fawheel/base/json.h"

/* Sets `header` to an X-Registry-Auth line for the caller to free, or leaves it NULL if `config`
 * (Docker's config.json) leads to no login for `registry`. */
FW_MUST_USE bool fw_login_header(const json_t *config, const char *registry, char **header,
                                 const fw_cancel *cancel, fw_error *err);

#endif
