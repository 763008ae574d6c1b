#include "fawheel/publish/publisher.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/pages/notes.h"
#include "fawheel/protocol/record.h"
#include "fawheel/publish/provenance.h"
#include "fawheel/wheel/metadata.h"
#include "manifests.h"
#include "site.h"

/* A part has "records", and "missing" if its run writes notes. */
#define PART_FORMAT 1

struct fw_publisher {
    fw_writer *writer;
    char *tag;
    bool write_notes;
    bool sidecars[FW_SIDECAR_COUNT]; /* Those that wheels get. */
    const fw_signing *signing;
    const fw_facts *facts;
    fw_strings planned;
    pthread_mutex_t lock;
    json_t *records;
};

fw_publisher *fw_publisher_open(fw_store *store, const fw_publisher_options *options, fw_error *err)
{
    FW_AUTO(fw_publisher_close) fw_publisher *self = fw_alloc(sizeof *self);
    *self = (fw_publisher){.tag = fw_copy(options->release.tag),
                           .write_notes = options->write_notes,
                           .signing = options->signing,
                           .facts = options->facts,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .records = json_array()};
    if (options->release.planned_names)
        FW_EACH (name, *options->release.planned_names)
            fw_strings_add(&self->planned, *name);
    FW_AUTO_STRINGS fw_strings manifests = {0};
    fw_strings_add(&manifests, store->has_releases ? FW_RECORDS_NAME : "index.html");
    fw_strings_add(&manifests, FW_CHECKSUMS_NAME);
    fw_writer_options release = options->release;
    release.shared_names = &manifests;
    bool wants_all = options->sidecars || !store->has_releases;
    bool signs = fw_signing_signs(options->signing);
    self->sidecars[FW_SIDECAR_RECORD] = !store->has_releases;
    self->sidecars[FW_SIDECAR_METADATA] = wants_all;
    self->sidecars[FW_SIDECAR_PROVENANCE] = wants_all || signs;
    self->sidecars[FW_SIDECAR_PROVENANCE_SIGNATURE] = signs;
    if (release.planned_names)
        memcpy(release.planned_sidecars, self->sidecars, sizeof self->sidecars);
    self->writer = fw_writer_open(store, &release, err);
    return self->writer ? FW_STEAL(self) : NULL;
}

void fw_publisher_close(fw_publisher **publisher)
{
    fw_publisher *ended = FW_STEAL(*publisher);
    if (!ended)
        return;
    fw_writer_close(&ended->writer);
    free(ended->tag);
    fw_strings_clear(&ended->planned);
    json_decref(ended->records);
    free(ended);
}

fw_writer *fw_publisher_writer(const fw_publisher *publisher)
{
    return publisher->writer;
}

static bool add_sidecars(const fw_publisher *self, fw_put_file *file, const json_t *record,
                         fw_error *err)
{
    FW_AUTO_FREE char *metadata = fw_wheel_metadata(file->path);
    file->requires_python = fw_metadata_requires_python(metadata);
    if (self->sidecars[FW_SIDECAR_METADATA])
        file->sidecars[FW_SIDECAR_METADATA] = FW_STEAL(metadata);
    if (self->sidecars[FW_SIDECAR_RECORD] && json_object_get(record, "format")) {
        FW_AUTO_JSON json_t *public = fw_manifests_public_record(record);
        file->sidecars[FW_SIDECAR_RECORD] = fw_json_pretty(public);
    }
    fw_provenance provenance = {0};
    bool made =
        !self->sidecars[FW_SIDECAR_PROVENANCE] ||
        fw_provenance_make(file->path, file->sha256.hex, record, self->signing, &provenance, err);
    file->sidecars[FW_SIDECAR_PROVENANCE] = provenance.statement;
    file->sidecars[FW_SIDECAR_PROVENANCE_SIGNATURE] = provenance.signature;
    return made;
}

/* A release's records also tell its index which Pythons a wheel needs. For that, one that comes
 * with no record gets one that has nothing else. */
static json_t *record_for_release(const fw_put *put, const json_t *record)
{
    const char *range = put->files.items->requires_python;
    json_t *filed = json_object_get(record, "format") ? fw_manifests_public_record(record) : NULL;
    if (!filed && range) {
        filed = json_pack("{si s[]}", "format", 1, "wheels");
        FW_EACH (file, put->files)
            json_array_append_new(json_object_get(filed, "wheels"),
                                  json_pack("{soss}", "name",
                                            fw_json_text(fw_base_name(file->path)), "sha256",
                                            file->sha256.hex));
    }
    if (range)
        json_object_set_new(filed, "requires_python", fw_json_text(range));
    return filed;
}

