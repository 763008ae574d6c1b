/* The release of one tag: a local snapshot of it, and the single calls that change it.
 *
 * For one thread at a time. Each change that succeeds is also made to the snapshot, which may move
 * its assets: hold on to ids, not to pointers. */
#pragma once

#include "payload.h"
#include "releases.h"

/* Ends the name of a file that has made way for its successor. */
#define FW_RETIRED_SUFFIX ".fawheel-old"

enum {
    FW_MOST_ASSETS = 1000,
};

/* An asset's id as the key of a JSON object. */
typedef struct {
    char text[24];
} fw_id_key;

fw_id_key fw_id_key_of(int64_t id);

typedef struct {
    fw_github *github;
    char *tag;
    fw_strings shared_names;
    bool as_draft; /* How to create it. */
    bool as_prerelease;
    fw_release release;    /* All zeroes while there is none. */
    double listed_at;      /* When its assets were last read; 0 if the snapshot is in doubt. */
    bool knows_incomplete; /* The snapshot has those that could be in this writer's way. */
    bool any_published;
    bool latest_immutable; /* Of the newest published release, whatever its tag. */

    /* Objects by asset id. An asset's bytes never change, so what is known of them stays true. */
    json_t *digests; /* The SHA-256. */
    json_t *texts;

    /* Set by a failure that a fresh look and another try may get past: a transient fault, or
     * another writer's change. `reply` is the answer to the last change. */
    bool may_recover;
    fw_reply reply;
} fw_target;

void fw_target_clear(fw_target *target);
bool fw_target_exists(const fw_target *target);

/* Reads the release and its assets, unless the snapshot is recent and beyond doubt. */
FW_MUST_USE bool fw_target_refresh(fw_target *target, fw_error *err);
/* Reads them in any case. One answer has them all, so the snapshot is of one moment. */
FW_MUST_USE bool fw_target_reread(fw_target *target, fw_error *err);
/* Of assets that share a name, which Gitea allows, gives the oldest. NULL if there is none. */
const fw_asset *fw_target_find(const fw_target *target, const char *name);
/* NULL if the snapshot has none. */
const fw_asset *fw_target_find_id(const fw_target *target, int64_t id);
/* Appends the assets as the paged list has them. While others write, it can skip some. */
FW_MUST_USE bool fw_target_list(fw_target *target, fw_assets *assets, fw_reply *reply,
                                fw_error *err);
/* Sets `same` to whether the asset has this SHA-256. Downloads it if nothing else can tell. */
FW_MUST_USE bool fw_target_has_digest(fw_target *target, const fw_asset *asset, const char *sha256,
                                      bool *same, fw_error *err);

FW_MUST_USE bool fw_target_set_notes(fw_target *target, const char *notes, fw_error *err);
/* Turns the draft into a published release. */
FW_MUST_USE bool fw_target_publish(fw_target *target, fw_error *err);

/* Writers that race to create it end up with the same release, perhaps with assets in it. */
FW_MUST_USE bool fw_target_create(fw_target *target, fw_error *err);
/* An asset that arrives with another name, size or digest is deleted again, and a failure. It is
 * read back if the server gives no digest. */
FW_MUST_USE bool fw_target_upload(fw_target *target, const fw_payload *payload, const char *name,
                                  int64_t *id, fw_error *err);
/* Is not paced and outlasts a cancellation, so that two in a row leave only a brief gap. */
FW_MUST_USE bool fw_target_rename(fw_target *target, int64_t id, const char *name, fw_error *err);
FW_MUST_USE bool fw_target_delete(fw_target *target, int64_t id, fw_error *err);
/* The same, but tries again after a passing fault. */
FW_MUST_USE bool fw_target_remove(fw_target *target, int64_t id, fw_error *err);
