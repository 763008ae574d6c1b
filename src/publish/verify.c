#include "fawheel/publish/verify.h"

#include <fnmatch.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "fawheel/publish/download.h"

static bool check_signer(const fw_provenance *provenance, const char *name, fw_digest digest,
                         const fw_signing *signing, fw_verdict *verdict, fw_error *err)
{
    FW_AUTO_ERROR fw_error problem = {0};
    fw_digest expected;
    FW_AUTO_FREE char *signer =
        fw_provenance_signer(provenance, name, signing, &expected, &problem);
    if (signer && fw_equal(expected.hex, digest.hex))
        verdict->signer = FW_STEAL(signer);
    else
        fw_strings_add(&verdict->problems,
                       signer ? "its bytes are not those that were signed" : problem.message);
    return fw_cancel_check(signing->cancel, err);
}

bool fw_verify_file(const char *path, fw_expectations expected, const fw_signing *signing,
                    fw_verdict *verdict, fw_error *err)
{
    if (!fw_wheel_examine(path, expected, verdict, signing->cancel, err))
        return false;
    if (!fw_signing_checks(signing))
        return true;
    FW_AUTO_PROVENANCE fw_provenance provenance = fw_provenance_beside(path);
    fw_digest digest;
    return fw_sha256_file(path, &digest, err) &&
           check_signer(&provenance, fw_base_name(path), digest, signing, verdict, err);
}

static bool examine(fw_store *store, const fw_release *release, const fw_asset *asset,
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
    FW_AUTO_PROVENANCE fw_provenance provenance = {0};
    if (fw_signing_checks(verification->signing) &&
        !(fw_download_provenance(&(fw_download){store, release, .asset = asset}, &provenance,
                                 err) &&
          check_signer(&provenance, asset->name, digest, verification->signing, verdict, err)))
        return false;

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
    if (!release && !store->has_releases)
        return fw_fail(err, FW_ERROR_FAILED, "there is no store at %s", store->name);
    if (!release) {
        fw_fail(err, FW_ERROR_FAILED, "%s has no release %s", store->name, verification->tag);
        return fw_error_hint(err, "check the tag; a draft shows only to a token that may write");
    }
    bool any = false;
    FW_EACH (asset, release->assets) {
        FW_AUTO_VERDICT fw_verdict verdict = {0};
        if (!is_chosen(asset, verification->only))
            continue;
        if (!examine(store, release, asset, verification, &verdict, err))
            return false;
        verification->report(verification->context, asset->download_url, &verdict);
        any = true;
    }
    return any || fw_fail(err, verification->only->count ? FW_ERROR_NO_MATCH : FW_ERROR_FAILED,
                          "the %s %s has no %swheel", store->has_releases ? "release" : "store",
                          release->tag, verification->only->count ? "such " : "");
}
