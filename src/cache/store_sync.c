#include "store_sync.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/cache/pack_file.h"

/* Each further listing follows a pack that another run has pruned since the last. */
#define MOST_LISTINGS 5
/* After this many in a row, the rest would only wait for the server too. */
#define MOST_UNREACHABLE 3

static int newest_first(const void *a, const void *b)
{
    int64_t first = ((const fw_asset *)a)->serial;
    int64_t second = ((const fw_asset *)b)->serial;
    return (first < second) - (first > second);
}

bool fw_store_sync_list(fw_store_sync *self, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases fresh = {0};
    if (!fw_store_list(self->store, &fresh, err))
        return false;
    fw_releases_clear(&self->releases);
    self->releases = fresh;
    fresh = (fw_releases){0};
    const fw_release *release = fw_releases_find(&self->releases, self->tag);
    self->assets = release ? release->assets : (fw_assets){0};
    if (self->assets.count)
        qsort(self->assets.items, self->assets.count, sizeof(fw_asset), newest_first);
    return true;
}

static bool looks_damaged(const fw_asset *asset)
{
    return asset->incomplete ||
           (*asset->sha256.hex && !fw_pack_name_fits(asset->name, asset->sha256));
}

const char *fw_store_sync_noun(const fw_store_sync *self)
{
    return self->store->has_releases ? "release" : "store";
}

bool fw_store_sync_open(fw_store_sync *self, fw_error *err)
{
    if (!self->tag)
        return true;
    const char *noun = fw_store_sync_noun(self);
    self->stored = json_object();
    if (!fw_store_sync_list(self, err))
        return fw_error_wrap(err, "--cache-%s", noun);
    FW_EACH (asset, self->assets)
        if (!looks_damaged(asset) &&
            (asset->has[FW_SIDECAR_SIGNATURE] || !fw_signing_signs(self->signing)))
            json_object_set_new(self->stored, asset->name, json_false());

    const fw_writer_options writing = {.tag = self->tag, .clobber = true, .aside = true};
    self->writer = fw_writer_open(self->store, &writing, err);
    if (self->writer)
        return true;
    if (err->kind == FW_ERROR_USAGE || err->kind == FW_ERROR_CANCELLED)
        return fw_error_wrap(err, "--cache-%s", noun);
    /* As in a pull request from a fork. */
    fw_progress_warn(self->progress, "the cache %s is read, but not written: %s", noun,
                     err->message);
    fw_error_clear(err);
    return true;
}

void fw_store_sync_close(fw_store_sync *self)
{
    fw_writer_close(&self->writer);
    fw_releases_clear(&self->releases);
    json_decref(self->stored);
}

static bool download(fw_store_sync *self, const fw_asset *asset, int fd, fw_progress_row *row,
                     fw_error *err)
{
    fw_digest digest;
    if (fw_store_get(self->store, asset, fd, row, &digest, err) &&
        (fw_pack_name_fits(asset->name, digest) ||
         fw_fail(err, FW_ERROR_FAILED, "its bytes differ from the digest in its name")))
        return json_object_set_new(self->stored, asset->name, json_true()) == 0;
    /* The same kernels make the same pack, which then replaces the damaged one. */
    json_object_del(self->stored, asset->name);
    return false;
}

bool fw_store_sync_is_intact(fw_store_sync *self, const fw_asset *asset)
{
    if (looks_damaged(asset))
        return false;
    if (*asset->sha256.hex || json_is_true(json_object_get(self->stored, asset->name)))
        return true;
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(&problem);
    fw_progress_row *row = fw_progress_add(self->progress, "checking a pack");
    bool intact = fd >= 0 && download(self, asset, fd, row, &problem);
    fw_progress_finish(row, intact ? FW_ROW_OK : FW_ROW_SKIPPED, problem.message);
    return intact;
}

typedef struct {
    const json_t *names, *held;
    const char *folder, *staging;
    fw_progress_row *row;
    json_t *failures; /* The causes, by the assets' names. */
} fetching;

/* An unsigned pack is not even downloaded. */
static bool download_signed(fw_store_sync *self, const fetching *work, const fw_asset *asset,
                            int fd, const char *name, fw_error *err)
{
    const fw_release *release = fw_releases_find(&self->releases, self->tag);
    FW_AUTO_FREE char *signature = NULL;
    if (!fw_store_get_sidecar(self->store, release, asset, FW_SIDECAR_SIGNATURE, &signature, err) ||
        (signature && !download(self, asset, fd, work->row, err)))
        return false;
    FW_AUTO_FREE char *path = fw_format("%s/%s", work->staging, name);
    FW_AUTO_FREE char *kept = fw_format("%s/%s" FW_SIGNATURE_SUFFIX, work->folder, name);
    FW_AUTO_FREE char *signer = fw_signer(self->signing, path, signature, err);
    if (!signer)
        json_object_del(self->stored, asset->name);
    return signer && signature && fw_file_write(kept, signature, strlen(signature), err);
}

