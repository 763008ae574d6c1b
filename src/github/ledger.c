#include "ledger.h"

#include <inttypes.h>
#include <string.h>

#include "fawheel/github/ledger.h"
#include "shared_file.h"

#define RECORDS_FORMAT 1
#define HEX_LENGTH (sizeof(fw_digest) - 1)

size_t fw_ledger_room(const fw_target *target)
{
    return 1 + !fw_target_find(target, FW_CHECKSUMS_NAME) +
           !fw_target_find(target, FW_RECORDS_NAME);
}

void fw_ledger_note_digest(fw_ledger *ledger, const fw_asset *asset, fw_digest digest)
{
    FW_AUTO_FREE char *id = fw_format("%" PRId64, asset->id);
    json_object_set_new(ledger->digests, id, json_string(digest.hex));
}

/* The release's wheels as an object: by name, the SHA-256 or, where it is unknown, null. */
static json_t *list_wheels(const fw_release *release, const fw_ledger *ledger)
{
    json_t *wheels = json_object();
    FW_EACH (asset, release->assets) {
        if (asset->half_made || !fw_ends_with(asset->name, ".whl"))
            continue;
        FW_AUTO_FREE char *id = fw_format("%" PRId64, asset->id);
        const char *own = ledger ? fw_json_string(ledger->digests, id) : NULL;
        json_object_set_new(wheels, asset->name,
                            fw_json_text(asset->sha256.hex[0] ? asset->sha256.hex : own));
    }
    return wheels;
}

static fw_strings sorted_keys(json_t *object)
{
    fw_strings keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        fw_strings_add(&keys, json_object_iter_key(at));
    fw_strings_sort(&keys);
    return keys;
}

/* Keeps the lines of files that are not wheels, since another tool may have written them. */
static void read_checksums(const char *text, const json_t *wheels, json_t *sums)
{
    FW_AUTO_STRINGS fw_strings lines = {0};
    fw_strings_split(&lines, text, "\r\n");
    FW_EACH (line, lines) {
        const char *hex = *line + strspn(*line, "\xEF\xBB\xBF");
        if (strspn(hex, "0123456789abcdefABCDEF") != HEX_LENGTH || hex[HEX_LENGTH] != ' ')
            continue;
        const char *name = hex + HEX_LENGTH + strspn(hex + HEX_LENGTH, " *");
        if (*name && (!fw_ends_with(name, ".whl") || json_object_get(wheels, name)))
            json_object_set_new(sums, name, json_stringn(hex, HEX_LENGTH));
    }
}

static char *merge_checksums(const void *ledger, const fw_release *release,
                             const fw_strings *copies, fw_error *err)
{
    (void)err;
    FW_AUTO_JSON json_t *wheels = list_wheels(release, ledger);
    FW_AUTO_JSON json_t *sums = json_object();
    FW_EACH (copy, *copies)
        read_checksums(*copy, wheels, sums);
    const char *wheel;
    json_t *digest;
    json_object_foreach (wheels, wheel, digest)
        if (json_is_string(digest))
            json_object_set(sums, wheel, digest);

    FW_AUTO_STRINGS fw_strings names = sorted_keys(sums);
    FW_AUTO_TEXT fw_text text = {0};
    FW_EACH (name, names)
        fw_text_printf(&text, "%s  %s\n", fw_json_string(sums, *name), *name);
    return fw_text_take(&text);
}

/* Files each record under those of its wheels that the release has. Of records for the same bytes
 * the first stays, so that a rerun changes nothing. Where the bytes are unknown, the last wins. */
static void file_records(const json_t *records, const json_t *wheels, json_t *by_wheel)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        const json_t *files = json_object_get(record, "wheels");
        for (size_t j = 0; j < json_array_size(files); j++) {
            const json_t *file = json_array_get(files, j);
            const char *name = fw_json_string(file, "name");
            const json_t *digest = name ? json_object_get(wheels, name) : NULL;
            bool proven = json_equal(digest, json_object_get(file, "sha256"));
            if (json_is_null(digest) || (proven && !json_object_get(by_wheel, name)))
                json_object_set(by_wheel, name, record);
        }
    }
}

static json_t *read_records(const fw_strings *copies, const json_t *wheels, fw_error *err)
{
    FW_AUTO_JSON json_t *by_wheel = json_object();
    FW_EACH (copy, *copies) {
        FW_AUTO_JSON json_t *file = fw_json_parse(*copy, strlen(*copy), err);
        int64_t format = fw_json_integer(file, "format");
        if (format != RECORDS_FORMAT) {
            bool newer = format > RECORDS_FORMAT;
            fw_fail(err, FW_ERROR_FAILED, FW_RECORDS_NAME " %s",
                    newer ? "is from a newer fawheel" : "is damaged");
            fw_error_hint(err, "%s", newer ? "upgrade fawheel" : "delete it from the release");
            return NULL;
        }
        file_records(json_object_get(file, "records"), wheels, by_wheel);
    }
    return FW_STEAL(by_wheel);
}

static char *merge_records(const void *context, const fw_release *release, const fw_strings *copies,
                           fw_error *err)
{
    const fw_ledger *ledger = context;
    FW_AUTO_JSON json_t *wheels = list_wheels(release, ledger);
    FW_AUTO_JSON json_t *by_wheel = read_records(copies, wheels, err);
    if (!by_wheel)
        return NULL;
    file_records(ledger->records, wheels, by_wheel);
    if (!json_object_size(by_wheel))
        return fw_copy("");

    /* One record a line keeps the file small, and a changed wheel a changed line. */
    FW_AUTO_STRINGS fw_strings names = sorted_keys(by_wheel);
    FW_AUTO_STRINGS fw_strings lines = {0};
    FW_EACH (name, names) {
        FW_AUTO_FREE char *line =
            json_dumps(json_object_get(by_wheel, *name), JSON_COMPACT | JSON_REAL_PRECISION(12));
        if (!fw_strings_contain(&lines, line))
            fw_strings_add(&lines, line);
    }
    FW_AUTO_FREE char *records = fw_strings_join(&lines, ",\n");
    return fw_format("{\"format\": %d, \"records\": [\n%s\n]}\n", RECORDS_FORMAT, records);
}

bool fw_ledger_update(const fw_ledger *ledger, fw_target *target, bool *changed, fw_error *err)
{
    return fw_shared_file_update(target, FW_CHECKSUMS_NAME, merge_checksums, ledger, changed,
                                 err) &&
           fw_shared_file_update(target, FW_RECORDS_NAME, merge_records, ledger, changed, err);
}

json_t *fw_ledger_records(fw_github *github, const fw_release *release, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings copies = {0};
    FW_AUTO_JSON json_t *wheels = list_wheels(release, NULL);
    if (!fw_shared_file_read(github, release, FW_RECORDS_NAME, &copies, err))
        return NULL;
    return read_records(&copies, wheels, err);
}
