/* The kinds of page. Each adds its files to the set. */
#pragma once

#include "fawheel/pages/catalog.h"
#include "fawheel/project/facts.h"

typedef struct {
    const fw_catalog *catalog;
    const char *title;
    const char *base_url; /* Safe, and without a final slash; may be NULL. */
    json_t *pages;
    const fw_facts *facts;
    const char *torch_index; /* Like `base_url`, but NULL only if it is no web address. */
} fw_page_set;

/* Takes the text, and leaves it empty. */
static inline void fw_pages_add(const fw_page_set *set, const char *path, fw_text *text)
{
    json_object_set_new(set->pages, path, fw_json_text(fw_text_string(text)));
    fw_text_clear(text);
}

void fw_pages_add_history(const fw_page_set *set); /* With each release's notes. */
void fw_pages_add_packages(const fw_page_set *set);
void fw_pages_add_coverage(const fw_page_set *set);
void fw_pages_add_index(const fw_page_set *set);
void fw_pages_add_search(const fw_page_set *set);

/* By platform, how many of the wanted wheels exist. */
void fw_coverage_add_table(fw_text *out, const fw_catalog *catalog);
