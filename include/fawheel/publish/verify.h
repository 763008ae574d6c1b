/* Verifying the wheels of a release. Each passes through a file with no name, one at a time. */
#pragma once

#include "fawheel/store/store.h"
#include "fawheel/term/progress.h"
#include "fawheel/wheel/verify.h"

/* All of it is borrowed. */
typedef struct {
    const char *tag;
    const fw_strings *only; /* Globs over file names; empty takes all. */
    fw_expectations expected;
    fw_progress_mode progress_mode;
    fw_color_choice color;
    const fw_cancel *cancel;
    /* Gets each verdict as it comes, while no progress is drawn. */
    void (*report)(void *context, const char *url, const fw_verdict *verdict);
    void *context;
} fw_release_verification;

/* A bad wheel is no failure. A missing release is, and FW_ERROR_NO_MATCH if `only` takes none. */
FW_MUST_USE bool fw_verify_release(fw_store *store, const fw_release_verification *verification,
                                   fw_error *err);
