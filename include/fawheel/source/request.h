/* Which source is wanted, and how its fetching is watched. */
#pragma once

#include <stdint.h>

#include "fawheel/base/cancel.h"
#include "fawheel/base/text.h"

#define FW_SOURCE_IDLE_SECONDS 120
#define FW_GIT_HEAD "HEAD" /* The newest commit of the default branch. */

/* `step` is a phrase such as "fetching https://example.org/x.git". `done` and `total` share a
 * unit; a total of 0 is unknown. One step is reported many times, and cached work never. */
typedef void fw_source_progress(void *context, const char *step, int64_t done, int64_t total);

/* Everything is borrowed for the call. */
typedef struct {
    const char *project;  /* Its normalised name on a package index. */
    const char *location; /* A git URL, the path of a folder or a source archive, or "pypi". */
    const char *ref;      /* A tag such as "v2.8.3", 7 to 40 digits of a commit, or FW_GIT_HEAD. */
    const char *version;  /* "2.8.3": what an archive must hold. NULL for a commit. */
    const char *version_file; /* Where an archive has __version__; may be NULL. */
    bool takes_working_tree;  /* Of a git repository at a path, unless `ref` is a commit. */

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
