/* Writing tar files that depend only on their content, and unpacking archives safely. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/error.h"

/* The time of every entry that fawheel writes: 2020-01-01 UTC. */
#define FW_TAR_TIME 1577836800

typedef struct fw_tar_writer fw_tar_writer;

/* Writes to `fd`, which stays the caller's. Entries belong to root. Parent folders need no
 * entries of their own. */
FW_MUST_USE fw_tar_writer *fw_tar_writer_new(int fd, fw_error *err);
FW_MUST_USE bool fw_tar_add_bytes(fw_tar_writer *tar, const char *name, mode_t mode,
                                  const void *bytes, size_t size, fw_error *err);
/* Streams the regular file at `path`, following symbolic links. */
FW_MUST_USE bool fw_tar_add_file(fw_tar_writer *tar, const char *name, mode_t mode,
                                 const char *path, fw_error *err);
/* Takes exactly `size` bytes from `read`; fewer is an error. */
FW_MUST_USE bool fw_tar_add_stream(fw_tar_writer *tar, const char *name, mode_t mode, int64_t size,
                                   fw_read_function *read, void *context, fw_error *err);
FW_MUST_USE bool fw_tar_add_symlink(fw_tar_writer *tar, const char *name, const char *target,
                                    fw_error *err);
FW_MUST_USE bool fw_tar_finish(fw_tar_writer *tar, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_tar_writer_free(fw_tar_writer **tar);

/* Unpacks a streamed tar into the existing `folder`, dropping the first `strip` parts of each
 * name. Only folders and regular files are made, and they are the caller's own, with at most
 * mode 0755. A link, a device or a name that leaves `folder` is an error, as is a cut stream. */
FW_MUST_USE bool fw_tar_unpack(fw_read_function *read, void *context, int strip, const char *folder,
                               fw_error *err);
