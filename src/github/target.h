/* The release of one tag: a local picture of it, and the single calls that change it.
 *
 * For one thread at a time. Each change that succeeds is also made to the picture, which may move
 * its assets: hold on to ids, not to pointers. */
#ifndef FAWHEEL_GITHUB_TARGET_H
#define FAWHEEL_GITHUB_TARGET_H

#include "api.h"
#include "payload.h"

enum {
    FW_MOST_ASSETS = 1000,
};

typedef struct {
    fw_github *github;
    char *tag;
    bool as_draft; /* How to create it. */
    bool as_prerelease;
    fw_release release; /* All zeroes while there is none. */
    double listed_at;   /* When its assets were last read; 0 if the picture is in doubt. */
    bool any_published;
    bool latest_immutable; /* Of the newest published release, whatever its tag. */

    /* Set by a failure that a fresh look and another try may get past: a transient fault, or
     * another writer's change. `reply` is the answer to the last change. */
    bool may_recover;
    fw_reply reply;
} fw_target;

void fw_target_clear(fw_target *target);
bool fw_target_exists(const fw_target *target);

/* Reads the release and its assets, unless the picture is recent and beyond doubt. */
FW_MUST_USE bool fw_target_refresh(fw_target *target, fw_error *err);
/* Reads them in any case. */
FW_MUST_USE bool fw_target_reread(fw_target *target, fw_error *err);
/* Of assets that share a name, which Gitea allows, gives the oldest. NULL if there is none. */
const fw_asset *fw_target_find(const fw_target *target, const char *name);

FW_MUST_USE bool fw_target_reread_notes(fw_target *target, fw_error *err);
FW_MUST_USE bool fw_target_set_notes(fw_target *target, const char *notes, fw_error *err);
/* Turns the draft into a published release. */
FW_MUST_USE bool fw_target_publish(fw_target *target, fw_error *err);

/* Writers that race to create it end up with the same release, perhaps with assets in it. */
FW_MUST_USE bool fw_target_create(fw_target *target, fw_error *err);
/* An asset that arrives with another name, size or digest is deleted again, and a failure. */
FW_MUST_USE bool fw_target_upload(fw_target *target, const fw_payload *payload, const char *name,
                                  fw_error *err);
/* Is not paced and outlasts a cancellation, so that two in a row leave only a brief gap. */
FW_MUST_USE bool fw_target_rename(fw_target *target, int64_t id, const char *name, fw_error *err);
FW_MUST_USE bool fw_target_delete(fw_target *target, int64_t id, fw_error *err);
/* The same, but tries again after a passing fault. */
FW_MUST_USE bool fw_target_remove(fw_target *target, int64_t id, fw_error *err);

#endif
