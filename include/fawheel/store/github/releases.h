/* The releases of a repository, and their assets. */
#ifndef FAWHEEL_STORE_GITHUB_RELEASES_H
#define FAWHEEL_STORE_GITHUB_RELEASES_H

#include <stdint.h>

#include "fawheel/base/json.h"
#include "fawheel/base/sha256.h"
#include "fawheel/store/github/client.h"

typedef struct {
    int64_t id;
    char *name;
    int64_t size;
    fw_digest sha256;   /* Its text is empty where the server gives none. */
    char *download_url; /* For browsers and pip. A draft's stops working once it is published. */
    char *api_url;      /* May be NULL. */
    bool half_made;     /* An upload that is under way or was cut; it cannot be downloaded. */
} fw_asset;

typedef FW_ARRAY(fw_asset) fw_assets;

typedef struct {
    int64_t id;
    char *tag;
    char *title;      /* May be NULL. */
    char *notes;      /* May be NULL. */
    char *date;       /* When it was published, in ISO 8601; may be NULL. */
    char *page_url;   /* May be NULL. */
    char *upload_url; /* May be NULL. */
    bool draft;
    bool immutable;
    fw_assets assets;
} fw_release;

/* All zeroes is empty. */
typedef FW_ARRAY(fw_release) fw_releases;

#define FW_AUTO_RELEASES FW_AUTO(fw_releases_clear)

/* Appends every release with its assets, newest first, at one request for 50 releases. Drafts
 * are among them if the token may write. */
FW_MUST_USE bool fw_releases_fetch(fw_github *github, fw_releases *releases, fw_error *err);
/* Appends the releases of an array such as the API gives. */
FW_MUST_USE bool fw_releases_parse(const json_t *array, fw_releases *releases, fw_error *err);
/* A tag can have many drafts. Everyone picks the same: the published release, else the oldest
 * draft. NULL if there is none. */
fw_release *fw_releases_find(const fw_releases *releases, const char *tag);
/* Appends the releases in a saved listing: one array, or the pages that `gh api --paginate`
 * prints. Errors are FW_ERROR_USAGE. */
FW_MUST_USE bool fw_releases_read_file(const char *path, fw_releases *releases, fw_error *err);
void fw_releases_clear(fw_releases *releases);

/* Feeds the asset's bytes to `write`, which returns false with `err` filled to give up. After a
 * cut connection they come again from `offset` 0. */
typedef bool fw_asset_writer(void *context, int64_t offset, const void *bytes, size_t length,
                             fw_error *err);
FW_MUST_USE bool fw_asset_download(fw_github *github, const fw_asset *asset, fw_asset_writer *write,
                                   void *context, fw_error *err);

#endif
