/* A client of the Docker Engine API, which Podman serves too.
 *
 * Every call blocks, and returns soon after its cancel token fires. One engine may be used from
 * many threads at once. A broken connection is an FW_ERROR_UNREACHABLE; a refusal by the engine is
 * an FW_ERROR_FAILED in the engine's own words. Arguments are only borrowed. */
#pragma once

#include "api.h"
#include "fawheel/base/findings.h"

/* `name` is an address (unix://, tcp://, ssh:// or a socket's path) or the name of a Docker
 * context. NULL tries DOCKER_HOST, DOCKER_CONTEXT, the current context, then the usual Docker and
 * Podman sockets. An engine that is missing or denies access is an FW_ERROR_UNREACHABLE with a
 * hint; a name that cannot be used is an FW_ERROR_USAGE. */
FW_MUST_USE fw_engine *fw_engine_connect(const char *name, const fw_cancel *cancel, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_engine_free(fw_engine **engine);

/* Whether it answers now. */
bool fw_engine_answers(const fw_engine *engine, const fw_cancel *cancel);

/* Appends what can be seen from here of its disk and emulation. */
void fw_engine_check(const fw_engine_info *engine, fw_findings *findings);
