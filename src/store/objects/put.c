/* A put reads the listing, sends each file to a path that no other bytes can have, and writes the
 * listing unless another writer has. Then it begins again, and sends nothing twice. So a retry, a
 * rerun after a kill and a race are all one case, and the old files stay until no page has them. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fawheel/base/files.h"
#include "fawheel/wheel/name.h"
#include "writer.h"

static const bool no_sidecars[FW_SIDECAR_COUNT];

typedef struct {
    fw_put_file *file;
    const char *name;
    fw_content content;
    fw_found found;
    char *path;      /* Where it is or goes. */
    fw_strings sent; /* The paths that this put has sent it to. */
} item;

typedef struct {
    fw_object_writer *writer;
    fw_put *put;
    FW_ARRAY(item) items;
} work;

static void clear_work(work *self)
{
    FW_EACH (one, self->items) {
        fw_close_fd(&one->content.fd);
        free(one->path);
        fw_strings_clear(&one->sent);
    }
    free(self->items.items);
}

static bool open_files(work *self, fw_error *err)
{
    const fw_objects *objects = self->writer->objects;
    FW_EACH (file, self->put->files) {
        if (!fw_store_check_file(&objects->store, file->path, err))
            return false;
        item *one = FW_APPEND(self->items);
        *one = (item){file, fw_base_name(file->path),
                      .content = {.fd = open(file->path, O_RDONLY | O_CLOEXEC),
                                  .progress = self->put->progress,
                                  .context = self->put->context}};
        if (!fw_content_measure(&one->content, objects->options.cancel, err))
            return fw_error_wrap(err, "%s", file->path);
        if (*file->sha256.hex && !fw_equal(file->sha256.hex, one->content.sha256.hex)) {
            fw_fail(err, FW_ERROR_FAILED, "%s has changed since it was checked", file->path);
            return fw_error_hint(err, "let no other run write there, and run the command again");
        }
        file->sha256 = one->content.sha256;
        file->size = one->content.size;
        file->outcome = FW_PUT_SKIPPED;
    }
    return true;
}

static fw_asset *find(const work *self, const char *name)
{
    FW_EACH (asset, self->writer->listing.assets)
        if (fw_equal(asset->name, name))
            return asset;
    return NULL;
}

/* A file that someone has deleted or cut short counts as none, and so under --clobber does one
 * with any damage. A replacement gets a path of its own, even if these bytes were there before:
 * a slow writer may still be deleting them. */
static bool examine(const work *self, item *one, fw_error *err)
{
    fw_objects *objects = self->writer->objects;
    const fw_asset *asset = find(self, one->name);
    fw_object object = {0};
    if (asset && !objects->ops->get(objects, asset->path, NULL, NULL, &object, err))
        return false;
    bool is_listed = asset && fw_equal(asset->sha256.hex, one->content.sha256.hex);
    bool is_sound = is_listed && object.exists && object.size == asset->size;
    if (is_sound && self->writer->clobber && !fw_strings_contain(&one->sent, asset->path) &&
        !fw_object_has_digest(objects, asset->path, asset->sha256, &is_sound, err))
        return false;
    one->found = is_sound                      ? FW_FOUND_SAME
                 : is_listed || !object.exists ? FW_FOUND_NOTHING
                                               : FW_FOUND_OTHER;
    const fw_listing *listing = &self->writer->listing;
    free(one->path);
    one->path = is_listed
                    ? fw_copy(asset->path)
                    : fw_format(FW_FILES_FOLDER "%.16s/%s", one->content.sha256.hex, one->name);
    if (!is_listed && (asset || fw_strings_contain(&listing->retired, one->path))) {
        free(one->path);
        one->path = fw_format(FW_FILES_FOLDER "%.16s-%" PRId64 "/%s", one->content.sha256.hex,
                              asset ? asset->serial : listing->serial, one->name);
    }
    return true;
}

static const item *own_item(const work *self, const char *name)
{
    FW_EACH (one, self->items)
        if (fw_equal(one->name, name))
            return one;
    return NULL;
}

/* What twins have in common, from the version to the ABI: a cheap test that spares parsing names.
 */
