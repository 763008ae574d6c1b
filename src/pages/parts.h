/* The parts of the site. Each adds its files to `pages`. */
#ifndef FAWHEEL_PAGES_PARTS_H
#define FAWHEEL_PAGES_PARTS_H

#include "fawheel/pages/site.h"

typedef struct {
    const fw_catalog *catalog;
    const char *title;
    const char *base_url; /* Safe, and without a final slash; may be NULL. */
    json_t *pages;
} fw_site_draft;

/* Takes the text, and leaves it empty. */
void fw_site_add(const fw_site_draft *site, const char *path, fw_text *text);

void fw_site_add_history(const fw_site_draft *site); /* With each release's notes. */
void fw_site_add_packages(const fw_site_draft *site);
void fw_site_add_coverage(const fw_site_draft *site);
void fw_site_add_index(const fw_site_draft *site);
void fw_site_add_search(const fw_site_draft *site);

/* By platform, how many of the wanted wheels exist. */
void fw_coverage_add_table(fw_text *out, const fw_catalog *catalog);

#endif
