/* What a run works with. */
#pragma once

#include "fawheel/protocol/call.h"
#include "fawheel/publish/publisher.h"

/* All of it is borrowed. */
typedef struct {
    fw_executors executors; /* Open; at least one. */
    json_t *pins;           /* See plan/pins.h. A run on several machines adds to them. */
    const char *out;
    const char *cache;         /* Names the pack folder; NULL for the default one. */
    fw_driver_options driver;  /* What holds for every job. */
    const json_t *interpreter; /* See fw_bundle; may be NULL. */
    int64_t containers;        /* The most at a time on one engine; 0 leaves that to its budget. */
    bool slots_forced;         /* The user set MAX_JOBS, so memory does not limit the compilers. */
    bool force;
    bool fail_fast;
    bool emulate;
    double deadline; /* On the clock of fw_now(); 0 for none. */

    fw_store *store;                 /* May be NULL. Wheels in its releases are not built. */
    fw_publisher_options publishing; /* Nothing is uploaded without a tag. */
    fw_store *cache_store;           /* Has the release */
    const char *cache_release;       /* of this tag, which holds packs; may be NULL. */

    const fw_signing *signing; /* For packs and provenance; may be NULL. */

    fw_progress *progress;
    const fw_cancel *cancel;
} fw_run_options;
