/* Putting the files of one build into a release, together. */
#pragma once

#include "target.h"

typedef struct {
    fw_payload payload;
    fw_put_outcome outcome; /* Remembers a change that went through with its answer lost. */
    fw_found found;         /* Under its name, at the last look. */
    int64_t staged;         /* The id of its sound copy under the staged name, or 0. */
    bool unconfirmed;       /* An upload under its own name may have left a copy. */
} fw_put_item;

typedef struct {
    fw_target *target;
    bool clobber;
    bool dry_run;
    fw_put *build;
    FW_ARRAY(fw_put_item) files; /* One for each of the build's, in its order. */
} fw_put_work;

/* Tries until the release has the files, or a fault lasts. Then its snapshot shows them. */
FW_MUST_USE bool fw_put_work_run(fw_put_work *work, fw_error *err);
