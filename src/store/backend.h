/* What a back end fills in. Its own structs begin with an fw_store and an fw_writer, and each
 * function does what its namesake in store.h says. */
#pragma once

#include "fawheel/store/store.h"

/* Takes an asset's bytes, or returns false with `err` filled to give up. After a cut connection
 * they come again from `offset` 0. */
typedef bool fw_asset_sink(void *context, int64_t offset, const void *bytes, size_t length,
                           fw_error *err);

struct fw_store_ops {
    fw_store *(*open)(const fw_store_options *options, fw_error *err);
    /* Frees what lies beyond the fw_store. */
    void (*clear)(fw_store *self);
    bool (*list)(fw_store *self, fw_releases *releases, fw_error *err);
    bool (*get)(fw_store *self, const fw_asset *asset, fw_asset_sink *sink, void *context,
                fw_error *err);
    bool (*get_sidecar)(fw_store *self, const fw_release *release, const fw_asset *asset,
                        fw_sidecar sidecar, fw_asset_sink *sink, void *context, fw_error *err);
    bool (*get_shared)(fw_store *self, const fw_release *release, const char *name,
                       fw_shared_view *view, fw_error *err);
    bool (*check_file)(const char *path, fw_error *err);

    fw_writer *(*open_writer)(fw_store *self, const fw_writer_options *options, fw_error *err);
    void (*close_writer)(fw_writer *writer);
    bool (*put)(fw_writer *writer, fw_put *put, fw_error *err);
    bool (*has)(fw_writer *writer, const char *name);
    bool (*delete_asset)(fw_writer *writer, int64_t serial, fw_error *err);
    bool (*update)(fw_writer *writer, const fw_update *update, fw_error *err);
    bool (*show)(fw_writer *writer, const fw_site *site, size_t *changed, fw_error *err);
    bool (*create)(fw_writer *writer, fw_error *err);
    bool (*publish)(fw_writer *writer, bool *changed, fw_error *err);
};

extern const fw_store_ops fw_github_ops;
extern const fw_store_ops fw_object_store_ops;
