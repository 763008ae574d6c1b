/* flash-attention's source as one cached tar. This module is the only one that knows libgit2.
 *
 * Any number of processes may share the cache. */
#ifndef FAWHEEL_SOURCE_SOURCE_H
#define FAWHEEL_SOURCE_SOURCE_H

#include <stdint.h>

#include "fawheel/base/cancel.h"
#include "fawheel/base/text.h"

#define FW_SOURCE_IDLE_SECONDS 120

/* `step` is a phrase such as "fetching https://example.org/x.git". `done` and `total` share a
 * unit; a total of 0 is unknown. One step is reported many times, and cached work never. */
typedef void fw_source_progress(void *context, const char *step, int64_t done, int64_t total);

/* Everything is borrowed for the call. */
typedef struct {
    const char *location; /* A git URL or path, the path of a source archive, or "pypi". */
    const char *ref;      /* A tag such as "v2.8.3", or 7 to 40 digits of a commit. */
    const char *version;  /* "2.8.3": what an archive must hold. NULL for a commit. */

    /* Paths from the tree's root, such as "csrc/cutlass". A submodule is included only if it is
     * needed. An unneeded path is left out even if it is a plain folder. A path that the tree
     * does not have is ignored. */
    fw_strings needed;
    fw_strings unneeded;

    int idle_seconds; /* Give up on a server that is silent for this long; 0 for the default. */
    const fw_cancel *cancel;
    fw_source_progress *on_progress; /* May be NULL. */
    void *context;
} fw_source_request;

typedef struct {
    /* An uncompressed tar of files and symbolic links, named from the tree's root, without .git.
     * Equal trees give equal bytes. It stays in place until the source is freed. */
    char *tar_path;
    char *identity; /* The commit's 40 digits, or "sha256:" and the archive's 64. */
    char *location; /* As requested, without credentials. */
    int lock;       /* Private. */
} fw_source;

/* Blocks, and uses the network only for what the cache lacks. It may fork, so call it before any
 * other thread uses the network. Errors are FW_ERROR_FAILED or FW_ERROR_CANCELLED, and hold no
 * credential. */
FW_MUST_USE fw_source *fw_source_get(const fw_source_request *request, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_source_free(fw_source **source);

/* The bytes in the cache's mirrors, downloads and tars. */
FW_MUST_USE bool fw_source_cache_size(int64_t *bytes, fw_error *err);
/* Removes the least recently used entries until at most `keep_bytes` remain, and says how much
 * that freed. Entries in use stay, so more may remain. */
FW_MUST_USE bool fw_source_cache_prune(int64_t keep_bytes, int64_t *freed_bytes, fw_error *err);

#endif
