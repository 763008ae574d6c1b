#include "fawheel/publish/verify.h"

#include <fnmatch.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/store/store.h"

static bool examine(fw_store *store, const fw_asset *asset,
                    const fw_release_verification *verification, fw_verdict *verdict, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(err);
    if (fd < 0)
        return false;
    FW_AUTO(fw_progress_free)
    fw_progress *progress =
        fw_progress_new(STDERR_FILENO, verification->progress_mode, verification->color);
    fw_progress_row *row = fw_progress_add(progress, asset->name);
    fw_digest digest;
    if (!fw_store_get(store, asset, fd, row, &digest, err))
        return false;
    if (asset->sha256.hex[0] && !fw_equal(asset->sha256.hex, digest.hex))
        fw_strings_add(&verdict->problems,
                       "its bytes differ from the digest that the server lists");

    fw_progress_stage(row, "verify", NULL);
    FW_AUTO_FREE char *path = fw_format("/proc/self/fd/%d", fd);
    fw_expectations expected = verification->expected;
    expected.name = asset->name;
    return fw_wheel_examine(path, expected, verdict, verification->cancel, err) ||
           fw_error_wrap(err, "%s", asset->name);
}

static bool is_chosen(const fw_asset *asset, const fw_strings *only)
{
    bool chosen = only->count == 0;
    FW_EACH (glob, *only)
        chosen |= fnmatch(*glob, asset->name, 0) == 0;
    return chosen && !asset->incomplete && fw_ends_with(asset->name, ".whl");
}

bool fw_verify_release(fw_store *store, const fw_release_verification *verification, fw_error *err)
{
    FW_AUTO_RELEASES fw_releases releases = {0};
    if (!fw_store_list(store, &releases, err))
        return false;
    const fw_release *release = fw_releases_find(&releases, verification->tag);
    if (!release) {
        fw_fail(err, FW_ERROR_FAILED, "%s has no release %s", store->name, verification->tag);
        return fw_error_hint(err, "check the tag; a draft shows only to a token that may write");
    }
    bool any = false;
    FW_EACH (asset, release->assets) {
        FW_AUTO_VERDICT fw_verdict verdict = {0};
        if (!is_chosen(asset, verification->only))
            continue;
        if (!examine(store, asset, verification, &verdict, err))
            return false;
        verification->report(verification->context, asset->download_url, &verdict);
        any = true;
    }
    return any || fw_fail(err, verification->only->count ? FW_ERROR_NO_MATCH : FW_ERROR_FAILED,
                          "the release %s has no %swheel", release->tag,
                          verification->only->count ? "such " : "");
}
