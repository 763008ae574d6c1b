/* Where `fawheel pages` puts its results: a folder, a README and a branch. */
#pragma once

#include "args.h"
#include "fawheel/store/store.h"

extern const fw_option_group fw_delivery_options;

/* Finds wrong usage before any release is read. */
FW_MUST_USE bool fw_delivery_check(const fw_args *args, fw_error *err);

/* `pages` is from fw_pages_make(), and `table` is for the README. `store` may be NULL. */
FW_MUST_USE bool fw_deliver(const fw_call *call, const fw_store *store, const json_t *pages,
                            const char *table, fw_error *err);
