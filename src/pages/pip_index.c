/* whl/LABEL/: a simple package index (PEP 503) for each label. On one index for all of them, pip
 * would take whichever label sorts highest. */
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/markup.h"
#include "fawheel/pages/pages.h"
#include "fawheel/project/project.h"
#include "parts.h"
#include "recipes.h"
#include "tables.h"

typedef struct {
    char *label;
    const fw_entry *entry;
} listing;

typedef FW_ARRAY(listing) listings;

static void listings_clear(listings *all)
{
    FW_EACH (one, *all)
        free(one->label);
    free(all->items);
}

static int by_label(const void *a, const void *b)
{
    const listing *first = a;
    const listing *second = b;
    int order = fw_natural_order(first->label, second->label);
    if (!order)
        order = strcmp(first->entry->traits.project, second->entry->traits.project);
    if (!order)
        order = fw_traits_order(&first->entry->traits, &second->entry->traits);
    return order ? order : strcmp(first->entry->name, second->entry->name);
}

/* For a label that ends in a commit; NULL for any other. */
static char *without_commit(const fw_traits *traits)
{
    const char *commit = strstr(traits->label, "git");
    bool has_commit =
        commit && !*traits->variant && !fw_equal(traits->with_commit, traits->version);
    return has_commit && !strchr(commit, '.')
               ? fw_copy_n(traits->label, (size_t)(commit - traits->label))
               : NULL;
}

static bool is_offered(const fw_entry *entry)
{
    return *entry->traits.label && !entry->shadowed && !entry->discarded;
}

/* Hashes do not sort by age, so the label without one gets only each platform's newest commit. */
static void add_newest_commits(const fw_entries *wheels, listings *all)
{
    FW_AUTO_JSON json_t *newest = json_object();
    for (int pass = 0; pass < 2; pass++) {
        FW_EACH (entry, *wheels) {
            FW_AUTO_FREE char *label = is_offered(entry) ? without_commit(&entry->traits) : NULL;
            if (!label)
                continue;
            FW_AUTO_FREE char *key =
                fw_format("%s %s %s", label, entry->traits.project, entry->traits.platform);
            const json_t *known = json_object_get(newest, key);
            const fw_entry *best = known ? &wheels->items[json_integer_value(known)] : NULL;
            if (pass == 0 && (!best || fw_entry_age_order(entry, best) < 0))
                json_object_set_new(newest, key, json_integer(entry - wheels->items));
            if (pass == 1 && best && fw_equal(best->traits.with_commit, entry->traits.with_commit))
                *FW_APPEND(*all) = (listing){FW_STEAL(label), entry};
        }
    }
}

static void begin_page(fw_text *out, const char *title)
{
    fw_text_add(out, "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                     "<meta name=\"pypi:repository-version\" content=\"1.0\">\n" FW_PAGE_MARK "\n"
                     "<meta name=\"viewport\" content=\"width=device-width\">\n"
                     "<meta name=\"color-scheme\" content=\"light dark\">\n<title>");
    fw_add_html(out, title);
    fw_text_add(out, "</title>\n<h1>");
    fw_add_html(out, title);
    fw_text_add(out, "</h1>\n");
}

static void add_attribute(fw_text *out, const char *name, const char *value)
{
    if (!value)
        return;
    fw_text_printf(out, " %s=\"", name);
    fw_add_html(out, value);
    fw_text_add(out, "\"");
}

/* Of a wheel that came with no word of it, its project's rules tell what its setup.py asks for. */
static const char *requires_python(const fw_page_set *set, const fw_entry *entry)
{
    const fw_traits *traits = &entry->traits;
    if (entry->asset->requires_python || entry->asset->path)
        return entry->asset->requires_python;
    const char *range = fw_json_string(
        fw_facts_wheel_rules(set->facts, traits->project, traits->version), "python");
    return range && fw_starts_with(range, ">=") && !strchr(range, ',') ? range : NULL;
}

static void add_file(fw_text *out, const fw_page_set *set, const fw_entry *entry)
{
    if (!entry->url) {
        fw_text_printf(out, "Not built yet: %s<br>\n", entry->name);
        return;
    }
    const fw_asset *asset = entry->asset;
    FW_AUTO_FREE char *link =
        fw_format("%s%s%s%s", set->catalog->in_store ? "../../../" : "", entry->url,
                  *asset->sha256.hex ? "#sha256=" : "", asset->sha256.hex);
    FW_AUTO_FREE char *metadata = asset->metadata_sha256
                                      ? fw_format("sha256=%s", asset->metadata_sha256)
                                      : fw_copy(asset->has[FW_SIDECAR_METADATA] ? "true" : NULL);
    fw_text_add(out, "<a");
    add_attribute(out, "href", link);
    add_attribute(out, "data-requires-python", requires_python(set, entry));
    add_attribute(out, "data-core-metadata", metadata);
    add_attribute(out, "data-upload-time",
                  asset->uploaded ? asset->uploaded : entry->release->date);
    fw_text_printf(out, ">%s</a><br>\n", entry->name);
}

