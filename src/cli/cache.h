/* What the `cache` commands have in common. */
#pragma once

#include "build.h"
#include "fawheel/cache/maintenance.h"

/* Runs the task on the command line's engine and cache, and gives its result. */
FW_MUST_USE json_t *fw_cache_maintain(const fw_call *call, fw_maintenance maintenance,
                                      fw_error *err);
/* Copies the numbers with these space-separated names; those that `result` lacks become 0. */
void fw_cache_copy_counts(json_t *document, const json_t *result, const char *names);
