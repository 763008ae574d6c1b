/* Container images. A platform is named as in a wheel: "linux_aarch64", "win_amd64". */
#pragma once

#include <stdint.h>

#include "fawheel/base/cancel.h"

/* All zeroes is none. An executor that holds no images knows only the id. */
typedef struct {
    char *id;          /* What to run: "sha256:...", or a reference. */
    char *repo_digest; /* "name@sha256:..."; NULL unless it came from a registry. */
    char *platform;
} fw_image;

void fw_image_clear(fw_image *image);

/* All of it is borrowed. */
typedef struct {
    const char *name;
    const char *base;     /* If set, a missing image is built on this one, and not pulled. */
    const char *platform; /* NULL: the executor's own. */
    const char *digest;   /* If set, what is pulled is this one, whatever its tag means now. */
} fw_image_request;

/* What to look for or pull. The caller frees it. */
FW_MUST_USE char *fw_image_reference(fw_image_request request);
/* The reference with `digest` in place of its tag, for the caller to free. A copy if `digest` is
 * NULL, or `reference` is not valid. */
FW_MUST_USE char *fw_image_at(const char *reference, const char *digest);

/* Asks the registry, with no engine, for the digest ("sha256:...") that `reference` stands for now.
 * The caller frees it. That of an image for several platforms covers them all. Uses the login that
 * `docker login` stored, and asks FAWHEEL_DOCKER_HUB in place of Docker Hub if that is set. */
FW_MUST_USE char *fw_registry_digest(const char *reference, const fw_cancel *cancel, fw_error *err);

/* Whether this is "sha256:" and 64 hex digits. Accepts NULL. */
bool fw_is_image_digest(const char *text);
