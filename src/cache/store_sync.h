/* The release, or the store, whose assets are packs. For one thread at a time. */
#pragma once

#include "fawheel/base/signing.h"
#include "fawheel/store/store.h"

/* The caller fills the first four members, which stay its own, and zeroes the rest. */
typedef struct {
    fw_store *store;
    const char *tag; /* NULL for no release. */
    fw_progress *progress;
    const fw_signing *signing; /* May be NULL. */

    fw_releases releases;
    fw_assets assets;  /* As last listed, newest first. They belong to `releases`. */
    fw_writer *writer; /* NULL if it cannot be written to. */
    /* By name, the packs that it has or had: true where this run has seen their bytes there. */
    json_t *stored;
} fw_store_sync;

FW_MUST_USE bool fw_store_sync_open(fw_store_sync *self, fw_error *err);
void fw_store_sync_close(fw_store_sync *self);

/* "release" or "store", for messages. */
const char *fw_store_sync_noun(const fw_store_sync *self);

/* Lists the assets afresh. */
FW_MUST_USE bool fw_store_sync_list(fw_store_sync *self, fw_error *err);

/* Downloads into `staging` those packs of a group that are no keys of `held`. A signature that was
 * checked goes to `folder`. `names` is an array of the group's name, which the files get, and its
 * former ones. A failure is a warning. */
void fw_store_sync_fetch(fw_store_sync *self, const json_t *names, const json_t *held,
                         const char *folder, const char *staging);
/* Uploads the packs at `paths`, going on after a failure. The error names each that is missing. */
FW_MUST_USE bool fw_store_sync_store(fw_store_sync *self, const fw_strings *paths, fw_error *err);
/* Whether the asset's bytes are those that its name promises. Downloads it if nothing else tells.
 */
bool fw_store_sync_is_intact(fw_store_sync *self, const fw_asset *asset);

/* Deletes the packs whose every member newer packs hold, and returns how many. `groups` has for
 * each kernel group an array of its name and its former ones. `packs` has the members of the packs
 * that are known, by name; others are left alone. A failure is a warning. */
int fw_store_sync_prune(fw_store_sync *release, json_t *groups, const json_t *packs);
