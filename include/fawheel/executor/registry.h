/* Asking an image's registry directly, with no engine. */
#ifndef FAWHEEL_EXECUTOR_REGISTRY_H
#define FAWHEEL_EXECUTOR_REGISTRY_H

#include "fawheel/base/cancel.h"

/* The digest ("sha256:...") that `reference` stands for now, for the caller to free. That of an
 * image for several platforms covers them all. Uses the login that `docker login` stored, and
 * asks FAWHEEL_DOCKER_HUB in place of Docker Hub if that is set. */
FW_MUST_USE char *fw_registry_digest(const char *reference, const fw_cancel *cancel, fw_error *err);

/* Whether this is "sha256:" and 64 hex digits. Accepts NULL. */
bool fw_is_image_digest(const char *text);

#endif
