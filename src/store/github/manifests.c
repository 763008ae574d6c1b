#include "manifest_update.h"

#include <string.h>

#include "checksums.h"
#include "fawheel/base/redact.h"
#include "fawheel/store/github/manifests.h"
#include "shared_file.h"

#define RECORDS_FORMAT 1

size_t fw_manifests_room(const fw_target *target)
{
    return 1 + !fw_target_find(target, FW_CHECKSUMS_NAME) +
           !fw_target_find(target, FW_RECORDS_NAME);
}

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

/* The wheels as an object: by name, the SHA-256 or, where it is unknown, null. One that has made
 * way for its successor counts until that is in place, since it may be put back. */
static json_t *list_wheels(const fw_assets *assets, const json_t *digests)
{
    json_t *wheels = json_object();
    FW_EACH (asset, *assets) {
        bool retired = fw_ends_with(asset->name, FW_RETIRED_SUFFIX);
        FW_AUTO_FREE char *name =
            fw_copy_n(asset->name, strlen(asset->name) - (retired ? strlen(FW_RETIRED_SUFFIX) : 0));
        const char *learnt = fw_json_string(digests, fw_id_key_of(asset->id).text);
        if (!asset->half_made && fw_ends_with(name, ".whl") &&
            !(retired && json_object_get(wheels, name)))
            json_object_set_new(wheels, name,
                                fw_json_text(asset->sha256.hex[0] ? asset->sha256.hex : learnt));
    }
    return wheels;
}

typedef struct {
    json_t *wheels;    /* Those in the picture. */
    fw_target *target; /* NULL for a reader, which drops nothing for good. */
    bool asked;
    json_t *listed; /* Those in the paged list; NULL if it could not be read. */
} wheel_list;

static void wheel_list_clear(wheel_list *self)
{
    json_decref(self->wheels);
    json_decref(self->listed);
}

/* For a wheel that the picture lacks. GitHub does not promise that a release comes with all its
 * assets, so the paged list has to lack it too. */
static bool is_gone(wheel_list *self, const char *name)
{
    if (self->target && !self->asked) {
        FW_AUTO(fw_assets_clear) fw_assets assets = {0};
        FW_AUTO_REPLY fw_reply reply = {0};
        FW_AUTO_ERROR fw_error ignored = {0};
        self->asked = true;
        if (fw_target_list(self->target, &assets, &reply, &ignored))
            self->listed = list_wheels(&assets, NULL);
    }
    return !self->target || (self->listed && !json_object_get(self->listed, name));
}

/* The copies and the wheels must come from one picture, which any step may have renewed. */
static bool read_file(wheel_list *self, const char *name, fw_shared_copies *copies, fw_error *err)
{
    if (!fw_shared_file_read(self->target, name, copies, err))
        return false;
    json_decref(self->wheels);
    self->wheels = list_wheels(&self->target->release.assets, self->target->digests);
    return true;
}

/* Of a project that has no wheel here, the line is another tool's. */
static bool is_stale_checksum(void *context, const char *name)
{
    wheel_list *self = context;
    if (!fw_ends_with(name, ".whl"))
        return false;
    for (void *at = json_object_iter(self->wheels); at;
         at = json_object_iter_next(self->wheels, at))
        if (strncmp(json_object_iter_key(at), name, strcspn(name, "-") + 1) == 0)
            return is_gone(self, name);
    return false;
}

static bool update_checksums(wheel_list *self, bool *changed, fw_error *err)
{
    FW_AUTO_COPIES fw_shared_copies copies = {0};
    FW_AUTO_STRINGS fw_strings texts = {0};
    if (!read_file(self, FW_CHECKSUMS_NAME, &copies, err))
        return false;
    FW_EACH (copy, copies)
        if (copy->text)
            fw_strings_add(&texts, copy->text);
    FW_AUTO_FREE char *text = fw_checksums_merge(&texts, self->wheels, is_stale_checksum, self);
    if (!strstr(text, "-----BEGIN PGP SIGNED MESSAGE-----") || fw_strings_contain(&texts, text))
        return fw_shared_file_write(self->target, FW_CHECKSUMS_NAME, &copies, text, changed, err);
    fw_fail(err, FW_ERROR_FAILED, FW_CHECKSUMS_NAME " is signed, and a change would break that");
    return fw_error_hint(err, "rename it, or delete it from the release");
}

