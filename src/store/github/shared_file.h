/* A small file of a release that many writers keep up to date, with no lock.
 *
 * A writer reads every copy, uploads their merger under a name of its own, deletes the copies that
 * it read, and renames its own. A copy is only ever deleted by the author of a newer one that
 * contains it, so neither a race nor a kill loses anything, and the next writer tidies up. A copy's
 * name has the hash of its text, so one that the server stored badly is never believed. */
#pragma once

#include "target.h"

typedef struct {
    int64_t id;
    bool in_place; /* It has the file's own name. */
    char *text;    /* NULL if the server stored it badly. */
} fw_shared_copy;

/* Oldest first. All zeroes is empty. */
typedef FW_ARRAY(fw_shared_copy) fw_shared_copies;

#define FW_AUTO_COPIES FW_AUTO(fw_shared_copies_clear)
void fw_shared_copies_clear(fw_shared_copies *copies);

bool fw_shared_file_is_copy(const char *name, const fw_asset *asset);

/* Appends each whole copy in the release. `texts` keeps by asset id what has been downloaded. */
FW_MUST_USE bool fw_shared_file_fetch(fw_github *github, const fw_release *release,
                                      const char *name, json_t *texts, fw_shared_copies *copies,
                                      fw_error *err);
/* The same for a writer, which also deletes the half-made ones. */
FW_MUST_USE bool fw_shared_file_read(fw_target *target, const char *name, fw_shared_copies *copies,
                                     fw_error *err);

/* Sets `id` to a sound copy with this text, which is uploaded unless the release has it. */
FW_MUST_USE bool fw_shared_file_add(fw_target *target, const char *name, const char *text,
                                    int64_t *id, fw_error *err);

/* Puts `text` in the place of the `old` copies, and sets `changed` if that took any step. "" is no
 * file. The file is settled once this changes nothing on a fresh snapshot. */
FW_MUST_USE bool fw_shared_file_write(fw_target *target, const char *name,
                                      const fw_shared_copies *old, const char *text, bool *changed,
                                      fw_error *err);
