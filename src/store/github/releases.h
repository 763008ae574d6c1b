/* Reading releases and their assets. */
#pragma once

#include "api.h"

/* Like fw_store_list(), at one request for 50 releases. */
FW_MUST_USE bool fw_releases_fetch(fw_store *store, fw_releases *releases, fw_error *err);
FW_MUST_USE bool fw_asset_download(fw_store *store, const fw_asset *asset, fw_asset_sink *write,
                                   void *context, fw_error *err);

/* Single objects of the API. Each appends to its list, or fails if a needed member is absent. */
FW_MUST_USE bool fw_release_parse(const json_t *object, fw_releases *releases, fw_error *err);
FW_MUST_USE bool fw_asset_parse(const json_t *object, fw_assets *assets, fw_error *err);
FW_MUST_USE bool fw_assets_parse(const json_t *array, fw_assets *assets, fw_error *err);
FW_MUST_USE bool fw_releases_parse(const json_t *array, fw_releases *releases, fw_error *err);