/* False if it was cancelled. */
static bool fetch_pack(fw_store_sync *self, fetching *work, const fw_asset *asset)
{
    FW_AUTO_FREE char *name = fw_pack_current_name(asset->name, work->names);
    if (!name || asset->incomplete || json_object_get(work->failures, asset->name))
        return true;
    FW_AUTO_FREE char *path = fw_format("%s/%s", work->staging, name);
    if (json_object_get(work->held, name) || fw_is_file(path))
        return true;
    FW_AUTO_FREE char *title =
        fw_format("packs of %s", json_string_value(json_array_get(work->names, 0)));
    work->row = work->row ? work->row : fw_progress_add(self->progress, title);
    FW_AUTO_ERROR fw_error problem = {0};
    FW_AUTO(fw_close_fd) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0                             ? fw_fail_errno(&problem, "cannot write %s", path)
        : fw_signing_checks(self->signing) ? download_signed(self, work, asset, fd, name, &problem)
                                           : download(self, asset, fd, work->row, &problem))
        return true;
    unlink(path);
    json_object_set_new(work->failures, asset->name, fw_json_text(problem.message));
    return problem.kind != FW_ERROR_CANCELLED;
}

/* Whether a further listing is needed: a pack that failed may have been pruned, and the packs that
 * cover it may be newer than the listing. */
static bool fetch_listed(fw_store_sync *self, fetching *work)
{
    size_t failed_before = json_object_size(work->failures);
    FW_EACH (asset, self->assets) {
        if (!fetch_pack(self, work, asset)) {
            json_object_clear(work->failures);
            return false;
        }
    }
    return json_object_size(work->failures) > failed_before;
}

void fw_store_sync_fetch(fw_store_sync *self, const json_t *names, const json_t *held,
                         const char *folder, const char *staging)
{
    FW_AUTO_JSON json_t *failures = json_object();
    FW_AUTO_ERROR fw_error ignored = {0};
    fetching work = {
        .names = names, .held = held, .folder = folder, .staging = staging, .failures = failures};
    for (int listings = 1; fetch_listed(self, &work) && listings < MOST_LISTINGS; listings++)
        if (!fw_store_sync_list(self, &ignored))
            break;
    FW_EACH (asset, self->assets)
        if (json_object_get(failures, asset->name))
            fw_progress_warn(self->progress, "%s in the %s %s is passed over: %s", asset->name,
                             fw_store_sync_noun(self), self->tag,
                             fw_json_string(failures, asset->name));
    if (work.row)
        fw_progress_finish(work.row, FW_ROW_OK, NULL);
}

bool fw_store_sync_store(fw_store_sync *self, const fw_strings *paths, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings failures = {0};
    FW_AUTO_ERROR fw_error last = {0};
    int unreachable = 0;
    FW_EACH (path, *paths) {
        const char *name = fw_base_name(*path);
        FW_AUTO_PUT fw_put put = {0};
        *FW_APPEND(put.files) =
            (fw_put_file){fw_copy(*path), .sidecars[FW_SIDECAR_SIGNATURE] =
                                              fw_signing_checks(self->signing)
                                                  ? fw_read_beside(*path, FW_SIGNATURE_SUFFIX)
                                                  : NULL};
        FW_AUTO_ERROR fw_error problem = {0};
        if (unreachable == MOST_UNREACHABLE || last.kind == FW_ERROR_CANCELLED) {
            fw_strings_take(&failures, fw_format("%s: not tried after that", name));
        } else if (fw_writer_put(self->writer, &put, &problem)) {
            json_object_set_new(self->stored, name, json_true());
            unreachable = 0;
        } else {
            fw_strings_take(&failures, fw_format("%s: %s", name, problem.message));
            fw_error_copy(&last, &problem);
            unreachable = problem.kind == FW_ERROR_UNREACHABLE ? unreachable + 1 : 0;
        }
    }
    if (!failures.count)
        return true;
    FW_AUTO_FREE char *list = fw_strings_join(&failures, "; ");
    fw_fail(err, last.kind, "%zu pack%s did not reach the %s %s: %s", failures.count,
            fw_plural(failures.count), fw_store_sync_noun(self), self->tag, list);
    return last.hint && fw_error_hint(err, "%s", last.hint);
}
