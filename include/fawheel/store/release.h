/* What a store holds: releases, each with its files. */
#pragma once

#include <stdint.h>

#include "fawheel/base/sha256.h"

/* The small files that may lie beside an asset, under its name and a suffix. */
typedef enum {
    FW_SIDECAR_METADATA,
    FW_SIDECAR_RECORD,
    FW_SIDECAR_PROVENANCE,
    FW_SIDECAR_PROVENANCE_SIGNATURE,
    FW_SIDECAR_SIGNATURE,
    FW_SIDECAR_COUNT,
} fw_sidecar;

extern const char *const fw_sidecar_suffixes[FW_SIDECAR_COUNT];
/* That of the file with this name or path, for the caller to free. */
FW_MUST_USE char *fw_sidecar_name(const char *file, fw_sidecar sidecar);

/* The build type in provenance that was made without a record. */
#define FW_BARE_STATEMENT "urn:fawheel:upload:1"

typedef struct {
    int64_t serial; /* Greater for a later upload. Other bytes get another. */
    char *name;
    int64_t size;
    fw_digest sha256;   /* Its text is empty where the store gives none. */
    char *download_url; /* For browsers and pip. A draft's stops working once it is published. */
    bool incomplete;    /* An upload that is under way or was cut; it cannot be downloaded. */
    bool has[FW_SIDECAR_COUNT];
    /* Each of these may be NULL. */
    char *own_url;         /* For the back end alone. */
    char *path;            /* From the top of a store that has no releases. */
    char *uploaded;        /* In ISO 8601. */
    char *metadata_sha256; /* Of that sidecar. */
    char *requires_python;
} fw_asset;

typedef FW_ARRAY(fw_asset) fw_assets;

typedef struct {
    int64_t serial; /* Greater for one that was made later. */
    char *tag;
    char *title;    /* May be NULL. */
    char *notes;    /* May be NULL. */
    char *date;     /* When it was published, in ISO 8601; may be NULL. */
    char *page_url; /* May be NULL. */
    bool draft;
    bool immutable;
    fw_assets assets;
    char *own_url; /* For the back end alone; may be NULL. */
} fw_release;

/* All zeroes is empty. */
typedef FW_ARRAY(fw_release) fw_releases;

/* A tag can have many drafts. Everyone picks the same: the published release, else the oldest
 * draft. NULL if there is none. */
fw_release *fw_releases_find(const fw_releases *releases, const char *tag);

/* Its complete asset of this name, or NULL. */
const fw_asset *fw_release_asset(const fw_release *release, const char *name);
bool fw_release_has(const fw_release *release, const char *name);

#define FW_AUTO_RELEASES FW_AUTO(fw_releases_clear)
void fw_releases_clear(fw_releases *releases);
void fw_release_clear(fw_release *release);
void fw_assets_clear(fw_assets *assets);
void fw_asset_clear(fw_asset *asset);
