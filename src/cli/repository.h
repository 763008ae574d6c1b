/* The store that --repo or --store names, and the keys of --sign-key and --allowed-signers. */
#pragma once

#include "args.h"
#include "fawheel/pages/catalog.h"
#include "fawheel/publish/publisher.h"

/* Fills the address and kind: --store; else --repo; else GITHUB_REPOSITORY once --tag is given;
 * else the address is NULL. --tag without any of them fails. */
FW_MUST_USE bool fw_cli_store_named(const fw_call *call, fw_store_options *options, fw_error *err);
/* Opens that one, or leaves `store` NULL. Waits are announced on stderr. */
FW_MUST_USE bool fw_cli_store(const fw_call *call, fw_store **store, fw_error *err);
/* For commands that have a display: waits are announced on the one that `progress` then points at.
 * `options` need only their address and kind. */
FW_MUST_USE bool fw_cli_open_store(fw_store_options options, const fw_cancel *cancel,
                                   fw_progress **progress, fw_store **store, fw_error *err);
/* The release that is meant, if any. `store` may be NULL. */
const char *fw_cli_tag(const fw_args *args, const fw_store *store);
/* Fails unless --tag or --store is given. */
FW_MUST_USE bool fw_cli_require_tag(const fw_args *args, fw_error *err);

/* Whether an option names published wheels to look at. */
bool fw_cli_has_listing(const fw_args *args);
/* fw_store_list(), which also fails where there is no store. */
FW_MUST_USE bool fw_cli_list(fw_store *store, fw_releases *releases, fw_error *err);
/* Reads the releases that fw_listing_options name. `store` stays NULL for a saved listing
 * without --repo. */
FW_MUST_USE bool fw_cli_listing(const fw_call *call, fw_store **store, fw_releases *releases,
                                fw_error *err);

/* Fills the zeroed `signing`. */
FW_MUST_USE bool fw_cli_signing(const fw_call *call, fw_signing *signing, fw_error *err);
/* If `signing` checks, the published wheel must be signed, and `digest` is then the signed one.
 * `store` may be NULL here and below. */
FW_MUST_USE bool fw_cli_check_signer(const fw_call *call, fw_store *store, const fw_entry *entry,
                                     const fw_signing *signing, fw_digest *digest, fw_error *err);
/* Fetches a published wheel into `folder`, with its progress on stderr, and gives its path. An
 * empty `digest` stands for the listed one. */
FW_MUST_USE char *fw_cli_download(const fw_call *call, fw_store *store, const fw_entry *entry,
                                  fw_digest digest, const char *folder, fw_error *err);

/* What fw_publishing_options ask for, but for the signing. */
fw_publisher_options fw_cli_publishing(const fw_args *args, const fw_store *store);
