/* Looking after an engine's cache. Only a container can reach it, so the driver does the work. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/executor/executor.h"
#include "fawheel/term/progress.h"

/* All of it is borrowed. */
typedef struct {
    const char *task;        /* "size", "prune", "check", "export" or "import". */
    const char *image;       /* Any with Python; NULL takes the one that first used the cache. */
    int64_t limit;           /* prune: the bytes that may stay. */
    const char *out;         /* export: the folder for the packs. */
    const fw_strings *packs; /* import: their paths. The result lists them in this order. */
    bool packs_checked;      /* export and import: as in fw_driver_options. */
    fw_progress *progress;
    const fw_cancel *cancel;
} fw_maintenance;

/* The driver's result (see docs/commands.md): an empty object if there is no such cache. */
FW_MUST_USE json_t *fw_maintenance_run(const fw_executor *executor,
                                       const fw_maintenance *maintenance, fw_error *err);