bool fw_publisher_put(fw_publisher *publisher, fw_put *put, const json_t *record, fw_error *err)
{
    FW_EACH (file, put->files)
        if (!add_sidecars(publisher, file, record, err))
            return false;
    FW_AUTO_JSON json_t *digests = record ? json_object() : NULL;
    fw_recorded_wheel wheel;
    for (size_t i = 0; fw_record_wheel(record, i, &wheel); i++)
        json_object_set_new(digests, wheel.name, json_string(wheel.sha256));
    put->digests = digests;
    bool done = fw_writer_put(publisher->writer, put, err);
    put->digests = NULL;
    /* Also after a failure, which may have left a wheel. It is filed only under its own bytes. */
    pthread_mutex_lock(&publisher->lock);
    if (publisher->writer->store->has_releases)
        json_array_append_new(publisher->records, record_for_release(put, record));
    pthread_mutex_unlock(&publisher->lock);
    return done;
}

static json_t *own_part(void *context, const fw_release *release, bool *is_news)
{
    const fw_publisher *self = context;
    json_t *missing = self->write_notes ? json_array() : NULL;
    FW_EACH (name, self->planned)
        if (missing && !fw_release_has(release, *name))
            json_array_append_new(missing, fw_json_text(*name));
    *is_news = json_array_size(missing) > 0;
    return json_pack("{si sO so*}", "format", PART_FORMAT, "records", self->records, "missing",
                     missing);
}

static fw_part_use judge(void *context, const json_t *part)
{
    const fw_publisher *self = context;
    if (fw_json_integer(part, "format") > PART_FORMAT)
        return FW_PART_UNKNOWN;
    return json_object_get(part, "missing") && !self->write_notes ? FW_PART_USED : FW_PART_COVERED;
}

static json_t *join_arrays(const json_t *parts, const char *key)
{
    json_t *all = json_array();
    for (size_t i = 0; i < json_array_size(parts); i++)
        json_array_extend(all, json_object_get(json_array_get(parts, i), key));
    return all;
}

static char *merge(void *context, const char *name, fw_shared_view *view, const json_t *parts,
                   bool again, fw_error *err)
{
    const fw_publisher *self = context;
    if (fw_equal(name, FW_CHECKSUMS_NAME))
        return fw_manifests_merge_checksums(view, err);
    FW_AUTO_JSON json_t *news = join_arrays(parts, "records");
    if (!again)
        json_array_extend(news, self->records);
    return fw_manifests_merge_records(view, news, self->records, err);
}

static char *notes(void *context, const fw_release *release, const json_t *parts)
{
    const fw_publisher *self = context;
    FW_AUTO_JSON json_t *missing = join_arrays(parts, "missing");
    FW_AUTO_STRINGS fw_strings planned = {0};
    FW_EACH_ITEM (name, missing)
        if (json_is_string(name))
            fw_strings_add(&planned, json_string_value(name));
    FW_EACH (name, self->planned)
        fw_strings_add(&planned, *name);
    return fw_notes_update(release, &planned);
}

bool fw_publisher_show(fw_publisher *publisher, json_t *settings, size_t *changed, fw_error *err)
{
    if (publisher->writer->store->has_releases ||
        fw_site_update(publisher->writer, publisher->facts, settings, changed, err))
        return true;
    if (!err->hint)
        fw_error_hint(err, "the wheels are in place; run the command again to finish");
    return fw_error_wrap(err, "updating the pages of %s", publisher->tag);
}

bool fw_publisher_finish(fw_publisher *publisher, fw_error *err)
{
    if (!publisher->writer->store->has_releases)
        return fw_publisher_show(publisher, NULL, &(size_t){0}, err);
    const fw_update update = {publisher, own_part, judge, merge,
                              publisher->write_notes ? notes : NULL};
    if (fw_writer_update(publisher->writer, &update, err))
        return true;
    if (!err->hint)
        fw_error_hint(err, "the wheels are in place; run the command again to finish");
    return fw_error_wrap(err, "updating the checksums, records and notes of %s", publisher->tag);
}

bool fw_publisher_release(fw_publisher *publisher, fw_error *err)
{
    /* An immutable release takes no file afterwards, and a draft's notes can have no links. */
    bool changed = false;
    return fw_publisher_finish(publisher, err) &&
           fw_writer_publish(publisher->writer, &changed, err) &&
           (!changed || fw_publisher_finish(publisher, err));
}
