/* Verifying wheels with their provenance. Those of a release: each passes through a file with no
 * name, one at a time. */
#pragma once

#include "fawheel/base/signing.h"
#include "fawheel/store/store.h"
#include "fawheel/term/progress.h"
#include "fawheel/wheel/verify.h"

/* All of it is borrowed. */
typedef struct {
    const char *tag;
    const fw_strings *only; /* Globs over file names; empty takes all. */
    fw_expectations expected;
    const fw_signing *signing;
    fw_progress_mode progress_mode;
    fw_color_choice color;
    const fw_cancel *cancel;
    /* Gets each verdict as it comes, while no progress is drawn. */
    void (*report)(void *context, const char *url, const fw_verdict *verdict);
    void *context;
} fw_release_verification;

/* Like fw_wheel_examine(). If `signing` checks, the provenance beside the wheel must be signed. */
FW_MUST_USE bool fw_verify_file(const char *path, fw_expectations expected,
                                const fw_signing *signing, fw_verdict *verdict, fw_error *err);

/* A bad wheel is no failure. A missing release is, and FW_ERROR_NO_MATCH if `only` takes none. */
FW_MUST_USE bool fw_verify_release(fw_store *store, const fw_release_verification *verification,
                                   fw_error *err);
