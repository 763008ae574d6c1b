#include "listing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"

#define FORMAT 1
#define LONGEST_NAME 235 /* With any sidecar's suffix, it is still a file's name. */
#define HEX "0123456789abcdef"

void fw_listing_clear(fw_listing *listing)
{
    json_decref(listing->settings);
    fw_strings_clear(&listing->retired);
    fw_assets_clear(&listing->assets);
    *listing = (fw_listing){0};
}

bool fw_listing_takes_name(const char *name)
{
    return fw_made_of(name, FW_ALPHANUMERIC "._+!-") && *name != '.' &&
           strlen(name) <= LONGEST_NAME;
}

bool fw_listing_takes_range(const char *range)
{
    return fw_made_of(range, FW_ALPHANUMERIC " .,*<>=!~");
}

static bool is_digest(const char *text)
{
    return fw_made_of(text, HEX) && strlen(text) == sizeof(fw_digest) - 1;
}

/* Files are read and deleted by these paths, and anyone who can write the listing chooses them. */
static bool is_path(const char *path)
{
    if (!path || !fw_starts_with(path, FW_FILES_FOLDER))
        return false;
    const char *folder = path + strlen(FW_FILES_FOLDER);
    size_t length = strspn(folder, HEX "-");
    return length && folder[length] == '/' && fw_listing_takes_name(folder + length + 1);
}

static bool read_asset(const json_t *line, fw_listing *listing)
{
    const char *path = fw_json_string(line, "path");
    const char *sha256 = fw_json_string(line, "sha256");
    const char *uploaded = fw_json_string(line, "uploaded");
    const char *metadata = fw_json_string(line, "metadata_sha256");
    const char *range = fw_json_string(line, "requires_python");
    if (!is_path(path) || !is_digest(sha256) || !fw_made_of(uploaded, "0123456789-:TZ") ||
        (metadata && !is_digest(metadata)) || (range && !fw_listing_takes_range(range)))
        return false;
    fw_asset *asset = FW_APPEND(listing->assets);
    *asset = (fw_asset){.serial = fw_json_integer(line, "serial"),
                        .name = fw_copy(fw_base_name(path)),
                        .size = fw_json_integer(line, "size"),
                        .path = fw_copy(path),
                        .uploaded = fw_copy(uploaded),
                        .metadata_sha256 = fw_copy(metadata),
                        .requires_python = fw_copy(range)};
    memcpy(asset->sha256.hex, sha256, sizeof asset->sha256.hex);
    FW_EACH_ITEM (suffix, json_object_get(line, "sidecars"))
        for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++)
            asset->has[sidecar] |=
                fw_equal(json_string_value(suffix), fw_sidecar_suffixes[sidecar]);
    return true;
}

static bool read_head(const json_t *head, fw_listing *listing)
{
    json_t *settings = json_object_get(head, "settings");
    listing->serial = fw_json_integer(head, "serial");
    listing->settings = json_is_object(settings) ? json_incref(settings) : NULL;
    FW_EACH_ITEM (path, json_object_get(head, "retired")) {
        if (!is_path(json_string_value(path)))
            return false;
        fw_strings_add(&listing->retired, json_string_value(path));
    }
    return fw_json_integer(head, "format") == FORMAT && listing->serial >= 0 &&
           listing->serial < INT32_MAX;
}

static json_t *next_line(const char **text)
{
    size_t length = strcspn(*text, "\n");
    json_t *line = json_loadb(*text, length, 0, NULL);
    *text += length + ((*text)[length] == '\n');
    return line;
}

bool fw_listing_parse(const char *text, fw_listing *listing, fw_error *err)
{
    FW_AUTO_JSON json_t *head = next_line(&text);
    if (fw_json_integer(head, "format") > FORMAT) {
        fw_fail(err, FW_ERROR_FAILED, "it is from a newer fawheel");
        return fw_error_hint(err, "upgrade fawheel");
    }
    bool sound = read_head(head, listing);
    size_t lines = 1;
    for (; sound && text[strspn(text, "\r\n")]; lines++) {
        FW_AUTO_JSON json_t *line = next_line(&text);
        sound = read_asset(line, listing);
    }
    if (sound && (int64_t)listing->assets.count == fw_json_integer(head, "files"))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "it is damaged at line %zu", lines);
    return fw_error_hint(err, "restore it from a backup; or move the store aside, and upload the "
                              "folders in its " FW_FILES_FOLDER " to a new one");
}

