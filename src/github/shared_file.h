/* A small file of a release that many writers keep up to date, with no lock.
 *
 * A writer reads every copy, uploads their merger under a name of its own, deletes the copies that
 * it read, and renames its own. A copy is only ever deleted by the author of a newer one that
 * contains it, so neither a race nor a kill loses anything, and the next writer tidies up. */
#ifndef FAWHEEL_GITHUB_SHARED_FILE_H
#define FAWHEEL_GITHUB_SHARED_FILE_H

#include "target.h"

/* Appends the text of each whole copy in the release, oldest first. */
FW_MUST_USE bool fw_shared_file_read(fw_github *github, const fw_release *release, const char *name,
                                     fw_strings *copies, fw_error *err);

/* What the file should hold, given its copies; "" for no file, or NULL with `err` filled. */
typedef char *fw_shared_file_merger(const void *context, const fw_release *release,
                                    const fw_strings *copies, fw_error *err);

/* Takes the steps that the target's picture calls for, and sets `changed` if there were any.
 * The file is settled once a call on a fresh picture changes nothing. */
FW_MUST_USE bool fw_shared_file_update(fw_target *target, const char *name,
                                       fw_shared_file_merger *merge, const void *context,
                                       bool *changed, fw_error *err);

#endif
