/* The repository that --repo names. */
#pragma once

#include "args.h"
#include "fawheel/pages/catalog.h"
#include "fawheel/publish/publisher.h"

/* Leaves `store` NULL if no repository is named. Waits are announced on stderr. */
FW_MUST_USE bool fw_cli_repository(const fw_call *call, fw_store **store, fw_error *err);

/* Reads the releases that fw_listing_options name. `store` stays NULL for a saved listing
 * without --repo. */
FW_MUST_USE bool fw_cli_listing(const fw_call *call, fw_store **store, fw_releases *releases,
                                fw_error *err);

/* Fetches a published wheel into `folder`, with its progress on stderr, and gives its path. `store`
 * may be NULL. */
FW_MUST_USE char *fw_cli_download(const fw_call *call, fw_store *store, const fw_entry *entry,
                                  const char *folder, fw_error *err);

/* What fw_publishing_options ask for. */
fw_publisher_options fw_cli_publishing(const fw_args *args);

/* For commands that have a display: waits are announced on the one that `progress` then points at.
 */
FW_MUST_USE bool fw_cli_open_store(const char *name, const fw_cancel *cancel,
                                   fw_progress **progress, fw_store **store, fw_error *err);
