/* index.html: search.html with its style, script and data inside. */
#include <string.h>

#include "fawheel/base/embedded.h"
#include "fawheel/base/markup.h"
#include "fawheel/project/project.h"
#include "parts.h"

static size_t folder_length(const char *url)
{
    return (size_t)(strrchr(url, '/') + 1 - url);
}

/* Nearly every URL is its release's folder and the wheel's name, and is then left out. */
static json_t *unusual_url(const fw_entry *entry, json_t *release)
{
    FW_AUTO_JSON json_t *folder = json_stringn(entry->url, folder_length(entry->url));
    if (!json_object_get(release, "folder"))
        json_object_set(release, "folder", folder);
    FW_AUTO_FREE char *file = fw_replace(entry->name, "+", "%2B");
    bool usual = json_equal(folder, json_object_get(release, "folder")) &&
                 fw_equal(entry->url + folder_length(entry->url), file);
    return json_string(usual ? "" : entry->url);
}

/* The columns are COLUMNS in search_model.js. A wheel that is only wanted has the release -1. */
static json_t *describe(const fw_entry *entry, const json_t *releases)
{
    const fw_traits *traits = &entry->traits;
    json_t *release = entry->url ? json_array_get(releases, entry->age) : NULL;
    return json_pack("[ssssssssiiIIo]", entry->name, traits->project, traits->platform,
                     traits->with_commit, traits->python, traits->torch, traits->toolkit,
                     traits->variant, (int)traits->triton, traits->glibc,
                     release ? (json_int_t)entry->age : -1,
                     (json_int_t)(release ? entry->asset->size : 0),
                     release ? unusual_url(entry, release) : json_string(""));
}

static void add_data(fw_text *out, const fw_page_set *set)
{
    const fw_catalog *catalog = set->catalog;
    json_t *releases = json_array();
    json_t *wheels = json_array();
    FW_EACH (release, catalog->releases) {
        FW_AUTO_FREE char *url = fw_safe_url((*release)->page_url);
        json_array_append_new(releases, json_pack("{ssss?}", "tag", (*release)->tag, "url", url));
    }
    FW_EACH (entry, catalog->wheels)
        if (!entry->shadowed && !entry->discarded)
            json_array_append_new(wheels, describe(entry, releases));
    FW_EACH (entry, catalog->wanted)
        if (!entry->exists)
            json_array_append_new(wheels, describe(entry, releases));
    FW_AUTO_JSON json_t *data =
        json_pack("{ss?soso}", "base", set->base_url, "releases", releases, "wheels", wheels);
    FW_AUTO_FREE char *json = json_dumps(data, JSON_COMPACT);
    /* Inside a script element, only "<" can end the text. */
    FW_AUTO_FREE char *safe = fw_replace(json, "<", "\\u003c");
    fw_text_add(out, safe);
}

/* A slot is a value, or a further file that may have slots too. */
static void fill(fw_text *out, const char *file, const fw_page_set *set)
{
    FW_AUTO_FREE char *path = fw_format("src/pages/%s", file);
    const char *rest = fw_embedded_find(path)->data;
    for (const char *open; (open = strstr(rest, "{{"));) {
        FW_AUTO_FREE char *slot = fw_copy_n(open + 2, strcspn(open + 2, "}"));
        fw_text_add_n(out, rest, (size_t)(open - rest));
        if (fw_equal(slot, "title"))
            fw_add_html(out, set->title);
        else if (fw_equal(slot, "data"))
            add_data(out, set);
        else if (fw_equal(slot, "project"))
            fw_text_add(out, fw_project_default()->name);
        else if (fw_equal(slot, "triton"))
            fw_text_add(out, fw_project_default()->variables.triton);
        else
            fill(out, slot, set);
        rest = open + strlen("{{}}") + strlen(slot);
    }
    fw_text_add(out, rest);
}

void fw_pages_add_search(const fw_page_set *set)
{
    fw_text page = {0};
    fill(&page, "search.html", set);
    fw_pages_add(set, "index.html", &page);
}
