#include "fawheel/pages/pages.h"

#include <string.h>

#include "fawheel/base/markup.h"
#include "fawheel/base/redact.h"
#include "fawheel/pages/own_files.h"
#include "fawheel/project/project.h"
#include "parts.h"

static char *public_folder(const char *url)
{
    FW_AUTO_FREE char *shown = url ? fw_redact(url) : NULL;
    char *safe = fw_safe_url(shown);
    while (safe && fw_ends_with(safe, "/"))
        safe[strlen(safe) - 1] = '\0';
    return safe;
}

json_t *fw_pages_make(const fw_catalog *catalog, const fw_pages_options *options)
{
    FW_AUTO_FREE char *base_url = public_folder(options->base_url);
    FW_AUTO_FREE char *torch_index =
        public_folder(options->torch_index ? options->torch_index
                                           : fw_facts_default(options->facts, "torch_index"));
    bool has_others = false;
    FW_EACH (entry, catalog->wheels)
        has_others |= !json_object_get(fw_project_default()->wheel_checks, entry->traits.project);
    FW_AUTO_FREE char *title =
        fw_format("%s wheels", has_others ? "GPU extension" : fw_project_default()->title);
    const fw_page_set set = {catalog,        options->title ? options->title : title,
                             base_url,       json_object(),
                             options->facts, torch_index};
    fw_pages_add_search(&set);
    fw_pages_add_index(&set);
    if (catalog->in_store)
        return set.pages;
    fw_pages_add_packages(&set);
    fw_pages_add_history(&set);
    if (options->coverage)
        fw_pages_add_coverage(&set);
    json_object_set_new(set.pages, ".nojekyll", json_string(""));

    FW_AUTO_FREE char *manifest = fw_pages_manifest(set.pages);
    json_object_set_new(set.pages, FW_PAGES_MANIFEST, fw_json_text(manifest));
    return set.pages;
}

char *fw_pages_summary(const fw_catalog *catalog, const fw_pages_options *options)
{
    fw_text text = {0};
    if (options->coverage) {
        fw_coverage_add_table(&text, catalog);
        return fw_text_take(&text);
    }
    fw_text_add(&text, "| Platform | Wheels |\n|---|--:|\n");
    const fw_entries *wheels = &catalog->wheels;
    for (size_t i = 0, builds = 0; i < wheels->count; i++) {
        const fw_traits *traits = &wheels->items[i].traits;
        bool last = i + 1 == wheels->count;
        const fw_traits *next = &wheels->items[i + !last].traits;
        builds += last || fw_traits_order(traits, next) != 0;
        if (!last && fw_equal(traits->platform, next->platform))
            continue;
        fw_text_add(&text, "| ");
        fw_add_markdown(&text, traits->platform);
        fw_text_printf(&text, " | %zu |\n", builds);
        builds = 0;
    }
    return fw_text_take(&text);
}