/* Every text has been checked to need no escape, and jansson would take ten times as long. */
static void add_asset(fw_text *text, const fw_asset *asset)
{
    fw_text_printf(text,
                   "{\"path\":\"%s\",\"size\":%" PRId64 ",\"sha256\":\"%s\",\"serial\":%" PRId64
                   ",\"uploaded\":\"%s\",\"sidecars\":[",
                   asset->path, asset->size, asset->sha256.hex, asset->serial, asset->uploaded);
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++)
        if (asset->has[sidecar])
            fw_text_printf(text, "%s\"%s\"", text->data[text->length - 1] == '[' ? "" : ",",
                           fw_sidecar_suffixes[sidecar]);
    fw_text_add(text, "]");
    if (asset->metadata_sha256)
        fw_text_printf(text, ",\"metadata_sha256\":\"%s\"", asset->metadata_sha256);
    if (asset->requires_python)
        fw_text_printf(text, ",\"requires_python\":\"%s\"", asset->requires_python);
    fw_text_add(text, "}\n");
}

char *fw_listing_text(const fw_listing *listing)
{
    FW_AUTO_JSON json_t *head =
        json_pack("{si sI sI so sO*}", "format", FORMAT, "files", (json_int_t)listing->assets.count,
                  "serial", (json_int_t)listing->serial, "retired",
                  fw_json_strings(&listing->retired), "settings", listing->settings);
    FW_AUTO_FREE char *line = json_dumps(head, JSON_COMPACT);
    fw_text text = {0};
    fw_text_printf(&text, "%s\n", line);
    FW_EACH (asset, listing->assets)
        add_asset(&text, asset);
    return fw_text_take(&text);
}

bool fw_listing_read(fw_objects *objects, fw_listing *listing, fw_error *err)
{
    FW_AUTO_TEXT fw_text text = {0};
    fw_object object;
    if (!objects->ops->get(objects, FW_LISTING_KEY, fw_sink_to_text, &text, &object, err))
        return false;
    if (*object.version.text && fw_equal(object.version.text, listing->object.version.text))
        return true;
    fw_listing_clear(listing);
    if (object.exists && !fw_listing_parse(fw_text_string(&text), listing, err))
        return fw_error_wrap(err, "%s/" FW_LISTING_KEY, objects->store.name);
    listing->object = object;
    return true;
}

bool fw_listing_write(fw_objects *objects, fw_listing *listing, bool *lost, fw_error *err)
{
    FW_AUTO_FREE char *text = fw_listing_text(listing);
    const fw_content content = fw_content_of_text(text);
    *lost = false;
    bool answered =
        objects->ops->put(objects, FW_LISTING_KEY, &content, &listing->object, lost, err);
    /* The next read need not parse it, if the store has these very bytes. */
    listing->object = (fw_object){true, content.size, content.md5};
    return answered;
}

void fw_listing_retire(fw_listing *listing, fw_asset *asset)
{
    fw_strings_add(&listing->retired, asset->path);
    fw_asset_clear(asset);
    size_t later = --listing->assets.count - (size_t)(asset - listing->assets.items);
    memmove(asset, asset + 1, later * sizeof *asset);
}

bool fw_listing_delete_file(fw_objects *objects, const char *path, fw_error *err)
{
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
        FW_AUTO_FREE char *key = fw_sidecar_name(path, sidecar);
        if (!objects->ops->remove(objects, key, err))
            return false;
    }
    return objects->ops->remove(objects, path, err);
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(fw_asset *const *)a)->path, (*(fw_asset *const *)b)->path);
}

typedef FW_ARRAY(fw_asset *) sorted_assets;

static void mark_present(void *context, const char *key, const fw_object *object)
{
    (void)object;
    const sorted_assets *assets = context;
    const fw_asset *wanted = &(fw_asset){.path = (char *)key};
    fw_asset **found = bsearch(&wanted, assets->items, assets->count, sizeof(fw_asset *), by_path);
    if (found)
        (*found)->incomplete = false;
}

bool fw_listing_mark_missing(fw_objects *objects, fw_listing *listing, fw_error *err)
{
    if (!objects->ops->list || !listing->assets.count)
        return true;
    FW_AUTO_ARRAY sorted_assets assets = {0};
    FW_EACH (asset, listing->assets) {
        *FW_APPEND(assets) = asset;
        asset->incomplete = true;
    }
    if (assets.items)
        qsort(assets.items, assets.count, sizeof(fw_asset *), by_path);
    if (!objects->ops->list(objects, FW_FILES_FOLDER, false, mark_present, &assets, err))
        return false;
    /* A list may lag behind a put, on NFS as on some servers. */
    FW_EACH (asset, listing->assets) {
        fw_object object = {.exists = !asset->incomplete};
        if (!object.exists && !objects->ops->get(objects, asset->path, NULL, NULL, &object, err))
            return false;
        asset->incomplete = !object.exists;
    }
    return true;
}
