/* A project's page in a simple package index (PEP 503). */
#pragma once

#include "fawheel/base/text.h"

/* Appends the target of each of the page's links, with character references decoded. Those
 * of yanked files also go to `yanked`, which may be NULL. */
void fw_listing_links(const char *html, fw_strings *links, fw_strings *yanked);
/* The version of the sdist of `project`, a normalised name, that `link` leads to, for the caller
 * to free; NULL if it leads to anything else. */
FW_MUST_USE char *fw_listing_sdist_version(const char *link, const char *project);