static char *cell_tags(const char *name)
{
    const char *start = strchrnul(name, '-');
    return fw_copy_n(start, *start ? (size_t)(strrchr(name, '-') - start) : 0);
}

/* Fills the put's `removed` with the cell's files of another build; or refuses. */
static bool decide(const work *self, fw_error *err)
{
    fw_put_state state = {self->put, self->writer->clobber, FW_FOUND_NOTHING, false};
    FW_EACH (one, self->items) {
        if (!examine(self, one, err))
            return false;
        state.first = self->items.items->found;
        state.any_other |= one->found == FW_FOUND_OTHER;
    }
    fw_objects *objects = self->writer->objects;
    FW_AUTO_FREE char *place = fw_format("the store %s", objects->store.name);
    const char *first = fw_base_name(self->put->files.items->path);
    FW_AUTO_FREE char *tags = cell_tags(first);
    FW_EACH (asset, self->writer->listing.assets) {
        const item *own = own_item(self, asset->name);
        bool of_cell = !own && strstr(asset->name, tags) && fw_wheel_same_build(asset->name, first);
        const char *recorded = fw_json_string(self->put->digests, asset->name);
        bool goes = own ? own->found == FW_FOUND_OTHER
                        : of_cell && (recorded ? !fw_equal(recorded, asset->sha256.hex)
                                               : fw_put_is_foreign(state, asset->name));
        fw_object object = {.exists = true};
        if (goes && !own && !objects->ops->get(objects, asset->path, NULL, NULL, &object, err))
            return false;
        if (!goes || !object.exists)
            continue;
        if (!fw_put_may_displace(state, asset->name, place, err))
            return false;
        if (!own && !fw_strings_contain(&self->put->removed, asset->name))
            fw_strings_add(&self->put->removed, asset->name);
    }
    return true;
}

static bool has_own_sidecar(const work *self, const item *one, fw_sidecar sidecar, bool *same,
                            fw_error *err)
{
    FW_AUTO_FREE char *key = fw_sidecar_name(one->path, sidecar);
    const char *text = one->file->sidecars[sidecar];
    *same = false;
    return !text || fw_object_has_digest(self->writer->objects, key, fw_sha256(text, strlen(text)),
                                         same, err);
}

static bool send_sidecars(const work *self, const item *one, const bool *has, fw_error *err)
{
    fw_objects *objects = self->writer->objects;
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
        const char *text = fw_sidecar_due(one->file, sidecar, has);
        bool is_there = false;
        if (text && has[sidecar] && !has_own_sidecar(self, one, sidecar, &is_there, err))
            return false;
        if (!text || is_there)
            continue;
        FW_AUTO_FREE char *key = fw_sidecar_name(one->path, sidecar);
        const fw_content content = fw_content_of_text(text);
        /* Another writer of these bytes may have signed its statement meanwhile. */
        bool yields = sidecar == FW_SIDECAR_PROVENANCE && !has[sidecar] &&
                      !one->file->sidecars[FW_SIDECAR_PROVENANCE_SIGNATURE];
        if (!objects->ops->put(objects, key, &content, yields ? &(fw_object){0} : NULL,
                               &(bool){false}, err))
            return false;
    }
    return true;
}

/* Two signers of the same bytes may each leave half of a statement and its signature. Whoever
 * writes last finds that, and writes both again. */
static bool settle_signature(const work *self, const item *one, fw_error *err)
{
    for (int losses = 1; one->file->sidecars[FW_SIDECAR_PROVENANCE_SIGNATURE]; losses++) {
        bool statement = false, signature = false;
        if (!has_own_sidecar(self, one, FW_SIDECAR_PROVENANCE, &statement, err) ||
            !has_own_sidecar(self, one, FW_SIDECAR_PROVENANCE_SIGNATURE, &signature, err))
            return false;
        if (statement == signature)
            break;
        if (!fw_objects_yield(self->writer->objects, losses, err) ||
            !send_sidecars(self, one, no_sidecars, err))
            return false;
    }
    return true;
}

