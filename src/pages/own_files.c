#include "fawheel/pages/own_files.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/archive/reader.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"

#define HEADING "fawheel pages, format 2"
#define HEADING_WITHOUT_HASHES "fawheel pages, format 1"
#define HEX_LENGTH (sizeof(fw_digest) - 1)
/* In every search page that has a manifest without hashes. */
#define SEARCH_PAGE_MARK "script-src 'unsafe-inline'; img-src data:"

/* git may change the line ends on a checkout. */
static char *line_for(const char *path, const char *text)
{
    FW_AUTO_FREE char *plain = fw_replace(text, "\r", "");
    return fw_format("%s  %s", fw_sha256(plain, strlen(plain)).hex, path);
}

static void add_line(fw_text *manifest, const char *path, const char *text)
{
    FW_AUTO_FREE char *line = line_for(path, text);
    fw_text_printf(manifest, "%s\n", line);
}

char *fw_pages_manifest(const json_t *pages)
{
    fw_text manifest = {0};
    fw_text_add(&manifest, HEADING "\n");
    const char *path;
    json_t *text;
    json_object_foreach ((json_t *)pages, path, text)
        add_line(&manifest, path, json_string_value(text));
    return fw_text_take(&manifest);
}

/* An object: by each line, the path in it. */
static json_t *read_manifest(const char *manifest)
{
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, manifest ? manifest : "", "\r\n");
    bool hashes = lines.count && fw_equal(lines.items[0], HEADING);
    bool known = hashes || (lines.count && fw_equal(lines.items[0], HEADING_WITHOUT_HASHES));
    size_t skip = hashes ? HEX_LENGTH + strlen("  ") : 0;
    json_t *listed = json_object();
    for (size_t i = 1; known && i < lines.count; i++)
        if (strlen(lines.items[i]) > skip)
            json_object_set_new(listed, lines.items[i], json_string(lines.items[i] + skip));
    return listed;
}

static bool is_own(const json_t *listed, const char *path, const char *text)
{
    FW_AUTO_FREE char *line = line_for(path, text);
    return json_object_get(listed, line) ||
           (json_object_get(listed, path) &&
            (!fw_equal(path, "index.html") || strstr(text, SEARCH_PAGE_MARK)));
}

static bool may_be_stale(const char *path)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *safe = fw_archive_safe_name(path, &ignored);
    return fw_equal(safe, path) &&
           (fw_starts_with(path, "whl/") || fw_starts_with(path, "notes/") ||
            fw_equal(path, "coverage.md"));
}

json_t *fw_pages_changes(const json_t *pages, fw_page_reader *read, const void *context,
                         fw_error *err)
{
    FW_AUTO_FREE char *manifest = read(context, FW_PAGES_MANIFEST);
    FW_AUTO_JSON json_t *listed = read_manifest(manifest);
    FW_AUTO_JSON json_t *changes = json_object();
    const char *key;
    json_t *value;
    json_object_foreach (listed, key, value) {
        const char *path = json_string_value(value);
        bool stale = !json_object_get(pages, path) && may_be_stale(path);
        FW_AUTO_FREE char *old = stale ? read(context, path) : NULL;
        if (old && is_own(listed, path, old))
            json_object_set_new(changes, path, json_null());
    }
    json_object_foreach ((json_t *)pages, key, value) {
        FW_AUTO_FREE char *old = read(context, key);
        /* Of .nojekyll, only that it exists matters. */
        if (fw_equal(old, json_string_value(value)) || (old && fw_equal(key, ".nojekyll")))
            continue;
        if (old && !fw_equal(key, FW_PAGES_MANIFEST) && !is_own(listed, key, old)) {
            fw_fail(err, FW_ERROR_USAGE, "%s is not as fawheel wrote it, so no page was changed",
                    key);
            fw_error_hint(err, "give the pages a folder of their own (--out, or --folder in a "
                               "branch), or remove that file");
            return NULL;
        }
        json_object_set(changes, key, value);
    }
    return FW_STEAL(changes);
}

static char *read_page(const void *folder, const char *page)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", (const char *)folder, page);
    FW_AUTO_TEXT fw_text text = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    if (!fw_is_file(path))
        return NULL;
    /* A file that cannot be read is no page. */
    return fw_file_read(path, 256 * FW_MIB, &text, &ignored) ? fw_text_take(&text) : fw_copy("");
}

static bool write_page(const char *folder, const char *page, const char *text, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", folder, page);
    FW_AUTO_FREE char *parent = fw_copy_n(path, (size_t)(strrchr(path, '/') - path));
    bool differs = false;
    return fw_folder_make(parent, err) && fw_file_refresh(path, text, &differs, err);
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

/* Lists the old texts beside the new, so that a run that is cut short disowns neither. */
static bool write_interim(const char *folder, const char *manifest, json_t *changes, fw_error *err)
{
    FW_AUTO_TEXT fw_text interim = {0};
    fw_text_add(&interim, manifest);
    for (void *at = json_object_iter(changes); at; at = json_object_iter_next(changes, at)) {
        FW_AUTO_FREE char *old = read_page(folder, json_object_iter_key(at));
        if (old)
            add_line(&interim, json_object_iter_key(at), old);
    }
    return write_page(folder, FW_PAGES_MANIFEST, interim.data, err);
}

bool fw_pages_write(const json_t *pages, const char *folder, size_t *changed, fw_error *err)
{
    FW_AUTO_JSON json_t *changes = fw_pages_changes(pages, read_page, folder, err);
    if (!changes)
        return fw_error_wrap(err, "%s", folder);
    if (!json_object_size(changes))
        return true;
    *changed += json_object_size(changes);
    json_object_del(changes, FW_PAGES_MANIFEST);
    const char *manifest = fw_json_string(pages, FW_PAGES_MANIFEST);
    if (!write_interim(folder, manifest, changes, err))
        return false;
    const char *page;
    json_t *text;
    json_object_foreach (changes, page, text)
        if (json_is_null(text) ? !remove_page(folder, page, err)
                               : !write_page(folder, page, json_string_value(text), err))
            return false;
    return write_page(folder, FW_PAGES_MANIFEST, manifest, err);
}
