#include "submodule.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/base/files.h"

/* libgit2 parses configuration only from a file with a name. */
static git_config *parse_gitmodules(const git_blob *blob, fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_cache_folder("sources", err);
    if (!folder)
        return NULL;
    FW_AUTO_FREE char *path = fw_format("%s/gitmodules-XXXXXX", folder);
    FW_AUTO(fw_close_fd) int fd = mkstemp(path);
    FW_AUTO_GIT(config) git_config *file = NULL;
    git_config *snapshot = NULL;
    if (fd < 0 || !fw_write_all(fd, git_blob_rawcontent(blob), (size_t)git_blob_rawsize(blob)))
        fw_fail_errno(err, "cannot write in %s", folder);
    else if (!fw_git_ok(git_config_open_ondisk(&file, path), err) ||
             !fw_git_ok(git_config_snapshot(&snapshot, file), err))
        fw_error_wrap(err, "reading .gitmodules");
    unlink(path);
    return snapshot;
}

static git_config *read_gitmodules(git_repository *repository, const git_tree *root, fw_error *err)
{
    const git_tree_entry *entry = git_tree_entry_byname(root, ".gitmodules");
    FW_AUTO_GIT(blob) git_blob *blob = NULL;
    if (!entry)
        fw_fail(err, FW_ERROR_FAILED, "there is no .gitmodules to give its URL");
    else if (fw_git_ok(git_blob_lookup(&blob, repository, git_tree_entry_id(entry)), err))
        return parse_gitmodules(blob, err);
    return NULL;
}

/* The name of the section whose path is `path`; they often differ. */
static char *find_name(const git_config *modules, const char *path)
{
    FW_AUTO_GIT(config_iterator) git_config_iterator *paths = NULL;
    if (git_config_iterator_new(&paths, modules) < 0)
        return NULL;
    for (git_config_entry *entry; git_config_next(&entry, paths) == 0;)
        if (fw_equal(entry->value, path) && fw_starts_with(entry->name, "submodule.") &&
            fw_ends_with(entry->name + strlen("submodule."), ".path"))
            return fw_copy_n(entry->name + strlen("submodule."),
                             strlen(entry->name) - strlen("submodule..path"));
    return NULL;
}

static bool is_local(const fw_address *address)
{
    FW_AUTO_FREE char *path = fw_address_path(address);
    return path != NULL;
}

/* Moves `candidate` to `address` if it is a local repository that has the commit. */
static bool take_if_present(fw_address candidate, const char *commit, fw_address *address)
{
    FW_AUTO_FREE char *path = fw_address_path(&candidate);
    FW_AUTO_GIT(repository) git_repository *repository = NULL;
    bool present =
        path &&
        git_repository_open_ext(&repository, path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) == 0 &&
        fw_git_resolve(repository, commit, &(git_oid){0});
    if (present)
        *address = candidate;
    else
        fw_address_clear(&candidate);
    return present;
}

static void locate_for_local(git_repository *parent, const char *name, const char *url,
                             const char *commit, fw_address *address)
{
    const char *git_folder = git_repository_commondir(parent);
    const char *top = git_repository_is_bare(parent) ? git_folder : git_repository_workdir(parent);
    FW_AUTO_ADDRESS fw_address here = {.url = fw_copy(top)};
    fw_address checked_out = {.url = fw_format("%smodules/%s", git_folder, name)};
    if (take_if_present(checked_out, commit, address) ||
        take_if_present(fw_address_of_submodule(&here, url), commit, address))
        return;
    /* In a clone, a relative URL starts from where it was cloned. */
    FW_AUTO_GIT(config) git_config *settings = NULL;
    const char *origin_url;
    bool cloned = git_repository_config_snapshot(&settings, parent) == 0 &&
                  git_config_get_string(&origin_url, settings, "remote.origin.url") == 0;
    FW_AUTO_ADDRESS fw_address origin = fw_address_parse(cloned ? origin_url : top);
    *address = fw_address_of_submodule(&origin, url);
}

bool fw_submodule_locate(git_repository *parent, const fw_address *parent_address,
                         const git_tree *root, const char *path, const char *commit,
                         fw_address *address, fw_error *err)
{
    FW_AUTO_GIT(config) git_config *modules = read_gitmodules(parent, root, err);
    if (!modules)
        return false;
    FW_AUTO_FREE char *name = find_name(modules, path);
    FW_AUTO_FREE char *key = name ? fw_format("submodule.%s.url", name) : NULL;
    const char *url;
    if (!key || git_config_get_string(&url, modules, key) < 0)
        return fw_fail(err, FW_ERROR_FAILED, ".gitmodules gives no URL for it");
    if (is_local(parent_address)) {
        locate_for_local(parent, name, url, commit, address);
        return true;
    }
    *address = fw_address_of_submodule(parent_address, url);
    /* Or a server could have this machine's private repositories built into a wheel. */
    return !is_local(address) ||
           fw_fail(err, FW_ERROR_FAILED, "a remote repository may not name the local path %s",
                   address->url);
}
