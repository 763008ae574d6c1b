#include "repository.h"

#include <stdio.h>
#include <stdlib.h>

#include "fawheel/base/files.h"
#include "fetch.h"

static bool open_local(fw_repository *repository, const char *path, const char *ref, fw_error *err)
{
    if (!fw_git_ok(
            git_repository_open_ext(&repository->git, path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL),
            err)) {
        if (!fw_is_folder(path))
            fw_fail(err, FW_ERROR_FAILED, "there is no such file or folder");
        return fw_error_hint(err, "a source is a git URL, the path of a folder or "
                                  "of a source archive, or `pypi`");
    }
    if (fw_git_resolve(repository->git, ref, &repository->commit))
        return true;
    git_strarray tags = {0};
    if (fw_git_ok(git_tag_list(&tags, repository->git), err))
        fw_git_fail_missing(ref, &(fw_strings){tags.strings, tags.count}, err);
    git_strarray_dispose(&tags);
    return false;
}

bool fw_repository_create_mirror(const fw_cache_entry *mirror, fw_error *err)
{
    FW_AUTO_GIT(repository) git_repository *created = NULL;
    if (!fw_git_ok(git_repository_init(&created, mirror->partial_path, true), err))
        return false;
    fw_tree_remove(mirror->path);
    return rename(mirror->partial_path, mirror->path) == 0 ||
           fw_fail_errno(err, "cannot write %s", mirror->path);
}

/* Opens the mirror afresh, to see what another process has added. */
static int reopen(fw_repository *repository)
{
    git_repository_free(FW_STEAL(repository->git));
    return git_repository_open_bare(&repository->git, repository->mirror.path);
}

static bool open_mirror(fw_repository *repository, const fw_address *address, const char *ref,
                        const fw_source_request *request, fw_error *err)
{
    fw_cache_entry *mirror = &repository->mirror;
    if (!fw_cache_claim(mirror, "git", address->url, request, err))
        return false;
    if (reopen(repository) < 0) {
        if (!fw_repository_create_mirror(mirror, err))
            return false;
    } else if (!fw_equal(ref, FW_GIT_HEAD) &&
               fw_git_resolve(repository->git, ref, &repository->commit)) {
        return true;
    }
    return fw_git_fetch(mirror->path, address, ref, request, err) &&
           fw_git_ok(reopen(repository), err) &&
           (fw_git_resolve(repository->git, ref, &repository->commit) ||
            fw_fail(err, FW_ERROR_FAILED, "%s does not name a commit", ref));
}

fw_repository *fw_repository_open(const fw_address *address, const char *ref,
                                  const fw_source_request *request, fw_error *err)
{
    FW_AUTO(fw_repository_close) fw_repository *repository = fw_alloc(sizeof *repository);
    repository->mirror = FW_NO_ENTRY;
    FW_AUTO_FREE char *path = fw_address_path(address);
    if (path ? open_local(repository, path, ref, err)
             : open_mirror(repository, address, ref, request, err))
        return FW_STEAL(repository);
    fw_error_wrap(err, "%s %s", path ? "reading" : "fetching", address->url);
    return NULL;
}

void fw_repository_close(fw_repository **repository)
{
    if (!*repository)
        return;
    git_repository_free((*repository)->git);
    fw_cache_entry_clear(&(*repository)->mirror);
    free(FW_STEAL(*repository));
}
