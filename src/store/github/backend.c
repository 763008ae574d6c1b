/* A repository's releases as a store. */
#include <pthread.h>
#include <stdlib.h>

#include "fawheel/base/files.h"
#include "preflight.h"
#include "put.h"
#include "shared_view.h"
#include "sidecars.h"
#include "update.h"

typedef struct {
    fw_writer writer;
    bool clobber;
    bool dry_run;
    pthread_mutex_t lock; /* Guards what follows, and so makes writes serial. */
    fw_target target;
    fw_puts_done puts;
} github_writer;

static void close_writer(fw_writer *writer)
{
    github_writer *self = (github_writer *)writer;
    fw_target_clear(&self->target);
    json_decref(self->puts.digests);
    free(self);
}

static fw_writer *open_writer(fw_store *store, const fw_writer_options *options, fw_error *err)
{
    github_writer *self = fw_alloc(sizeof *self);
    *self = (github_writer){
        .writer = {store},
        .clobber = options->clobber,
        .dry_run = options->dry_run,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .target = {.github = (fw_github *)store,
                   .tag = fw_copy(options->tag),
                   .as_draft = options->draft,
                   .as_prerelease = options->aside,
                   .digests = json_object(),
                   .texts = json_object()},
        .puts = {.digests = json_object()},
    };
    if (options->shared_names)
        FW_EACH (name, *options->shared_names)
            fw_strings_add(&self->target.shared_names, *name);
    if (fw_preflight(&self->target, options, err))
        return &self->writer;
    close_writer(&self->writer);
    return NULL;
}

static void work_clear(fw_put_work *work)
{
    FW_EACH (file, work->files)
        fw_close_fd(&file->payload.fd);
    free(work->files.items);
}

static bool open_files(fw_put_work *work, fw_error *err)
{
    const fw_put *build = work->build;
    FW_EACH (given, build->files) {
        fw_put_item *file = FW_APPEND(work->files);
        file->outcome = FW_PUT_SKIPPED;
        file->payload = (fw_payload){.progress = build->progress, .context = build->context};
        if (!fw_payload_open(&file->payload, given->path, work->target->github->cancel, err))
            return false;
        if (given->sha256.hex[0] && !fw_equal(given->sha256.hex, file->payload.sha256.hex)) {
            fw_fail(err, FW_ERROR_FAILED, "%s has changed since it was checked", given->path);
            return fw_error_hint(err, "let no other run write there, and run the command again");
        }
    }
    return true;
}

static void describe(const fw_put_work *work, json_t *digests)
{
    const fw_target *target = work->target;
    for (size_t i = 0; i < work->files.count; i++) {
        const fw_put_item *file = &work->files.items[i];
        const fw_asset *asset = fw_target_find(target, file->payload.name);
        fw_put_file *given = &work->build->files.items[i];
        given->outcome = file->outcome;
        given->size = file->payload.size;
        given->sha256 = file->payload.sha256;
        given->download_url = asset && !asset->incomplete ? fw_copy(asset->download_url) : NULL;
        given->draft = fw_target_exists(target) ? target->release.draft : target->as_draft;
        if (asset)
            json_object_set_new(digests, fw_id_key_of(asset->serial).text,
                                json_string(file->payload.sha256.hex));
    }
}

static bool put(fw_writer *writer, fw_put *files, fw_error *err)
{
    github_writer *self = (github_writer *)writer;
    FW_AUTO(work_clear)
    fw_put_work work = {&self->target, self->clobber, self->dry_run, .build = files};
    if (!open_files(&work, err))
        return false;
    pthread_mutex_lock(&self->lock);
    bool done = fw_put_work_run(&work, err);
    if (done)
        describe(&work, self->puts.digests);
    done = done && (self->dry_run || fw_sidecars_put(&work, err));
    FW_EACH (file, work.files)
        self->puts.changed |= file->outcome != FW_PUT_SKIPPED;
    pthread_mutex_unlock(&self->lock);
    return done;
}

static bool has(fw_writer *writer, const char *name)
{
    github_writer *self = (github_writer *)writer;
    pthread_mutex_lock(&self->lock);
    const fw_asset *asset = fw_target_find(&self->target, name);
    bool whole = asset && !asset->incomplete;
    pthread_mutex_unlock(&self->lock);
    return whole;
}

static bool delete_asset(fw_writer *writer, int64_t serial, fw_error *err)
{
    github_writer *self = (github_writer *)writer;
    pthread_mutex_lock(&self->lock);
    const fw_asset *asset = fw_target_find_id(&self->target, serial);
    FW_AUTO_FREE char *name = fw_copy(asset ? asset->name : "");
    bool done = self->dry_run || (fw_target_remove(&self->target, serial, err) &&
                                  fw_sidecars_remove(&self->target, name, INT64_MAX, err));
    pthread_mutex_unlock(&self->lock);
    return done;
}

static bool update(fw_writer *writer, const fw_update *how, fw_error *err)
{
    github_writer *self = (github_writer *)writer;
    if (!self->dry_run && !fw_target_update(&self->target, how, self->puts, err))
        return false;
    self->puts.changed = false;
    return true;
}

/* Takes a step that looks at the release first, until no passing fault is in its way. */
static bool retry_step(fw_target *target, bool (*step)(fw_target *, fw_error *), fw_error *err)
{
    for (fw_backoff backoff = {0};;) {
        target->may_recover = false;
        if (fw_target_refresh(target, err) && step(target, err))
            return true;
        if (!target->may_recover || !fw_backoff_wait(target->github, &backoff, &target->reply, err))
            return false;
    }
}

static bool create_if_missing(fw_target *target, fw_error *err)
{
    return fw_target_exists(target) || fw_target_create(target, err);
}

static bool create(fw_writer *writer, fw_error *err)
{
    github_writer *self = (github_writer *)writer;
    return self->dry_run || retry_step(&self->target, create_if_missing, err);
}

static bool publish(fw_writer *writer, bool *changed, fw_error *err)
{
    github_writer *self = (github_writer *)writer;
    if (!fw_target_exists(&self->target)) {
        fw_fail(err, FW_ERROR_FAILED, "%s has no release %s", writer->store->name,
                self->target.tag);
        return fw_error_hint(err, "check the tag, or upload a wheel to it first");
    }
    *changed = self->target.release.draft && !self->dry_run;
    return !*changed || retry_step(&self->target, fw_target_publish, err);
}

const fw_store_ops fw_github_ops = {
    .open = fw_github_open,
    .clear = fw_github_clear,
    .list = fw_releases_fetch,
    .get = fw_asset_download,
    .get_sidecar = fw_sidecar_download,
    .get_shared = fw_shared_view_fetch,
    .check_file = fw_payload_check,
    .open_writer = open_writer,
    .close_writer = close_writer,
    .put = put,
    .has = has,
    .delete_asset = delete_asset,
    .update = update,
    .create = create,
    .publish = publish,
};