static void add_recipes(fw_text *out, const fw_page_set *set, const char *label,
                        const fw_traits *traits)
{
    FW_AUTO_TEXT fw_text lines = {0};
    fw_recipes_add(&lines, set, label, traits);
    fw_text_add(out, "<pre>");
    fw_add_html(out, lines.data);
    fw_text_add(out, "</pre>\n");
    if (!set->base_url)
        fw_text_add(
            out,
            "<script>for (const lines of document.querySelectorAll(\"pre\")) lines.textContent = "
            "lines.textContent.replaceAll(\"" FW_SOME_ADDRESS
            "/\", () => new URL(\"../..\", location));</script>\n");
}

/* A bucket serves no folder's page. */
static const char *folder_page(const fw_page_set *set)
{
    return set->catalog->in_store ? "/index.html" : "/";
}

static void finish_page(const fw_page_set *set, const char *label, const char *project,
                        fw_text *page)
{
    FW_AUTO_FREE char *path =
        fw_format("whl/%s/%s%sindex.html", label, project, *project ? "/" : "");
    fw_pages_add(set, path, page);
}

/* Writes the page of the project at `first`, adds it to its label's, and gives the next one. */
static const listing *add_project(const fw_page_set *set, const listing *first, const listing *end,
                                  fw_text *label_page)
{
    const char *project = first->entry->traits.project;
    const fw_traits *newest = NULL;
    fw_text page = {0};
    begin_page(&page, project);
    const listing *one = first;
    for (; one < end && fw_equal(one->label, first->label) &&
           fw_equal(one->entry->traits.project, project);
         one++) {
        add_file(&page, set, one->entry);
        if (one->entry->url &&
            (!newest || fw_natural_order(one->entry->traits.version, newest->version) > 0))
            newest = &one->entry->traits;
    }
    if (first->entry->traits.triton) {
        FW_AUTO_FREE char *note =
            fw_format("<p>A Triton wheel works only with <code>%s=TRUE</code> at run time.</p>\n",
                      fw_project_default()->variables.triton);
        fw_text_add(&page, note);
        fw_text_add(label_page, note);
    }
    finish_page(set, first->label, project, &page);
    fw_text_printf(label_page, "<h2><a href=\"%s%s\">%s</a></h2>\n", project, folder_page(set),
                   project);
    if (newest)
        add_recipes(label_page, set, first->label, newest);
    return one;
}

/* With --index-url, pip looks nowhere else for what a wheel needs beside the user's torch. */
static void add_links(const fw_page_set *set, const char *label, fw_text *label_page)
{
    const char *name;
    json_t *link;
    json_object_foreach (json_object_get(fw_project_default()->index, "links"), name, link) {
        FW_AUTO_FREE char *path = fw_format("whl/%s/%s/index.html", label, name);
        if (json_object_get(set->pages, path))
            continue;
        const char *url = fw_json_string(link, "url");
        const char *file = fw_base_name(url);
        fw_text page = {0};
        begin_page(&page, name);
        fw_text_printf(&page, "<a href=\"%s\" data-requires-python=\"&gt;=%s\"", url,
                       fw_json_string(link, "oldest_python"));
        add_attribute(&page, "data-upload-time", fw_json_string(link, "uploaded"));
        fw_text_printf(&page, ">%.*s</a><br>\n", (int)strcspn(file, "#"), file);
        fw_pages_add(set, path, &page);
        fw_text_printf(label_page, "<p>Also <a href=\"%s%s\">%s</a>, as a link to PyPI.</p>\n",
                       name, folder_page(set), name);
    }
}

void fw_pages_add_index(const fw_page_set *set)
{
    FW_AUTO(listings_clear) listings all = {0};
    FW_EACH (entry, set->catalog->wheels)
        if (is_offered(entry))
            *FW_APPEND(all) = (listing){fw_copy(entry->traits.label), entry};
    FW_EACH (entry, set->catalog->wanted)
        if (is_offered(entry) && !entry->exists)
            *FW_APPEND(all) = (listing){fw_copy(entry->traits.label), entry};
    add_newest_commits(&set->catalog->wheels, &all);

    fw_text top = {0};
    begin_page(&top, set->title);
    fw_text_add(&top, "<p>Each of these is a package index, for one toolkit and one torch.</p>\n");
    if (all.items)
        qsort(all.items, all.count, sizeof *all.items, by_label);
    for (const listing *one = all.items; one && one < all.items + all.count;) {
        const char *label = one->label;
        fw_text page = {0};
        begin_page(&page, label);
        while (one < all.items + all.count && fw_equal(one->label, label))
            one = add_project(set, one, all.items + all.count, &page);
        add_links(set, label, &page);
        finish_page(set, label, "", &page);
        fw_text_printf(&top, "<a href=\"%s%s\">%s</a><br>\n", label, folder_page(set), label);
    }
    fw_pages_add(set, "whl/index.html", &top);
}
