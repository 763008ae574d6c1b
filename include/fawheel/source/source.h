/* A project's source as one cached tar. This module is the only one that knows libgit2.
 *
 * Any number of processes may share the cache. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/source/request.h"

typedef struct {
    /* An uncompressed tar of files and symbolic links, named from the tree's root, without .git.
     * Equal trees give equal bytes. It stays in place until the source is freed. */
    char *tar_path;
    char *identity; /* The commit's 40 digits, or "sha256:" and the archive's 64. */
    char *location; /* As requested, without credentials. */
    /* From git, an array of the `path` and `commit` of each that it holds, with its `url` if the
     * repository is remote. Else NULL. */
    json_t *submodules;
    int lock; /* Private. */
} fw_source;

/* Blocks, and uses the network only for what the cache lacks. It may fork, so call it before any
 * other thread uses the network. Errors are FW_ERROR_FAILED or FW_ERROR_CANCELLED, and hold no
 * credential. */
FW_MUST_USE fw_source *fw_source_get(const fw_source_request *request, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_source_free(fw_source **source);

/* The newest release of `request->project` that the package index has a source of; for the caller
 * to free. */
FW_MUST_USE char *fw_source_newest_release(const fw_source_request *request, fw_error *err);
