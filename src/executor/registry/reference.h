/* Image references: [REGISTRY/]PATH[:TAG][@DIGEST]. */
#pragma once

#include "fawheel/base/error.h"

#define FW_DOCKER_HUB "docker.io"

typedef struct {
    char *registry;   /* FW_DOCKER_HUB if none is named. */
    char *repository; /* The reference as it was written, without tag and digest. */
    char *version;    /* The digest, else the tag, else "latest". */
} fw_reference;

/* Fills the zeroed `reference`. Text that parses is safe in the path of a URL. */
FW_MUST_USE bool fw_reference_parse(const char *text, fw_reference *reference, fw_error *err);
void fw_reference_clear(fw_reference *reference);
/* The repository without its registry, borrowed. */
const char *fw_reference_path(const fw_reference *reference);

/* The registry that a host name or URL means. The caller frees it. */
FW_MUST_USE char *fw_registry_name(const char *server);
