/* A first project file, for `init --project`. */
#pragma once

#include "args.h"

/* All zeroes is none. */
typedef struct {
    json_t *file;
    char *version; /* For a matrix. */
} fw_project_draft;

#define FW_AUTO_DRAFT FW_AUTO(fw_project_draft_clear)
void fw_project_draft_clear(fw_project_draft *draft);

/* Fetches and surveys the source at `where`: a name on PyPI, a git URL, a folder or an archive.
 * `version` may be NULL, for the newest. */
FW_MUST_USE bool fw_project_draft_make(const fw_call *call, const char *where, const char *version,
                                       fw_project_draft *draft, fw_error *err);
