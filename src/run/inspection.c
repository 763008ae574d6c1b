#include "fawheel/run/inspection.h"

#include <fnmatch.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/github/releases.h"

typedef struct {
    int fd;
    int64_t total;
    struct sha256_ctx hash;
    fw_progress_row *row;
} download;

static bool store(void *context, int64_t offset, const void *bytes, size_t length, fw_error *err)
{
    download *self = context;
    if (offset == 0)
        sha256_init(&self->hash);
    sha256_update(&self->hash, length, bytes);
    fw_progress_bytes(self->row, offset + (int64_t)length, self->total);
    return ((offset || (ftruncate(self->fd, 0) == 0 && lseek(self->fd, 0, SEEK_SET) == 0)) &&
            fw_write_all(self->fd, bytes, length)) ||
           fw_fail_errno(err, "cannot write a temporary file");
}

static bool examine(fw_github *github, const fw_asset *asset, const fw_inspection *inspection,
                    fw_verdict *verdict, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(err);
    if (fd < 0)
        return false;
    FW_AUTO_PROGRESS fw_progress *progress =
        fw_progress_new(STDERR_FILENO, inspection->progress_mode, inspection->color);
    download file = {.fd = fd, .total = asset->size, .row = fw_progress_add(progress, asset->name)};
    sha256_init(&file.hash);
    fw_progress_stage(file.row, "download", NULL);
    if (!fw_asset_download(github, asset, store, &file, err))
        return false;
    if (asset->sha256.hex[0] && !fw_equal(asset->sha256.hex, fw_sha256_finish(&file.hash).hex))
        fw_strings_add(&verdict->problems,
                       "its bytes differ from the digest that the server lists");

    fw_progress_stage(file.row, "verify", NULL);
    FW_AUTO_FREE char *path = fw_format("/proc/self/fd/%d", fd);
    fw_expectations expected = inspection->expected;
    expected.name = asset->name;
    return fw_wheel_examine(path, expected, verdict, inspection->cancel, err) ||
           fw_error_wrap(err, "%s", asset->name);
}

static bool is_chosen(const fw_asset *asset, const fw_strings *only)
{
    bool chosen = only->count == 0;
    FW_EACH (glob, *only)
        chosen |= fnmatch(*glob, asset->name, 0) == 0;
    return chosen && !asset->half_made && fw_ends_with(asset->name, ".whl");
}

bool fw_inspect_release(fw_github *github, const fw_inspection *inspection, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!fw_releases_fetch(github, &releases, err))
        return false;
    const fw_release *release = fw_releases_find(&releases, inspection->tag);
    if (!release) {
        fw_fail(err, FW_ERROR_FAILED, "%s has no release %s", fw_github_repository(github),
                inspection->tag);
        return fw_error_hint(err, "check the tag; a draft shows only to a token that may write");
    }
    bool any = false;
    FW_EACH (asset, release->assets) {
        FW_AUTO_VERDICT fw_verdict verdict = {0};
        if (!is_chosen(asset, inspection->only))
            continue;
        if (!examine(github, asset, inspection, &verdict, err))
            return false;
        inspection->report(inspection->context, asset->download_url, &verdict);
        any = true;
    }
    return any || fw_fail(err, inspection->only->count ? FW_ERROR_NO_MATCH : FW_ERROR_FAILED,
                          "the release %s has no %swheel", release->tag,
                          inspection->only->count ? "such " : "");
}