static bool send_file(const work *self, item *one, fw_error *err)
{
    fw_objects *objects = self->writer->objects;
    const fw_asset *asset = find(self, one->name);
    bool is_new = one->found != FW_FOUND_SAME;
    if (fw_strings_contain(&one->sent, one->path))
        return true;
    const bool *has = is_new || !asset ? no_sidecars : asset->has;
    if (!fw_put_keeps_provenance(one->file, has[FW_SIDECAR_RECORD], err) ||
        (is_new && !objects->ops->put(objects, one->path, &one->content, NULL, NULL, err)) ||
        !send_sidecars(self, one, has, err) || !settle_signature(self, one, err))
        return false;
    fw_strings_add(&one->sent, one->path);
    return true;
}

/* Whether that changed the listing. */
static bool enter(const work *self, const item *one)
{
    fw_listing *listing = &self->writer->listing;
    fw_asset *asset = find(self, one->name);
    bool changed = one->found != FW_FOUND_SAME;
    if (asset && !fw_equal(asset->path, one->path)) {
        fw_listing_retire(listing, asset);
        asset = NULL;
    }
    if (!asset) {
        char now[sizeof "2026-01-01T00:00:00Z"];
        strftime(now, sizeof now, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
        const char *range = one->file->requires_python;
        asset = FW_APPEND(listing->assets);
        *asset =
            (fw_asset){.name = fw_copy(one->name),
                       .size = one->content.size,
                       .sha256 = one->content.sha256,
                       .path = fw_copy(one->path),
                       .uploaded = fw_copy(now),
                       .requires_python = fw_copy(fw_listing_takes_range(range) ? range : NULL)};
    }
    if (changed)
        asset->serial = ++listing->serial;
    for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++) {
        const char *text = one->file->sidecars[sidecar];
        changed |= text && !asset->has[sidecar];
        asset->has[sidecar] |= text != NULL;
        if (text && sidecar == FW_SIDECAR_METADATA && !asset->metadata_sha256)
            asset->metadata_sha256 = fw_copy(fw_sha256(text, strlen(text)).hex);
    }
    return changed;
}

/* An outcome stays, since a write whose answer was lost shows as the same bytes the next time. */
static void note_outcomes(const work *self)
{
    FW_EACH (one, self->items)
        if (one->found != FW_FOUND_SAME)
            one->file->outcome = one->found == FW_FOUND_OTHER ? FW_PUT_REPLACED : FW_PUT_UPLOADED;
}

static bool attempt(const work *self, bool *lost, fw_error *err)
{
    fw_object_writer *writer = self->writer;
    *lost = false;
    if (!fw_listing_read(writer->objects, &writer->listing, err) || !decide(self, err))
        return false;
    note_outcomes(self);
    if (writer->dry_run)
        return true;
    FW_EACH (one, self->items)
        if (!send_file(self, one, err))
            return false;
    bool changed = false;
    FW_EACH (name, self->put->removed) {
        fw_asset *asset = find(self, *name);
        changed |= asset != NULL;
        if (asset)
            fw_listing_retire(&writer->listing, asset);
    }
    FW_EACH (one, self->items)
        changed |= enter(self, one);
    return !changed || fw_listing_write(writer->objects, &writer->listing, lost, err);
}

/* What was sent in vain, as another writer came first with other bytes. After any other failure it
 * stays, since a write of the listing may yet arrive. */
static void withdraw(const work *self)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_EACH (one, self->items) {
        const fw_asset *asset = find(self, one->name);
        FW_EACH (path, one->sent)
            if (asset && !fw_equal(asset->path, *path) &&
                !fw_strings_contain(&self->writer->listing.retired, *path))
                (void)!fw_listing_delete_file(self->writer->objects, *path, &ignored);
    }
}

bool fw_object_writer_put(fw_object_writer *writer, fw_put *put, fw_error *err)
{
    FW_AUTO(clear_work) work self = {.writer = writer, .put = put};
    if (!open_files(&self, err))
        return false;
    bool lost = false;
    bool done = attempt(&self, &lost, err);
    for (int losses = 1; done && lost; losses++)
        done = fw_objects_yield(writer->objects, losses, err) && attempt(&self, &lost, err);
    withdraw(&self);
    FW_EACH (one, self.items)
        if (done && !(writer->dry_run && one->found == FW_FOUND_NOTHING))
            one->file->download_url = fw_object_url(writer->objects, one->path);
    if (!done)
        fw_listing_clear(&writer->listing);
    return done;
}
