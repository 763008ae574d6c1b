/* Bringing a release's shared files and notes up to date, beside other writers. */
#pragma once

#include "target.h"

/* What a writer knows of its puts, and a listing may not show. */
typedef struct {
    json_t *digests; /* An object: by asset id, the SHA-256 of each file. */
    bool changed;    /* They have changed the release's files. */
} fw_puts_done;

/* Returns once a fresh listing calls for no change, or another writer has merged this one's part.
 */
FW_MUST_USE bool fw_target_update(fw_target *target, const fw_update *update, fw_puts_done puts,
                                  fw_error *err);
