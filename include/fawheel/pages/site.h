/* Every page, as texts by their paths. The same catalog gives the same bytes. */
#ifndef FAWHEEL_PAGES_SITE_H
#define FAWHEEL_PAGES_SITE_H

#include "fawheel/pages/catalog.h"

/* Lists the other files, so that a later run can remove those that are no longer made. */
#define FW_SITE_MANIFEST ".fawheel-pages"

/* All of it is borrowed. */
typedef struct {
    const char *title;    /* May be NULL. */
    const char *base_url; /* Where the pages will be served; may be NULL. */
    bool coverage;        /* The catalog's wanted wheels come from a matrix. */
} fw_pages_options;

/* An object of strings, by relative path. */
FW_MUST_USE json_t *fw_pages_make(const fw_catalog *catalog, const fw_pages_options *options);

/* The table for a README, for the caller to free. */
FW_MUST_USE char *fw_pages_summary(const fw_catalog *catalog, const fw_pages_options *options);

/* Appends the paths in an earlier manifest (which may be NULL) that `pages` no longer has. */
void fw_pages_stale(const char *manifest, const json_t *pages, fw_strings *paths);

/* Brings `folder` up to date, touching no file but the pages. Counts those that changed. */
FW_MUST_USE bool fw_pages_write(const json_t *pages, const char *folder, size_t *changed,
                                fw_error *err);

#endif
