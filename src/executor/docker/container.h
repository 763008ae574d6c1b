/* A container's life: create, copy in, start, follow, copy out, remove.
 *
 * Files travel as tar streams, never by a mount: that works with any engine, and what arrives is
 * written by this process, as this user. */
#pragma once

#include "engine.h"
#include "spec.h"

/* Returns the container's id, for the caller to free. The image must be on the engine. This
 * process is recorded as the owner. Once the engine is at work on it, this waits even if cancelled,
 * so that no container is left that the caller does not know of. */
FW_MUST_USE char *fw_container_create(fw_engine *engine, const fw_container_spec *spec,
                                      const fw_cancel *cancel, fw_error *err);

/* Unpacks the whole tar file `tar_fd` (which must be seekable) into `folder`, which must exist in
 * the container. Works before the start. */
FW_MUST_USE bool fw_container_copy_in(fw_engine *engine, const char *id, const char *folder,
                                      int tar_fd, const fw_cancel *cancel, fw_error *err);

FW_MUST_USE bool fw_container_start(fw_engine *engine, const char *id, const fw_cancel *cancel,
                                    fw_error *err);

/* Gives every line of a started container's output once, from the first, and returns when it has
 * exited. Outlasts broken streams, and an engine that is away for up to two minutes. Cancelling
 * leaves the container running. `on_line` may be NULL. */
FW_MUST_USE bool fw_container_follow(fw_engine *engine, const char *id, fw_line_function *on_line,
                                     void *context, fw_exit *exit, const fw_cancel *cancel,
                                     fw_error *err);

/* Copies what is inside the folder `path` into the existing `host_folder`, by the rules of
 * fw_tar_unpack(). Works after the exit. After a failure, part may have arrived. */
FW_MUST_USE bool fw_container_copy_out(fw_engine *engine, const char *id, const char *path,
                                       const char *host_folder, const fw_cancel *cancel,
                                       fw_error *err);

/* Kills it if need be, and removes its anonymous volumes too. Harmless if it is gone. Without a
 * token, as after a cancelled job, it still gives up on an engine that stays silent. */
FW_MUST_USE bool fw_container_remove(fw_engine *engine, const char *id, const fw_cancel *cancel,
                                     fw_error *err);

/* Removes the containers whose owner is provably dead, and counts them in `removed`. Those of a
 * live process, another machine or another PID namespace stay. */
FW_MUST_USE bool fw_container_remove_orphans(fw_engine *engine, int *removed,
                                             const fw_cancel *cancel, fw_error *err);
