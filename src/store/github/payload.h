/* A local file on its way into a release. */
#pragma once

#include "fawheel/store/release.h"
#include "releases.h"

/* The file stays open, so the bytes that were hashed are those sent, even if it is replaced. */
typedef struct {
    const char *name; /* Points into the path. */
    int fd;
    int64_t size;
    fw_digest sha256;
    fw_put_progress *progress; /* May be NULL. */
    void *context;
} fw_payload;

/* Checks, opens and hashes the file. The caller closes `fd`, after a failure too. */
FW_MUST_USE bool fw_payload_open(fw_payload *payload, const char *path, const fw_cancel *cancel,
                                 fw_error *err);

/* Sets `alike` to whether the asset is the payload, or its start, but for `most_differing` bytes.
 * Downloads as much as it takes to tell. */
FW_MUST_USE bool fw_payload_resembles(const fw_payload *payload, fw_github *github,
                                      const fw_asset *asset, int64_t most_differing, bool *alike,
                                      fw_error *err);

/* Like fw_store_check_file(): a readable file, of a size that GitHub takes and with a name that it
 * keeps. */
FW_MUST_USE bool fw_payload_check(const char *path, fw_error *err);
