#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/files.h"
#include "fawheel/base/markup.h"
#include "fawheel/base/units.h"
#include "parts.h"

#define MANIFEST_HEADING "fawheel pages, format 1"

void fw_site_add(const fw_site_draft *site, const char *path, fw_text *text)
{
    json_object_set_new(site->pages, path, fw_json_text(fw_text_string(text)));
    fw_text_clear(text);
}

json_t *fw_pages_make(const fw_catalog *catalog, const fw_pages_options *options)
{
    FW_AUTO_FREE char *base_url = fw_safe_url(options->base_url);
    while (base_url && fw_ends_with(base_url, "/"))
        base_url[strlen(base_url) - 1] = '\0';
    const fw_site_draft site = {catalog, options->title ? options->title : "flash-attention wheels",
                                base_url, json_object()};
    fw_site_add_search(&site);
    fw_site_add_packages(&site);
    fw_site_add_history(&site);
    if (options->coverage)
        fw_site_add_coverage(&site);
    fw_site_add_index(&site);
    json_object_set_new(site.pages, ".nojekyll", json_string(""));

    fw_text manifest = {0};
    fw_text_add(&manifest, MANIFEST_HEADING "\n");
    for (void *at = json_object_iter(site.pages); at; at = json_object_iter_next(site.pages, at))
        fw_text_printf(&manifest, "%s\n", json_object_iter_key(at));
    fw_site_add(&site, FW_SITE_MANIFEST, &manifest);
    return site.pages;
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

void fw_pages_stale(const char *manifest, const json_t *pages, fw_strings *paths)
{
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, manifest ? manifest : "", "\r\n");
    for (size_t i = 1; i < lines.count && fw_equal(lines.items[0], MANIFEST_HEADING); i++) {
        const char *path = lines.items[i];
        FW_AUTO_ERROR fw_error ignored = {0};
        FW_AUTO_FREE char *safe = fw_archive_safe_name(path, &ignored);
        bool is_ours = fw_starts_with(path, "whl/") || fw_starts_with(path, "notes/") ||
                       fw_equal(path, "coverage.md");
        if (is_ours && fw_equal(safe, path) && !json_object_get(pages, path))
            fw_strings_add(paths, path);
    }
}

/* Also removes the folders that this leaves empty. */
static bool remove_page(const char *folder, const char *page, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", folder, page);
    if (unlink(path) != 0 && errno != ENOENT)
        return fw_fail_errno(err, "cannot remove %s", path);
    for (char *slash; (slash = strrchr(path + strlen(folder) + 1, '/'));) {
        *slash = '\0';
        rmdir(path);
    }
    return true;
}

static bool remove_stale(const json_t *pages, const char *folder, size_t *changed, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("%s/" FW_SITE_MANIFEST, folder);
    FW_AUTO_TEXT fw_text manifest = {0};
    FW_AUTO_STRINGS fw_strings stale = {0};
    if (fw_is_file(path) && !fw_file_read(path, 64 * FW_MIB, &manifest, err))
        return false;
    fw_pages_stale(manifest.data, pages, &stale);
    FW_EACH (page, stale)
        if (!remove_page(folder, *page, err))
            return false;
    *changed += stale.count;
    return true;
}

bool fw_pages_write(const json_t *pages, const char *folder, size_t *changed, fw_error *err)
{
    if (!remove_stale(pages, folder, changed, err))
        return false;
    const char *page;
    json_t *text;
    json_object_foreach ((json_t *)pages, page, text) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, page);
        FW_AUTO_FREE char *parent = fw_copy_n(path, (size_t)(strrchr(path, '/') - path));
        bool differs = false;
        if (!fw_folder_make(parent, err) ||
            !fw_file_refresh(path, json_string_value(text), &differs, err))
            return false;
        *changed += differs;
    }
    return true;
}
