/* The packs on this machine, through which kernels pass between executors and the cache release.
 *
 * A pack that is damaged or cannot be fetched costs compile time and nothing else, so that is only
 * a warning. Prefetching and publishing are for one thread, before and after the rest; that is for
 * any. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/base/signing.h"
#include "fawheel/store/store.h"
#include "fawheel/term/progress.h"

/* All of it is borrowed for the pack folder's life. */
typedef struct {
    const char *cache;   /* Its name; NULL for the default one. */
    fw_store *store;     /* With `release`. */
    const char *release; /* The tag; may be NULL. */
    bool no_sampling;    /* Then packs may hold kernels that no job will use. */
    fw_progress *progress;
    const fw_cancel *cancel;
    /* What the executors make in this run is signed. Any other pack is checked. May be NULL. */
    const fw_signing *signing;
} fw_packs_options;

typedef struct fw_packs fw_packs;

/* Fails if the folder cannot be made or the releases cannot be listed. */
FW_MUST_USE fw_packs *fw_packs_open(const fw_packs_options *options, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_packs_close(fw_packs **self);

const fw_packs_options *fw_packs_options_of(const fw_packs *self);
/* A folder for staging, from which packs can be taken without a copy. */
const char *fw_packs_folder(const fw_packs *self);

/* Checks the packs of a kernel group and fetches those that only the release has. Packs under the
 * `former` names become the group's. Call it once for each group. Here and below, a step group
 * counts as a kernel group; one that was not prefetched is neither taken nor uploaded. */
void fw_packs_prefetch(fw_packs *self, const char *kernel_group, const fw_strings *former);
/* An array of the group's name and its former ones; borrowed. */
const json_t *fw_packs_names(const fw_packs *self, const char *kernel_group);
/* Moves in the packs that a driver wrote to `folder`, and sets a key for each of their kernels
 * in `has`, which may be NULL. */
void fw_packs_take(fw_packs *self, const char *kernel_group, const char *folder, json_t *has);
/* Uploads the packs with anything that the release lacks. The error names each that failed. */
FW_MUST_USE bool fw_packs_upload(fw_packs *self, fw_error *err);
/* The same at the end of a run, where it also deletes the release's packs that newer ones cover. */
FW_MUST_USE bool fw_packs_publish(fw_packs *self, fw_error *err);

/* A new array of the lists of units in the group's packs. docs/cache.md gives their form. */
FW_MUST_USE json_t *fw_packs_unit_lists(fw_packs *self, const char *kernel_group);
/* Sets the name of each of the group's packs in `digests`, to its SHA-256. */
void fw_packs_digests(fw_packs *self, const char *kernel_group, json_t *digests);
/* A new object with a key for each member in the group's packs. */
FW_MUST_USE json_t *fw_packs_kernels(fw_packs *self, const char *kernel_group);
/* Appends the path of each pack of the group with a kernel that is no key of `has`, and sets those
 * keys. */
void fw_packs_select(fw_packs *self, const char *kernel_group, json_t *has, fw_strings *paths);
