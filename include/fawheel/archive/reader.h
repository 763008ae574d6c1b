/* Reading an archive member by member, in constant memory. Names are UTF-8 in every locale. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "fawheel/base/error.h"

/* A source of bytes: gives their count, 0 at the end, or -1 with `err` filled. */
typedef ssize_t fw_read_function(void *context, void *buffer, size_t size, fw_error *err);

typedef enum {
    FW_MEMBER_FILE,
    FW_MEMBER_FOLDER,
    FW_MEMBER_SYMLINK,
    FW_MEMBER_HARDLINK,
    FW_MEMBER_SPECIAL, /* A device, pipe or socket. */
} fw_member_kind;

/* The strings are valid until the next member is asked for. */
typedef struct {
    const char *name;   /* As stored: it may be repeated or unsafe. */
    const char *target; /* Of a link; else NULL. */
    fw_member_kind kind;
    mode_t mode;  /* The permission bits. */
    int64_t size; /* As the archive claims. */
} fw_member;

typedef struct fw_archive fw_archive;

/* Opens a zip, or a tar that is plain or packed by gzip, bzip2, xz or zstd. The content decides,
 * not the name. Errors of this module leave it to the caller to name the archive. */
FW_MUST_USE fw_archive *fw_archive_open(const char *path, fw_error *err);
/* Opens a zip and nothing else. */
FW_MUST_USE fw_archive *fw_archive_open_zip(const char *path, fw_error *err);
/* Opens a plain tar that arrives from `read`, whose errors are passed on as they are. */
FW_MUST_USE fw_archive *fw_archive_open_stream(fw_read_function *read, void *context,
                                               fw_error *err);

/* Moves on: 1 with `member` filled, 0 at the end, or -1 with `err` filled. An archive that is cut
 * short is an error wherever the cut lies. */
FW_MUST_USE int fw_archive_next(fw_archive *archive, fw_member *member, fw_error *err);
/* An fw_read_function over an fw_archive's current member. A zip member's wrong CRC is an error. */
FW_MUST_USE ssize_t fw_archive_read(void *archive, void *buffer, size_t size, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_archive_close(fw_archive **archive);

/* `name` without empty and "." parts, for the caller to free; "" is the archive's root.
 * A name that is absolute or has a ".." part is an error. */
FW_MUST_USE char *fw_archive_safe_name(const char *name, fw_error *err);

/* Unpacks up to `capacity` bytes from the start of a stream, of which only a start need be given.
 * Returns their count, which is 0 for anything that is not zstd. */
size_t fw_zstd_start(const void *packed, size_t packed_size, void *out, size_t capacity);
