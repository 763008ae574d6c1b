/* The docker-credential-* programs, which keep logins in a keychain or fetch them from a cloud. */
#ifndef FAWHEEL_EXECUTOR_REGISTRY_CREDENTIAL_HELPER_H
#define FAWHEEL_EXECUTOR_REGISTRY_CREDENTIAL_HELPER_H

#include "fawheel/base/cancel.h"
#include "fawheel/base/json.h"

/* Asks docker-credential-NAME for the login to `server`: an object with Username and Secret, or an
 * empty one if it has none. No error quotes what the program printed. */
FW_MUST_USE json_t *fw_credential_helper_get(const char *name, const char *server,
                                             const fw_cancel *cancel, fw_error *err);

#endif
