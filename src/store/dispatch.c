/* The calls of store.h, handed to the back end. */
#include <stdlib.h>
#include <unistd.h>

#include "common.h"
#include "fawheel/base/files.h"

fw_store *fw_store_open(const fw_store_options *options, fw_error *err)
{
    const fw_store_ops *ops =
        options->kind == FW_STORE_REPOSITORY ? &fw_github_ops : &fw_object_store_ops;
    fw_store *store = ops->open(options, err);
    if (store)
        store->ops = ops;
    return store;
}

void fw_store_close(fw_store **store)
{
    fw_store *ended = FW_STEAL(*store);
    if (!ended)
        return;
    ended->ops->clear(ended);
    free(ended->name);
    free(ended->git_url);
    free(ended->pages_url);
    free(ended);
}

bool fw_store_list(fw_store *store, fw_releases *releases, fw_error *err)
{
    return store->ops->list(store, releases, err);
}

typedef struct {
    int fd;
    int64_t total;
    struct sha256_ctx hash;
    fw_progress_row *row;
} download;

static bool write_download(void *context, int64_t offset, const void *bytes, size_t length,
                           fw_error *err)
{
    download *self = context;
    if (offset == 0)
        sha256_init(&self->hash);
    sha256_update(&self->hash, length, bytes);
    if (self->fd < 0)
        return true;
    fw_progress_bytes(self->row, offset + (int64_t)length, self->total);
    return ((offset || (ftruncate(self->fd, 0) == 0 && lseek(self->fd, 0, SEEK_SET) == 0)) &&
            fw_write_all(self->fd, bytes, length)) ||
           fw_fail_errno(err, "cannot write the download");
}

bool fw_store_get(fw_store *store, const fw_asset *asset, int fd, fw_progress_row *row,
                  fw_digest *digest, fw_error *err)
{
    download file = {.fd = fd, .total = asset->size, .row = row};
    sha256_init(&file.hash);
    if (fd >= 0)
        fw_progress_stage(row, "download", NULL);
    bool came = store->ops->get(store, asset, write_download, &file, err);
    *digest = fw_sha256_finish(&file.hash);
    return came;
}

bool fw_store_get_sidecar(fw_store *store, const fw_release *release, const fw_asset *asset,
                          fw_sidecar sidecar, char **text, fw_error *err)
{
    FW_AUTO_TEXT fw_text content = {0};
    bool came = asset->has[sidecar] && store->ops->get_sidecar(store, release, asset, sidecar,
                                                               fw_sink_to_text, &content, err);
    *text = came && content.length ? fw_text_take(&content) : NULL;
    return came || !asset->has[sidecar];
}

bool fw_store_get_shared(fw_store *store, const fw_release *release, const char *name,
                         fw_shared_view *view, fw_error *err)
{
    return store->ops->get_shared(store, release, name, view, err);
}

void fw_shared_view_clear(fw_shared_view *view)
{
    fw_strings_clear(&view->copies);
    json_decref(view->wheels);
}

bool fw_store_check_file(const fw_store *store, const char *path, fw_error *err)
{
    return store->ops->check_file(path, err);
}

fw_writer *fw_writer_open(fw_store *store, const fw_writer_options *options, fw_error *err)
{
    return store->ops->open_writer(store, options, err);
}

void fw_writer_close(fw_writer **writer)
{
    fw_writer *ended = FW_STEAL(*writer);
    if (ended)
        ended->store->ops->close_writer(ended);
}

const char *fw_put_outcome_name(fw_put_outcome outcome)
{
    static const char *const names[] = {
        [FW_PUT_UPLOADED] = "uploaded",
        [FW_PUT_SKIPPED] = "skipped",
        [FW_PUT_REPLACED] = "replaced",
    };
    return names[outcome];
}

void fw_put_clear(fw_put *put)
{
    FW_EACH (file, put->files) {
        free(file->path);
        free(file->download_url);
        free(file->requires_python);
        for (fw_sidecar sidecar = 0; sidecar < FW_SIDECAR_COUNT; sidecar++)
            free(file->sidecars[sidecar]);
    }
    free(put->files.items);
    fw_strings_clear(&put->removed);
}

bool fw_writer_put(fw_writer *writer, fw_put *put, fw_error *err)
{
    return writer->store->ops->put(writer, put, err);
}

bool fw_writer_has(fw_writer *writer, const char *name)
{
    return writer->store->ops->has(writer, name);
}

bool fw_writer_delete(fw_writer *writer, int64_t serial, fw_error *err)
{
    return writer->store->ops->delete_asset(writer, serial, err);
}

bool fw_writer_update(fw_writer *writer, const fw_update *update, fw_error *err)
{
    return writer->store->ops->update(writer, update, err);
}

bool fw_writer_show(fw_writer *writer, const fw_site *site, size_t *changed, fw_error *err)
{
    return writer->store->ops->show(writer, site, changed, err);
}

bool fw_writer_create(fw_writer *writer, fw_error *err)
{
    return writer->store->ops->create(writer, err);
}

bool fw_writer_publish(fw_writer *writer, bool *changed, fw_error *err)
{
    return writer->store->ops->publish(writer, changed, err);
}
