/* Looking after an engine's cache. Only a container can reach it, so the driver does the work. */
#ifndef FAWHEEL_RUN_UPKEEP_H
#define FAWHEEL_RUN_UPKEEP_H

#include "fawheel/base/json.h"
#include "fawheel/run/progress.h"
#include "fawheel/run/site.h"

/* All of it is borrowed. */
typedef struct {
    const char *task;        /* "size", "prune", "check", "export" or "import". */
    const char *image;       /* Any with Python; NULL takes the one that first used the cache. */
    int64_t limit;           /* prune: the bytes that may stay. */
    const char *out;         /* export: the folder for the packs. */
    const fw_strings *packs; /* import: their paths. The result lists them in this order. */
    fw_progress *progress;
    const fw_cancel *cancel;
} fw_upkeep;

/* The driver's result (see docs/cache.md), which is an empty object if there is no such cache. */
FW_MUST_USE json_t *fw_upkeep_run(const fw_site *site, const fw_upkeep *upkeep, fw_error *err);

#endif
