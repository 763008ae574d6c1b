#include "manifests.h"

#include <string.h>

#include "checksums.h"
#include "fawheel/base/parallel.h"
#include "fawheel/base/redact.h"
#include "fawheel/protocol/record.h"

#define RECORDS_FORMAT 1

json_t *fw_manifests_public_record(const json_t *record)
{
    static const char *const from_users[] = {"source", "patches", "env", "twin_error"};
    json_t *copy = json_deep_copy(record);
    for (size_t i = 0; i < FW_COUNT(from_users); i++)
        if (json_object_get(record, from_users[i]))
            json_object_set_new(copy, from_users[i],
                                fw_redact_json(json_object_get(record, from_users[i])));
    return copy;
}

/* Of a project that has no wheel here, the line is another tool's. */
static bool is_stale_checksum(void *context, const char *name)
{
    fw_shared_view *view = context;
    if (!fw_ends_with(name, ".whl"))
        return false;
    FW_EACH_MEMBER (wheel, digest, view->wheels)
        if (strncmp(wheel, name, strcspn(name, "-") + 1) == 0)
            return view->is_gone(view, name);
    return false;
}

char *fw_manifests_merge_checksums(fw_shared_view *view, fw_error *err)
{
    FW_AUTO_FREE char *text =
        fw_checksums_merge(&view->copies, view->wheels, is_stale_checksum, view);
    if (!strstr(text, "-----BEGIN PGP SIGNED MESSAGE-----") ||
        fw_strings_contain(&view->copies, text))
        return FW_STEAL(text);
    fw_fail(err, FW_ERROR_FAILED, FW_CHECKSUMS_NAME " is signed, and a change would break that");
    fw_error_hint(err, "rename it, or delete it from the release");
    return NULL;
}

typedef enum {
    STORED,   /* Counts where the wheel's bytes are unknown too; there the last wins. */
    REPEATED, /* Yields to one for the same bytes. */
    NEWS,
} record_origin;

/* Files each record under those of its wheels that the release has, or may have. */
static void file_records(const json_t *records, record_origin origin, fw_shared_view *view,
                         json_t *by_wheel)
{
    FW_EACH_ITEM (record, records) {
        fw_recorded_wheel wheel;
        for (size_t j = 0; fw_record_wheel(record, j, &wheel); j++) {
            const char *name = wheel.name;
            const json_t *digest = json_object_get(view->wheels, name);
            bool proven = fw_equal(json_string_value(digest), wheel.sha256);
            bool unknown = digest ? json_is_null(digest) : *name && !view->is_gone(view, name);
            bool yields = origin == REPEATED || !json_object_get(record, "id");
            if (proven ? !yields || !json_object_get(by_wheel, name)
                       : unknown && (origin == STORED || !digest))
                json_object_set(by_wheel, name, record);
        }
    }
}

static json_t *read_records(fw_shared_view *view, fw_error *err)
{
    FW_AUTO_JSON json_t *by_wheel = json_object();
    FW_EACH (copy, view->copies) {
        FW_AUTO_JSON json_t *file = fw_json_parse(*copy, strlen(*copy), err);
        int64_t format = fw_json_integer(file, "format");
        if (format != RECORDS_FORMAT) {
            bool newer = format > RECORDS_FORMAT;
            fw_fail(err, FW_ERROR_FAILED, FW_RECORDS_NAME " %s",
                    newer ? "is from a newer fawheel" : "is damaged");
            fw_error_hint(err, "%s", newer ? "upgrade fawheel" : "delete it from the release");
            return NULL;
        }
        file_records(json_object_get(file, "records"), STORED, view, by_wheel);
    }
    return FW_STEAL(by_wheel);
}

/* One record a line keeps the file small, and a changed wheel a changed line. */
static char *records_text(json_t *by_wheel)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    FW_EACH_MEMBER (name, record, by_wheel)
        fw_strings_add(&names, name);
    fw_strings_sort(&names);
    FW_AUTO_STRINGS fw_strings lines = {0};
    FW_EACH (name, names) {
        FW_AUTO_JSON json_t *record = fw_manifests_public_record(json_object_get(by_wheel, *name));
        FW_AUTO_FREE char *line = json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(12));
        if (!fw_strings_contain(&lines, line))
            fw_strings_add(&lines, line);
    }
    FW_AUTO_FREE char *records = fw_strings_join(&lines, ",\n");
    return lines.count
               ? fw_format("{\"format\": %d, \"records\": [\n%s\n]}\n", RECORDS_FORMAT, records)
               : fw_copy("");
}

char *fw_manifests_merge_records(fw_shared_view *view, const json_t *news, const json_t *repeated,
                                 fw_error *err)
{
    FW_AUTO_JSON json_t *by_wheel = read_records(view, err);
    if (!by_wheel)
        return NULL;
    file_records(repeated, REPEATED, view, by_wheel);
    file_records(news, NEWS, view, by_wheel);
    return records_text(by_wheel);
}

typedef struct {
    fw_store *store;
    const fw_release *release;
    const fw_asset *const *assets;
    json_t **records;
} sidecar_reading;

static bool read_sidecar(void *context, size_t index, fw_error *err)
{
    const sidecar_reading *self = context;
    FW_AUTO_FREE char *text = NULL;
    if (!fw_store_get_sidecar(self->store, self->release, self->assets[index], FW_SIDECAR_RECORD,
                              &text, err))
        return false;
    self->records[index] = text ? json_loads(text, 0, NULL) : NULL;
    return true;
}

static json_t *read_sidecars(fw_store *store, const fw_release *release, fw_asset_choice wanted,
                             fw_error *err)
{
    FW_AUTO_FREE json_t **records = fw_alloc(wanted.count * sizeof(json_t *));
    bool read = fw_parallel(wanted.count, read_sidecar,
                            &(sidecar_reading){store, release, wanted.items, records}, err);
    FW_AUTO_JSON json_t *by_wheel = json_object();
    for (size_t i = 0; i < wanted.count; i++)
        json_object_set_new(by_wheel, wanted.items[i]->name, records[i]);
    return read ? FW_STEAL(by_wheel) : NULL;
}

json_t *fw_manifests_records(fw_store *store, const fw_release *release, fw_asset_choice wanted,
                             fw_error *err)
{
    if (!store->has_releases)
        return read_sidecars(store, release, wanted, err);
    FW_AUTO(fw_shared_view_clear) fw_shared_view view = {0};
    return fw_store_get_shared(store, release, FW_RECORDS_NAME, &view, err)
               ? read_records(&view, err)
               : NULL;
}
