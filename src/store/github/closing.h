/* The end of a run: what a release says about its wheels is brought up to date. */
#ifndef FAWHEEL_STORE_GITHUB_CLOSING_H
#define FAWHEEL_STORE_GITHUB_CLOSING_H

#include "manifest_update.h"

/* What a run knows and a listing may not show. */
typedef struct {
    json_t *digests; /* An object: by asset id, the SHA-256 of each file that it published. */
    json_t *records; /* An array. */
    bool uploaded;   /* It has changed the release's files. */
    fw_notes_writer *write_notes; /* May be NULL. */
    fw_strings planned;
} fw_closing;

void fw_closing_clear(fw_closing *closing);

/* Returns once a fresh listing calls for no change, or another run has written this one's part. */
FW_MUST_USE bool fw_closing_write(fw_target *target, const fw_closing *closing, fw_error *err);

#endif
