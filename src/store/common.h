/* The rules that all back ends share. */
#pragma once

#include "backend.h"

/* What a store has under the name of a file that is put. */
typedef enum {
    FW_FOUND_NOTHING,
    FW_FOUND_SAME,
    FW_FOUND_OTHER,
} fw_found;

/* A put, as far as the rules for twins ask. */
typedef struct {
    const fw_put *put;
    bool clobber;
    fw_found first; /* For its first file. */
    bool any_other; /* Whether any of its files meets other bytes. */
} fw_put_state;

bool fw_is_twin_name(const char *name);
/* Whether a file of the same cell, which neither the put nor its `digests` have, is of another
 * build. */
bool fw_put_is_foreign(fw_put_state state, const char *name);
/* Whether the put may replace or remove the file `name`. `place` is the store, for the error. */
FW_MUST_USE bool fw_put_may_displace(fw_put_state state, const char *name, const char *place,
                                     fw_error *err);

/* The text to put as this sidecar, or NULL. `has` are those that its bytes have in the store. */
const char *fw_sidecar_due(const fw_put_file *file, fw_sidecar sidecar, const bool *has);

/* Fails if the file's statement says nothing of the build, and the published one `tells` of it. */
FW_MUST_USE bool fw_put_keeps_provenance(const fw_put_file *file, bool tells, fw_error *err);

/* An fw_asset_sink for an fw_text, with a limit that suits sidecars and pages. */
fw_asset_sink fw_sink_to_text;

/* Reads FAWHEEL_WAIT_PERCENT as a factor. */
FW_MUST_USE bool fw_read_wait_scale(double *scale, fw_error *err);
/* Between 1 and 1.25 times as long, so that writers who collided do not come back together. */
double fw_backoff_spread(double seconds);
