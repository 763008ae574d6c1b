#include "fawheel/cache/packs.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/staging.h"
#include "fawheel/base/units.h"
#include "fawheel/cache/pack_file.h"
#include "fawheel/cache/pack_folder.h"
#include "store_sync.h"

struct fw_packs {
    fw_packs_options options;
    char *folder;
    int hold;

    pthread_mutex_t release_lock;
    fw_store_sync release;

    pthread_mutex_t lock;
    json_t *packs; /* The members of each, as keys, by its name. */
    json_t *digests;
    json_t *units; /* The list of units of each that has one, by its name. */

    json_t *groups; /* For each one prefetched, an array of its name and its former ones. */
};

fw_packs *fw_packs_open(const fw_packs_options *options, fw_error *err)
{
    FW_AUTO(fw_packs_close) fw_packs *self = fw_alloc(sizeof *self);
    *self = (fw_packs){.options = *options,
                       .hold = -1,
                       .release = {.store = options->store,
                                   .tag = options->release,
                                   .progress = options->progress,
                                   .signing = options->signing},
                       .release_lock = PTHREAD_MUTEX_INITIALIZER,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .packs = json_object(),
                       .digests = json_object(),
                       .units = json_object(),
                       .groups = json_object()};
    self->folder = fw_pack_folder_make(options->cache, err);
    if (!self->folder || !fw_store_sync_open(&self->release, err))
        return NULL;
    self->hold = fw_pack_folder_hold(self->folder);
    fw_staging_sweep(self->folder);
    return FW_STEAL(self);
}

void fw_packs_close(fw_packs **self)
{
    fw_packs *ended = FW_STEAL(*self);
    if (!ended)
        return;
    fw_store_sync_close(&ended->release);
    fw_close_fd(&ended->hold);
    json_decref(ended->packs);
    json_decref(ended->digests);
    json_decref(ended->units);
    json_decref(ended->groups);
    free(ended->folder);
    free(ended);
}

const fw_packs_options *fw_packs_options_of(const fw_packs *self)
{
    return &self->options;
}

const char *fw_packs_folder(const fw_packs *self)
{
    return self->folder;
}

typedef enum {
    FROM_EXECUTOR,
    FROM_STORE, /* Its signature has been checked, if any is. */
    FROM_FOLDER,
} origin;

/* `source` may lie elsewhere, or in the pack folder already. */
static bool add_pack(fw_packs *self, const char *kernel_group, const char *source, origin from,
                     json_t *has, fw_error *err)
{
    FW_AUTO_JSON json_t *entries = json_object();
    FW_AUTO_JSON json_t *units = NULL;
    fw_digest digest;
    FW_AUTO_FREE char *name = fw_pack_read(source, kernel_group, entries, &units, &digest, err);
    if (!name)
        return false;
    if (fw_pack_name_count(fw_base_name(source), kernel_group) &&
        !fw_equal(fw_base_name(source), name))
        return fw_fail(err, FW_ERROR_FAILED, "its bytes differ from the digest in its name");
    FW_AUTO_FREE char *path = fw_format("%s/%s", self->folder, name);
    if (!fw_file_move(source, path, err) ||
        (from == FROM_EXECUTOR && fw_signing_signs(self->options.signing) &&
         !fw_sign_beside(self->options.signing, path, err)))
        return false;
    utimensat(AT_FDCWD, path, NULL, 0);
    json_object_update(has, entries);
    pthread_mutex_lock(&self->lock);
    json_object_set_new(self->packs, name, FW_STEAL(entries));
    json_object_set_new(self->digests, name, json_string(digest.hex));
    if (units)
        json_object_set(self->units, name, units);
    pthread_mutex_unlock(&self->lock);
    return true;
}

static void take(fw_packs *self, const char *kernel_group, const char *folder, origin from,
                 json_t *has)
{
    bool own = from == FROM_FOLDER;
    int unsigned_packs = 0;
    FW_AUTO_STRINGS fw_strings names = {0};
    FW_AUTO_ERROR fw_error problem = {0};
    if (!fw_folder_list(folder, &names, &problem))
        return;
    FW_EACH (name, names) {
        FW_AUTO_FREE char *path = fw_format("%s/%s", folder, *name);
        bool is_pack =
            own ? fw_pack_name_count(*name, kernel_group) : fw_ends_with(*name, FW_PACK_SUFFIX);
        bool is_passed_over = is_pack && own && fw_signing_checks(self->options.signing) &&
                              !fw_is_signed_beside(self->options.signing, path, &problem);
        unsigned_packs += is_passed_over;
        if (!is_pack || is_passed_over || add_pack(self, kernel_group, path, from, has, &problem))
            continue;
        fw_progress_warn(self->options.progress, "the pack %s is dropped: %s", *name,
                         problem.message);
        unlink(path);
    }
    if (unsigned_packs)
        fw_progress_note(
            self->options.progress,
            "of %s, this machine has %d pack%s that no allowed key signed, which stay unused",
            kernel_group, unsigned_packs, fw_plural(unsigned_packs));
}

