/* Committing files to a branch of a remote repository, without ever forcing a push. */
#pragma once

#include "fawheel/base/cancel.h"
#include "fawheel/base/json.h"

/* The branch as it is now. */
typedef struct fw_branch_tip fw_branch_tip;

/* The text of a file there, for the caller to free; NULL if there is no such file. */
FW_MUST_USE char *fw_branch_read(const fw_branch_tip *tip, const char *path);

/* The changes to make: an object by path, of texts, and of null for files to remove. It is asked
 * again whenever someone else has pushed meanwhile. NULL, with `err`, gives up. */
typedef json_t *fw_branch_editor(const void *context, const fw_branch_tip *tip, fw_error *err);

/* All of it is borrowed. */
typedef struct {
    const char *remote; /* A git URL, which may hold a login; or the path of a bare repository. */
    const char *branch; /* It is made, with no history, if it does not exist. */
    const char *message;
    fw_branch_editor *edit;
    const void *context;
    const fw_cancel *cancel;
} fw_branch_update;

/* Sets `commit` (for the caller to free) to what was pushed, or to NULL if nothing changed.
 * It forks, so call it while no other thread runs. Errors hold no credential. */
FW_MUST_USE bool fw_branch_push(const fw_branch_update *update, char **commit, fw_error *err);
