/* Object storage as a store: one listing, and the files that it names. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "writer.h"

#define LARGEST_FILE (5 * FW_GIB) /* What S3 takes in one request. */

/* The last one takes any address. */
static const fw_objects_ops *const kinds[] = {&fw_s3_objects, &fw_web_objects, &fw_folder_objects};

static void clear(fw_store *store)
{
    fw_objects *self = (fw_objects *)store;
    if (self->ops->close)
        self->ops->close(self->own);
    free(self->url);
}

static fw_store *open_store(const fw_store_options *options, fw_error *err)
{
    const char *address = options->address;
    fw_objects *self = fw_alloc(sizeof *self);
    FW_AUTO(fw_store_close) fw_store *store = &self->store;
    *self = (fw_objects){.store.ops = &fw_object_store_ops, .options = *options};
    self->options.address = NULL;
    for (size_t i = FW_COUNT(kinds); i--;)
        if (!self->ops || (fw_starts_with(address, kinds[i]->scheme) && strstr(address, "://")))
            self->ops = kinds[i];
    return self->ops->open(self, address, options->kind == FW_STORE_OF_PACKS ? "/packs" : "",
                           err) &&
                   fw_read_wait_scale(&self->wait_scale, err)
               ? FW_STEAL(store)
               : NULL;
}

static bool list(fw_store *store, fw_releases *releases, fw_error *err)
{
    fw_objects *self = (fw_objects *)store;
    FW_AUTO_LISTING fw_listing listing = {0};
    if (!fw_listing_read(self, &listing, err) || !fw_listing_mark_missing(self, &listing, err))
        return false;
    FW_EACH (asset, listing.assets)
        asset->download_url = fw_object_url(self, asset->path);
    if (listing.object.exists)
        *FW_APPEND(*releases) = (fw_release){.tag = fw_copy(store->name), .assets = listing.assets};
    listing.assets = (fw_assets){0};
    return true;
}

static bool get(fw_store *store, const fw_asset *asset, fw_asset_sink *sink, void *context,
                fw_error *err)
{
    fw_objects *self = (fw_objects *)store;
    fw_object object;
    return (self->ops->get(self, asset->path, sink, context, &object, err) &&
            (object.exists || fw_fail(err, FW_ERROR_FAILED, "it is no longer there") ||
             fw_error_hint(err, "try again, as it may just have been replaced"))) ||
           fw_error_wrap(err, "downloading %s", asset->name);
}

static bool get_sidecar(fw_store *store, const fw_release *release, const fw_asset *asset,
                        fw_sidecar sidecar, fw_asset_sink *sink, void *context, fw_error *err)
{
    (void)release;
    fw_objects *self = (fw_objects *)store;
    FW_AUTO_FREE char *key = fw_sidecar_name(asset->path, sidecar);
    return self->ops->get(self, key, sink, context, &(fw_object){0}, err);
}

static bool check_file(const char *path, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fw_fail_errno(err, "cannot read the file");
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return fw_fail(err, FW_ERROR_FAILED, "it is %s", status.st_size ? "not a file" : "empty");
    if (status.st_size > LARGEST_FILE)
        return fw_fail(err, FW_ERROR_FAILED, "it has %s, and a store takes %s at most",
                       fw_size_label(status.st_size).text, fw_size_label(LARGEST_FILE).text) ||
               fw_error_hint(err, "build it for fewer GPU targets");
    return fw_listing_takes_name(fw_base_name(path)) ||
           fw_fail(err, FW_ERROR_FAILED, "a store cannot take this name") ||
           fw_error_hint(err, "use up to 235 letters, digits and any of . _ + ! -");
}

static void close_writer(fw_writer *writer)
{
    fw_object_writer *self = (fw_object_writer *)writer;
    fw_listing_clear(&self->listing);
    free(self);
}

