#include "fawheel/source/source.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "from_archive.h"
#include "from_folder.h"
#include "from_git.h"
#include "libgit.h"
#include "pypi.h"

/* Where a tree comes from. */
typedef struct {
    const fw_source_request *request;
    const fw_address *address;
    const char *archive; /* NULL for git. */
    const char *identity;
} origin;

static bool write_tar(void *context, int fd, fw_error *err)
{
    const origin *from = context;
    FW_AUTO(fw_tree_free) fw_tree *tree = fw_tree_new(from->request, err);
    if (!tree || (!from->archive && !fw_git_gather(tree, from->address, from->identity, NULL, err)))
        return false;
    return ((!from->archive || fw_archive_gather(tree, from->archive, err)) &&
            fw_tree_write(tree, fd, err)) ||
           fw_error_wrap(err, "reading %s", from->address->url);
}

static bool write_submodules(void *context, int fd, fw_error *err)
{
    const origin *from = context;
    FW_AUTO(fw_tree_free) fw_tree *tree = fw_tree_new(from->request, err);
    FW_AUTO_JSON json_t *listed = json_array();
    return tree && fw_git_gather(tree, from->address, from->identity, listed, err) &&
           (json_dumpfd(listed, fd, 0) == 0 ||
            fw_fail_errno(err, "cannot write to the source cache"));
}

/* An entry of its own, since equal trees share a tar wherever they came from. */
static json_t *share_submodules(origin from, const char *tar_key, fw_error *err)
{
    FW_AUTO_FREE char *key = fw_format("%s\n%s", tar_key, from.address->url);
    FW_AUTO_ENTRY fw_cache_entry list = FW_NO_ENTRY;
    return fw_cache_share(&list, "submodules", key, write_submodules, &from, from.request, err)
               ? fw_json_read_file(list.path, err)
               : NULL;
}

static void add_paths(fw_text *key, const char *label, const fw_strings *paths)
{
    FW_AUTO_STRINGS fw_strings sorted = {0};
    FW_EACH (path, *paths)
        fw_strings_add(&sorted, *path);
    fw_strings_sort(&sorted);
    FW_EACH (path, sorted)
        fw_text_printf(key, "\n%s %s", label, *path);
}

/* Holds an archive's version too, since a cached tar stands for a passed check. */
static char *tar_key(const origin *from)
{
    const fw_source_request *request = from->request;
    fw_text key = {0};
    fw_text_printf(&key, "%s %s", from->identity,
                   from->archive && request->version ? request->version : "");
    add_paths(&key, "with", &request->needed);
    add_paths(&key, "without", &request->unneeded);
    return fw_text_take(&key);
}

static fw_source *share_tar(origin from, fw_error *err)
{
    FW_AUTO_FREE char *key = tar_key(&from);
    FW_AUTO_ENTRY fw_cache_entry tar = FW_NO_ENTRY;
    if (!fw_cache_share(&tar, "tar", key, write_tar, &from, from.request, err))
        return NULL;
    bool has_submodules = !from.archive && from.request->needed.count;
    json_t *submodules = has_submodules ? share_submodules(from, key, err) : NULL;
    if (has_submodules && !submodules)
        return NULL;
    fw_source *source = fw_alloc(sizeof *source);
    *source = (fw_source){.tar_path = FW_STEAL(tar.path),
                          .identity = fw_copy(from.identity),
                          .location = fw_copy(from.address->url),
                          .submodules = submodules,
                          .lock = tar.lock};
    tar.lock = -1;
    return source;
}

static fw_source *get_archive(const fw_source_request *request, const fw_address *address,
                              const char *path, fw_error *err)
{
    fw_digest digest;
    if (!fw_sha256_file(path, &digest, err))
        return NULL;
    FW_AUTO_FREE char *identity = fw_format("sha256:%s", digest.hex);
    return share_tar((origin){request, address, path, identity}, err);
}

static fw_source *get_sdist(const fw_source_request *request, const fw_address *address,
                            fw_error *err)
{
    FW_AUTO_ENTRY fw_cache_entry sdist = FW_NO_ENTRY;
    return fw_pypi_get(&sdist, request, err) ? get_archive(request, address, sdist.path, err)
                                             : NULL;
}

/* The folder goes on as an archive, whose hash names it. */
static fw_source *get_folder(const fw_source_request *request, const fw_address *address,
                             const char *path, fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = fw_scratch_file(err);
    FW_AUTO(fw_tree_free) fw_tree *tree = fd < 0 ? NULL : fw_tree_new(request, err);
    FW_AUTO_FREE char *archive = fw_format("/proc/self/fd/%d", fd);
    if (tree && fw_folder_gather(tree, path, err) && fw_tree_write(tree, fd, err))
        return get_archive(request, address, archive, err);
    fw_error_wrap(err, "reading %s", path);
    return NULL;
}

static bool is_taken_as_folder(const fw_source_request *request, const char *path)
{
    FW_AUTO_FREE char *inside = fw_format("%s/.git", path);
    FW_AUTO_FREE char *bare = fw_format("%s/objects/info", path);
    if (!fw_is_folder(path) || fw_is_folder(bare) || fw_git_names_commit(request->ref))
        return false;
    return access(inside, F_OK) != 0 ||
           (request->takes_working_tree && !fw_starts_with(request->location, "file:"));
}

static fw_source *get_git(const fw_source_request *request, const fw_address *address,
                          fw_error *err)
{
    FW_AUTO_FREE char *commit = fw_git_find_commit(address, request, err);
    return commit ? share_tar((origin){request, address, NULL, commit}, err) : NULL;
}

static fw_source *get_source(const fw_source_request *request, fw_error *err)
{
    fw_source_request complete = *request;
    if (complete.idle_seconds <= 0)
        complete.idle_seconds = FW_SOURCE_IDLE_SECONDS;
    FW_AUTO_ADDRESS fw_address address = fw_address_parse(request->location);
    if (fw_equal(address.url, "pypi"))
        return get_sdist(&complete, &address, err);
    FW_AUTO_FREE char *path = fw_address_path(&address);
    if (path && fw_is_file(path))
        return get_archive(&complete, &address, path, err);
    if (path && is_taken_as_folder(request, path))
        return get_folder(&complete, &address, path, err);
    if (path || (!fw_ends_with(address.url, ".tar.gz") && !fw_ends_with(address.url, ".zip")))
        return get_git(&complete, &address, err);
    fw_fail(err, FW_ERROR_FAILED, "%s is an archive, not a git repository", address.url);
    fw_error_hint(err, "download it, and give its path as the source");
    return NULL;
}

fw_source *fw_source_get(const fw_source_request *request, fw_error *err)
{
    fw_source *source = get_source(request, err);
    if (!source)
        fw_address_redact_error(err);
    return source;
}

void fw_source_free(fw_source **source)
{
    if (!*source)
        return;
    fw_close_fd(&(*source)->lock);
    free((*source)->tar_path);
    free((*source)->identity);
    free((*source)->location);
    json_decref((*source)->submodules);
    free(FW_STEAL(*source));
}

char *fw_source_newest_release(const fw_source_request *request, fw_error *err)
{
    return fw_pypi_newest_release(request, err);
}
