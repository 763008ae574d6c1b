/* What a job behind a mirror or proxy needs of the user's environment. Nothing else of that
 * environment reaches a container. It travels as files, which `docker inspect` does not show. */
#pragma once

#include "fawheel/base/json.h"

/* An object of proxy and index variables. The values may hold passwords. */
FW_MUST_USE json_t *fw_network_variables(const fw_strings *executor_proxies);
/* Appends the certificates in the user's CA files, if any are named; never a key beside them. */
FW_MUST_USE bool fw_network_certificates(fw_text *pem, fw_error *err);
