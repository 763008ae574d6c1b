#include "fawheel/publish/download.h"

#include <fcntl.h>
#include <strings.h>

#include "checksums.h"
#include "fawheel/base/files.h"
#include "fawheel/base/staging.h"
#include "fawheel/base/units.h"
#include "fawheel/http/http.h"
#include "manifests.h"

#define IDLE_SECONDS 60
#define LARGEST_CHECKSUMS (16 * FW_MIB)

static bool get_public(const fw_download *download, const fw_asset *asset, int fd, fw_error *err)
{
    const fw_http_request request = {.url = asset->download_url,
                                     .follow_redirects = true,
                                     .idle_seconds = IDLE_SECONDS,
                                     .cancel = download->cancel};
    FW_AUTO(fw_http_close) fw_http_response *response = fw_http_open(&request, err);
    if (!response)
        return false;
    if (fw_http_status(response) != 200) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "the server answers with HTTP %d",
                fw_http_status(response));
        return fw_error_hint(err,
                             "for a private repository, add --repo OWNER/NAME and set GH_TOKEN");
    }
    char buffer[65536];
    ssize_t got;
    for (int64_t done = 0; (got = fw_http_read(response, buffer, sizeof buffer, err)) > 0;) {
        if (!fw_write_all(fd, buffer, (size_t)got))
            return fw_fail_errno(err, "cannot write it");
        done += got;
        if (download->row)
            fw_progress_bytes(download->row, done, asset->size);
    }
    return got == 0;
}

static bool get(const fw_download *download, const fw_asset *asset, const char *path,
                fw_digest *digest, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        return fw_fail_errno(err, "cannot write %s", path);
    if (download->store)
        return fw_store_get(download->store, asset, fd, download->row, digest, err);
    return (get_public(download, asset, fd, err) &&
            fw_sha256_fd(fd, digest, download->cancel, err)) ||
           fw_error_wrap(err, "downloading %s", asset->name);
}

/* Leaves `listed` empty if there is no such line. */
static bool read_checksums(const fw_download *download, const char *path, fw_digest *listed,
                           fw_error *err)
{
    FW_AUTO_TEXT fw_text text = {0};
    fw_digest own;
    FW_EACH (asset, download->release->assets)
        if (fw_equal(asset->name, FW_CHECKSUMS_NAME) && !asset->incomplete &&
            !(get(download, asset, path, &own, err) &&
              fw_file_read(path, LARGEST_CHECKSUMS, &text, err)))
            return false;
    *listed = fw_checksums_find(fw_text_string(&text), download->asset->name);
    return true;
}

static bool get_sidecar(const fw_download *download, fw_sidecar sidecar, char **text, fw_error *err)
{
    const fw_asset *asset = download->asset;
    if (download->store)
        return fw_store_get_sidecar(download->store, download->release, asset, sidecar, text, err);
    if (!asset->has[sidecar])
        return true;
    FW_AUTO_FREE char *name = fw_sidecar_name(asset->name, sidecar);
    FW_AUTO_MEMORY_FILE fw_memory_file file = fw_memory_file_of("");
    if (!get_public(download, fw_release_asset(download->release, name), file.fd, err))
        return fw_error_wrap(err, "downloading %s", name);
    *text = fw_read_beside(file.path, "");
    return true;
}

bool fw_download_provenance(const fw_download *download, fw_provenance *provenance, fw_error *err)
{
    return get_sidecar(download, FW_SIDECAR_PROVENANCE, &provenance->statement, err) &&
           get_sidecar(download, FW_SIDECAR_PROVENANCE_SIGNATURE, &provenance->signature, err);
}

bool fw_download_to(const fw_download *download, const char *folder, const char *name,
                    bool *is_checked, fw_error *err)
{
    FW_AUTO(fw_staging_close) fw_staging staging = {0};
    if (!fw_folder_make(folder, err) || !fw_staging_open(&staging, folder, err))
        return false;
    FW_AUTO_FREE char *path = fw_format("%s/%s", staging.path, name);
    fw_digest listed = *download->sha256.hex ? download->sha256 : download->asset->sha256;
    fw_digest got;
    if ((!*listed.hex && !read_checksums(download, path, &listed, err)) ||
        !get(download, download->asset, path, &got, err))
        return false;
    *is_checked = *listed.hex;
    if (!*is_checked || strcasecmp(listed.hex, got.hex) == 0)
        return fw_staging_deliver(staging.path, name, folder, err);
    fw_fail(err, FW_ERROR_FAILED, "%s has the SHA-256 %s, but its %s lists %s", name, got.hex,
            *download->sha256.hex ? "signed provenance" : "release", listed.hex);
    return fw_error_hint(err,
                         "try again, as it may just have been replaced; else tell its publisher");
}
