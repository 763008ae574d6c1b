/* Every page, as texts by their paths. The same catalog gives the same bytes. */
#pragma once

#include "fawheel/pages/catalog.h"
#include "fawheel/project/facts.h"

/* All of it is borrowed. */
typedef struct {
    const char *title;    /* May be NULL. */
    const char *base_url; /* Where the pages will be served; may be NULL. */
    bool coverage;        /* The catalog's wanted wheels come from a matrix. */
    const fw_facts *facts;
    const char *torch_index; /* In place of that of the facts; may be NULL. */
} fw_pages_options;

/* In each HTML page. */
#define FW_PAGE_MARK "<meta name=\"generator\" content=\"fawheel\">"

/* An object of strings, by relative path. A store gets only the search page and the pip index. */
FW_MUST_USE json_t *fw_pages_make(const fw_catalog *catalog, const fw_pages_options *options);

/* The table for a README, for the caller to free. */
FW_MUST_USE char *fw_pages_summary(const fw_catalog *catalog, const fw_pages_options *options);