typedef enum {
    STORED,   /* Counts where the wheel's bytes are unknown too; there the last wins. */
    REPEATED, /* Yields to one for the same bytes. */
    NEWS,
} standing;

/* Files each record under those of its wheels that the release has, or may have. */
static void file_records(const json_t *records, standing rank, wheel_list *self, json_t *by_wheel)
{
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        const json_t *files = json_object_get(record, "wheels");
        for (size_t j = 0; j < json_array_size(files); j++) {
            const json_t *file = json_array_get(files, j);
            const char *name = fw_json_string(file, "name");
            const json_t *digest = name ? json_object_get(self->wheels, name) : NULL;
            bool proven =
                json_is_string(digest) && json_equal(digest, json_object_get(file, "sha256"));
            bool unknown = digest ? json_is_null(digest) : name && !is_gone(self, name);
            if (proven ? rank != REPEATED || !json_object_get(by_wheel, name)
                       : unknown && (rank == STORED || !digest))
                json_object_set(by_wheel, name, record);
        }
    }
}

static json_t *read_records(const fw_shared_copies *copies, wheel_list *self, fw_error *err)
{
    FW_AUTO_JSON json_t *by_wheel = json_object();
    FW_EACH (copy, *copies) {
        if (!copy->text)
            continue;
        FW_AUTO_JSON json_t *file = fw_json_parse(copy->text, strlen(copy->text), err);
        int64_t format = fw_json_integer(file, "format");
        if (format != RECORDS_FORMAT) {
            bool newer = format > RECORDS_FORMAT;
            fw_fail(err, FW_ERROR_FAILED, FW_RECORDS_NAME " %s",
                    newer ? "is from a newer fawheel" : "is damaged");
            fw_error_hint(err, "%s", newer ? "upgrade fawheel" : "delete it from the release");
            return NULL;
        }
        file_records(json_object_get(file, "records"), STORED, self, by_wheel);
    }
    return FW_STEAL(by_wheel);
}

/* One record a line keeps the file small, and a changed wheel a changed line. */
static char *records_text(json_t *by_wheel)
{
    FW_AUTO_STRINGS fw_strings names = {0};
    for (void *at = json_object_iter(by_wheel); at; at = json_object_iter_next(by_wheel, at))
        fw_strings_add(&names, json_object_iter_key(at));
    fw_strings_sort(&names);
    FW_AUTO_STRINGS fw_strings lines = {0};
    FW_EACH (name, names) {
        FW_AUTO_JSON json_t *record = fw_manifests_public_record(json_object_get(by_wheel, *name));
        FW_AUTO_FREE char *line = json_dumps(record, FW_RECORD_STYLE);
        if (!fw_strings_contain(&lines, line))
            fw_strings_add(&lines, line);
    }
    FW_AUTO_FREE char *records = fw_strings_join(&lines, ",\n");
    return lines.count
               ? fw_format("{\"format\": %d, \"records\": [\n%s\n]}\n", RECORDS_FORMAT, records)
               : fw_copy("");
}

static bool update_records(wheel_list *self, const json_t *news, const json_t *repeated,
                           bool *changed, fw_error *err)
{
    FW_AUTO_COPIES fw_shared_copies copies = {0};
    if (!read_file(self, FW_RECORDS_NAME, &copies, err))
        return false;
    FW_AUTO_JSON json_t *by_wheel = read_records(&copies, self, err);
    if (!by_wheel)
        return false;
    file_records(repeated, REPEATED, self, by_wheel);
    file_records(news, NEWS, self, by_wheel);
    FW_AUTO_FREE char *text = records_text(by_wheel);
    return fw_shared_file_write(self->target, FW_RECORDS_NAME, &copies, text, changed, err);
}

bool fw_manifests_update(fw_target *target, const json_t *news, const json_t *repeated,
                         bool *changed, fw_error *err)
{
    FW_AUTO(wheel_list_clear) wheel_list self = {.target = target};
    return update_records(&self, news, repeated, changed, err) &&
           update_checksums(&self, changed, err);
}

json_t *fw_manifests_records(fw_github *github, const fw_release *release, fw_error *err)
{
    FW_AUTO_COPIES fw_shared_copies copies = {0};
    FW_AUTO(wheel_list_clear) wheel_list self = {.wheels = list_wheels(&release->assets, NULL)};
    if (!fw_shared_file_fetch(github, release, FW_RECORDS_NAME, &copies, err))
        return NULL;
    return read_records(&copies, &self, err);
}
