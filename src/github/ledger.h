/* Writing the files of fawheel/github/ledger.h. */
#ifndef FAWHEEL_GITHUB_LEDGER_WRITING_H
#define FAWHEEL_GITHUB_LEDGER_WRITING_H

#include "target.h"

/* What a run knows and a listing may not show. */
typedef struct {
    json_t *digests; /* An object: the SHA-256 by asset id. */
    json_t *records; /* An array. */
} fw_ledger;

/* How many free places the release needs for these files, while they are replaced too. */
size_t fw_ledger_room(const fw_target *target);

void fw_ledger_note_digest(fw_ledger *ledger, const fw_asset *asset, fw_digest digest);

/* Like fw_shared_file_update(), for both files. */
FW_MUST_USE bool fw_ledger_update(const fw_ledger *ledger, fw_target *target, bool *changed,
                                  fw_error *err);

#endif
