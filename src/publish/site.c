#include "site.h"

#include "fawheel/pages/pages.h"
#include "manifests.h"

static json_t *make_pages(void *facts, const fw_releases *releases, const json_t *settings)
{
    FW_AUTO_CATALOG fw_catalog catalog =
        fw_catalog_make(releases, (fw_catalog_options){.in_store = true});
    const fw_pages_options options = {.title = fw_json_string(settings, "title"),
                                      .base_url = fw_json_string(settings, "base_url"),
                                      .torch_index = fw_json_string(settings, "torch_index"),
                                      .facts = facts};
    json_t *pages = fw_pages_make(&catalog, &options);
    FW_AUTO_TEXT fw_text sums = {0};
    FW_EACH (asset, releases->items->assets)
        fw_text_printf(&sums, "%s  %s\n", asset->sha256.hex, asset->path);
    json_object_set_new(pages, FW_CHECKSUMS_NAME, json_string(fw_text_string(&sums)));
    return pages;
}

bool fw_site_update(fw_writer *writer, const fw_facts *facts, json_t *settings, size_t *changed,
                    fw_error *err)
{
    static const char *const places[] = {"whl/", "index.html", FW_CHECKSUMS_NAME, NULL};
    FW_AUTO_FACTS fw_facts *built_in = facts ? NULL : fw_facts_load(NULL, NULL, err);
    const fw_site site = {(void *)(facts ? facts : built_in), make_pages, settings, places,
                          FW_PAGE_MARK};
    return site.context && fw_writer_show(writer, &site, changed, err);
}
