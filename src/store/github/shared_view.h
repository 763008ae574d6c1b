/* The shared files as the store's callers see them. */
#pragma once

#include "target.h"

/* Like fw_store_get_shared(). */
FW_MUST_USE bool fw_shared_view_fetch(fw_store *store, const fw_release *release, const char *name,
                                      fw_shared_view *view, fw_error *err);

/* Has each of the target's shared files merged, and writes it like fw_shared_file_write(). */
FW_MUST_USE bool fw_shared_view_merge(fw_target *target, const fw_update *update,
                                      const json_t *parts, bool again, bool *changed,
                                      fw_error *err);
