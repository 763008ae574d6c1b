/* The one object that says which files a store has. A file counts once this names it, so a build's
 * files appear and are replaced together. docs/stores.md has its format. */
#pragma once

#include "objects.h"

#define FW_LISTING_KEY "fawheel-store.jsonl"
#define FW_FILES_FOLDER "files/"

/* All zeroes is that of an empty store. */
typedef struct {
    fw_object object;   /* As it was read. */
    int64_t serial;     /* The greatest so far. */
    json_t *settings;   /* Those of the pages; may be NULL. */
    fw_strings retired; /* The paths of files that it no longer names, until they are deleted. */
    fw_assets assets;   /* Oldest first, with no `download_url`. */
} fw_listing;

#define FW_AUTO_LISTING FW_AUTO(fw_listing_clear)
void fw_listing_clear(fw_listing *listing);

/* Whether a file may have this name: it is safe in a path, a key and JSON. */
bool fw_listing_takes_name(const char *name);
/* Whether it can hold this as `requires_python`. */
bool fw_listing_takes_range(const char *range);

/* Fills the zeroed `listing`. */
FW_MUST_USE bool fw_listing_parse(const char *text, fw_listing *listing, fw_error *err);
FW_MUST_USE char *fw_listing_text(const fw_listing *listing);

/* Brings `listing` up to date. */
FW_MUST_USE bool fw_listing_read(fw_objects *objects, fw_listing *listing, fw_error *err);
/* Writes it, unless another writer has since it was read: that sets `lost`. */
FW_MUST_USE bool fw_listing_write(fw_objects *objects, fw_listing *listing, bool *lost,
                                  fw_error *err);

/* Takes an asset out, and notes its path in `retired`. */
void fw_listing_retire(fw_listing *listing, fw_asset *asset);
/* Deletes the file at `path` and its sidecars. */
FW_MUST_USE bool fw_listing_delete_file(fw_objects *objects, const char *path, fw_error *err);
/* Marks as `incomplete` the assets whose files someone has deleted. */
FW_MUST_USE bool fw_listing_mark_missing(fw_objects *objects, fw_listing *listing, fw_error *err);