/* Another writer makes its pages after the listing, so that is read again if one is there. */
static bool check_places(fw_object_writer *self, const fw_strings *names, fw_error *err)
{
    fw_objects *objects = self->objects;
    const char *taken = NULL;
    if (!fw_listing_read(objects, &self->listing, err))
        return false;
    for (size_t i = 0; !self->listing.object.exists && names && i < names->count; i++) {
        fw_object object;
        if (!objects->ops->get(objects, names->items[i], NULL, NULL, &object, err))
            return false;
        taken = object.exists ? names->items[i] : taken;
    }
    if (taken && !fw_listing_read(objects, &self->listing, err))
        return false;
    if (!taken || self->listing.object.exists)
        return true;
    fw_fail(err, FW_ERROR_USAGE, "%s is not a store, and has a file %s of its own",
            objects->store.name, taken);
    return fw_error_hint(err, "give the store a new folder or prefix");
}

static fw_writer *open_writer(fw_store *store, const fw_writer_options *options, fw_error *err)
{
    fw_objects *objects = (fw_objects *)store;
    if (!objects->ops->put) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "%s is a web address, which can only be read",
                store->name);
        fw_error_hint(err, "give the folder or the s3:// address behind it");
        return NULL;
    }
    fw_object_writer *self = fw_alloc(sizeof *self);
    *self = (fw_object_writer){
        {store}, objects, options->clobber, options->dry_run, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (check_places(self, options->shared_names, err) &&
        (options->dry_run || objects->ops->check(objects, err)))
        return &self->writer;
    close_writer(&self->writer);
    return NULL;
}

static bool put(fw_writer *writer, fw_put *files, fw_error *err)
{
    fw_object_writer *self = (fw_object_writer *)writer;
    pthread_mutex_lock(&self->lock);
    bool done = fw_object_writer_put(self, files, err);
    pthread_mutex_unlock(&self->lock);
    return done;
}

static bool has(fw_writer *writer, const char *name)
{
    fw_object_writer *self = (fw_object_writer *)writer;
    pthread_mutex_lock(&self->lock);
    bool found = fw_release_has(&(fw_release){.assets = self->listing.assets}, name);
    pthread_mutex_unlock(&self->lock);
    return found;
}

static bool retire(fw_object_writer *self, int64_t serial, bool *lost, fw_error *err)
{
    *lost = false;
    if (!fw_listing_read(self->objects, &self->listing, err))
        return false;
    FW_EACH (asset, self->listing.assets) {
        if (asset->serial == serial) {
            fw_listing_retire(&self->listing, asset);
            return fw_listing_write(self->objects, &self->listing, lost, err);
        }
    }
    return true;
}

static bool delete_asset(fw_writer *writer, int64_t serial, fw_error *err)
{
    fw_object_writer *self = (fw_object_writer *)writer;
    pthread_mutex_lock(&self->lock);
    bool lost = false;
    bool done = self->dry_run || retire(self, serial, &lost, err);
    for (int losses = 1; done && lost; losses++)
        done = fw_objects_yield(self->objects, losses, err) && retire(self, serial, &lost, err);
    pthread_mutex_unlock(&self->lock);
    return done;
}

static bool show(fw_writer *writer, const fw_site *site, size_t *changed, fw_error *err)
{
    fw_object_writer *self = (fw_object_writer *)writer;
    pthread_mutex_lock(&self->lock);
    bool done = self->dry_run || fw_object_writer_show(self, site, changed, err);
    if (!done)
        fw_listing_clear(&self->listing);
    pthread_mutex_unlock(&self->lock);
    return done;
}

const fw_store_ops fw_object_store_ops = {
    .open = open_store,
    .clear = clear,
    .list = list,
    .get = get,
    .get_sidecar = get_sidecar,
    .check_file = check_file,
    .open_writer = open_writer,
    .close_writer = close_writer,
    .put = put,
    .has = has,
    .delete_asset = delete_asset,
    .show = show,
};
