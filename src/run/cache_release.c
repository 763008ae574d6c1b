#include "cache_release.h"

#include <fcntl.h>
#include <unistd.h>

#include "download.h"
#include "fawheel/base/files.h"
#include "pack.h"

bool fw_cache_release_open(fw_cache_release *self, const fw_depot_options *options, fw_error *err)
{
    self->options = options;
    if (!options->release)
        return true;
    self->settled = json_object();
    if (!fw_releases_fetch(options->github, &self->releases, err))
        return fw_error_wrap(err, "--cache-release");
    self->release = fw_releases_find(&self->releases, options->release);
    for (size_t i = 0; self->release && i < self->release->assets.count; i++)
        if (!self->release->assets.items[i].half_made)
            json_object_set_new(self->settled, self->release->assets.items[i].name, json_true());

    const fw_publisher_options writing = {.tag = options->release, .clobber = true, .aside = true};
    self->publisher = fw_publisher_open(options->github, &writing, err);
    if (self->publisher)
        return true;
    if (err->kind == FW_ERROR_USAGE || err->kind == FW_ERROR_CANCELLED)
        return fw_error_wrap(err, "--cache-release");
    /* As in a pull request from a fork. */
    fw_progress_warn(options->progress, "the cache release is read, but not written: %s",
                     err->message);
    fw_error_clear(err);
    return true;
}

void fw_cache_release_close(fw_cache_release *self)
{
    fw_publisher_free(&self->publisher);
    fw_releases_clear(&self->releases);
    json_decref(self->settled);
}

static bool download(const fw_cache_release *self, const fw_asset *asset, const char *path,
                     fw_progress_row *row, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    fw_digest digest;
    if (fd < 0)
        return fw_fail_errno(err, "cannot write %s", path);
    return fw_download_asset(self->options->github, asset, fd, row, &digest, err) &&
           (fw_pack_name_fits(asset->name, digest) ||
            fw_fail(err, FW_ERROR_FAILED, "its bytes differ from the digest in its name"));
}

void fw_cache_release_fetch(fw_cache_release *self, const char *forecast, const char *folder,
                            const char *staging)
{
    fw_progress *progress = self->options->progress;
    fw_progress_row *row = NULL;
    for (size_t i = 0; self->release && i < self->release->assets.count; i++) {
        const fw_asset *asset = &self->release->assets.items[i];
        FW_AUTO_FREE char *kept = fw_format("%s/%s", folder, asset->name);
        if (asset->half_made || !fw_pack_name_count(asset->name, forecast) || fw_is_file(kept))
            continue;
        FW_AUTO_FREE char *title = fw_format("packs of %s", forecast);
        row = row ? row : fw_progress_add(progress, title);
        FW_AUTO_FREE char *path = fw_format("%s/%s", staging, asset->name);
        FW_AUTO_ERROR fw_error problem = {0};
        if (download(self, asset, path, row, &problem))
            continue;
        unlink(path);
        if (problem.kind == FW_ERROR_CANCELLED)
            break;
        /* The same kernels make the same pack, which then replaces the damaged one. */
        json_object_del(self->settled, asset->name);
        fw_progress_warn(progress, "%s in the release %s is passed over: %s", asset->name,
                         self->options->release, problem.message);
    }
    if (row)
        fw_progress_finish(row, FW_ROW_OK, NULL);
}

bool fw_cache_release_store(fw_cache_release *self, const char *path, fw_error *err)
{
    FW_AUTO_PUBLISHED fw_published published = {0};
    if (!self->publisher || json_object_get(self->settled, fw_base_name(path)))
        return true;
    if (!fw_publish(self->publisher, path, NULL, NULL, &published, err))
        return fw_error_wrap(err, "%s did not reach the release %s", path, self->options->release);
    json_object_set_new(self->settled, fw_base_name(path), json_true());
    return true;
}