void fw_packs_take(fw_packs *self, const char *kernel_group, const char *folder, json_t *has)
{
    take(self, kernel_group, folder, FROM_EXECUTOR, has);
}

static void rename_former(const fw_packs *self, const json_t *names)
{
    FW_AUTO_STRINGS fw_strings files = {0};
    FW_AUTO_ERROR fw_error ignored = {0};
    if (!fw_folder_list(self->folder, &files, &ignored))
        return;
    FW_EACH (file, files) {
        FW_AUTO_FREE char *name = fw_pack_current_name(*file, names);
        if (!name)
            continue;
        FW_AUTO_FREE char *from = fw_format("%s/%s", self->folder, *file);
        FW_AUTO_FREE char *to = fw_format("%s/%s", self->folder, name);
        rename(from, to); /* If another run was quicker, it is there all the same. */
    }
}

void fw_packs_prefetch(fw_packs *self, const char *kernel_group, const fw_strings *former)
{
    json_t *names = fw_json_strings(former);
    json_array_insert_new(names, 0, json_string(kernel_group));
    json_object_set_new(self->groups, kernel_group, names);
    rename_former(self, names);
    take(self, kernel_group, self->folder, FROM_FOLDER, NULL);
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    FW_AUTO_ERROR fw_error problem = {0};
    if (!fw_staging_open(&staging, self->folder, &problem)) {
        fw_progress_warn(self->options.progress, "no pack is fetched: %s", problem.message);
        return;
    }
    pthread_mutex_lock(&self->release_lock);
    fw_store_sync_fetch(&self->release, names, self->packs, self->folder, staging.path);
    pthread_mutex_unlock(&self->release_lock);
    take(self, kernel_group, staging.path, FROM_STORE, NULL);
}

const json_t *fw_packs_names(const fw_packs *self, const char *kernel_group)
{
    return json_object_get(self->groups, kernel_group);
}

json_t *fw_packs_unit_lists(fw_packs *self, const char *kernel_group)
{
    json_t *lists = json_array();
    pthread_mutex_lock(&self->lock);
    FW_EACH_MEMBER (name, units, self->units)
        if (fw_pack_name_count(name, kernel_group))
            json_array_append(lists, units);
    pthread_mutex_unlock(&self->lock);
    return lists;
}

void fw_packs_digests(fw_packs *self, const char *kernel_group, json_t *digests)
{
    pthread_mutex_lock(&self->lock);
    FW_EACH_MEMBER (name, digest, self->digests)
        if (fw_pack_name_count(name, kernel_group))
            json_object_set_new(digests, name, json_copy(digest));
    pthread_mutex_unlock(&self->lock);
}

/* Of the group's packs that are keys of `among`. */
static json_t *members_of(fw_packs *self, const char *kernel_group, const json_t *among)
{
    json_t *kernels = json_object();
    pthread_mutex_lock(&self->lock);
    FW_EACH_MEMBER (name, entries, self->packs)
        if (fw_pack_name_count(name, kernel_group) && json_object_get(among, name))
            json_object_update(kernels, entries);
    pthread_mutex_unlock(&self->lock);
    return kernels;
}

json_t *fw_packs_kernels(fw_packs *self, const char *kernel_group)
{
    return members_of(self, kernel_group, self->packs);
}

void fw_packs_select(fw_packs *self, const char *kernel_group, json_t *has, fw_strings *paths)
{
    pthread_mutex_lock(&self->lock);
    FW_EACH_MEMBER (name, entries, self->packs) {
        size_t before = json_object_size(has);
        if (fw_pack_name_count(name, kernel_group))
            json_object_update(has, entries);
        if (json_object_size(has) > before)
            fw_strings_take(paths, fw_format("%s/%s", self->folder, name));
    }
    pthread_mutex_unlock(&self->lock);
}

bool fw_packs_upload(fw_packs *self, fw_error *err)
{
    if (!self->release.writer)
        return true;
    FW_AUTO_STRINGS fw_strings paths = {0};
    pthread_mutex_lock(&self->release_lock);
    FW_EACH_MEMBER (kernel_group, names, self->groups) {
        /* Others may have pruned such a pack since, but its members are still there. */
        FW_AUTO_JSON json_t *released = members_of(self, kernel_group, self->release.stored);
        fw_packs_select(self, kernel_group, released, &paths);
    }
    bool stored = fw_store_sync_store(&self->release, &paths, err);
    pthread_mutex_unlock(&self->release_lock);
    return stored;
}

bool fw_packs_publish(fw_packs *self, fw_error *err)
{
    FW_AUTO_ERROR fw_error problem = {0};
    bool stored = fw_packs_upload(self, &problem);
    int deleted = fw_store_sync_prune(&self->release, self->groups, self->packs);
    /* Pruning may have made room in a full release, or found a damaged pack. */
    return stored || deleted ? fw_packs_upload(self, err) : fw_error_copy(err, &problem);
}
