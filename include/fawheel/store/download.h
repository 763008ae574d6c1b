/* A release's asset into a file, with progress. */
#ifndef FAWHEEL_STORE_DOWNLOAD_H
#define FAWHEEL_STORE_DOWNLOAD_H

#include "fawheel/store/github/releases.h"
#include "fawheel/term/progress.h"

/* Replaces the content of `fd`, and gives the digest of what came. */
FW_MUST_USE bool fw_download_asset(fw_github *github, const fw_asset *asset, int fd,
                                   fw_progress_row *row, fw_digest *digest, fw_error *err);

#endif
