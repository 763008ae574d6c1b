/* The release whose assets are packs. For one thread at a time. */
#ifndef FAWHEEL_RUN_CACHE_RELEASE_H
#define FAWHEEL_RUN_CACHE_RELEASE_H

#include "fawheel/github/publisher.h"
#include "fawheel/run/depot.h"

/* All zeroes is none. */
typedef struct {
    const fw_depot_options *options;
    fw_releases releases;
    const fw_release *release; /* As it was on opening; NULL if there was none. */
    fw_publisher *publisher;   /* NULL if it cannot be written to. */
    json_t *settled;           /* The packs that need no upload, as keys. */
} fw_cache_release;

/* Does nothing if the options name no release. */
FW_MUST_USE bool fw_cache_release_open(fw_cache_release *self, const fw_depot_options *options,
                                       fw_error *err);
void fw_cache_release_close(fw_cache_release *self);

/* Downloads into `staging` those packs of the group that `folder` lacks. A failure is a warning. */
void fw_cache_release_fetch(fw_cache_release *self, const char *forecast, const char *folder,
                            const char *staging);
/* Uploads the pack, unless the release has it. */
FW_MUST_USE bool fw_cache_release_store(fw_cache_release *self, const char *path, fw_error *err);

#endif
