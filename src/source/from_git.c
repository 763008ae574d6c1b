#include "from_git.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "progress.h"
#include "repository.h"
#include "submodule.h"

typedef struct {
    char *path; /* From the root of the whole source. */
    char commit[GIT_OID_HEXSZ + 1];
    fw_address address;
} submodule;

typedef FW_ARRAY(submodule) submodule_list;

/* A walk over one commit. */
typedef struct {
    fw_tree *tree;
    const fw_address *address;
    const char *prefix; /* "" or a submodule's path with a final slash. */
    git_repository *repository;
    const git_tree *root;
    submodule_list *submodules; /* Those found to be needed. */
    json_t *listed;             /* If set, it gets the submodules, and no file is read. */
} walk;

static void clear_submodules(submodule_list *submodules)
{
    FW_EACH (module, *submodules) {
        free(module->path);
        fw_address_clear(&module->address);
    }
    free(submodules->items);
}

static bool add_blob(const walk *w, const git_tree_entry *entry, const char *path, fw_error *err)
{
    FW_AUTO_GIT(blob) git_blob *blob = NULL;
    if (!fw_git_ok(git_blob_lookup(&blob, w->repository, git_tree_entry_id(entry)), err))
        return false;
    const char *content = git_blob_rawcontent(blob);
    size_t size = (size_t)git_blob_rawsize(blob);
    git_filemode_t mode = git_tree_entry_filemode(entry);
    if (mode == GIT_FILEMODE_LINK) {
        FW_AUTO_FREE char *target = fw_copy_n(content, size);
        return fw_tree_add_link(w->tree, path, target, err);
    }
    return fw_tree_begin_file(w->tree, path, mode == GIT_FILEMODE_BLOB_EXECUTABLE, err) &&
           fw_tree_extend(w->tree, content, size, err);
}

static bool note_submodule(const walk *w, const git_oid *commit, const char *path, fw_error *err)
{
    bool needed = false;
    FW_EACH (wanted, w->tree->request->needed)
        needed |= fw_path_within(*wanted, path);
    if (!needed)
        return true;
    submodule *module = FW_APPEND(*w->submodules);
    module->path = fw_copy(path);
    git_oid_tostr(module->commit, sizeof module->commit, commit);
    return fw_submodule_locate(w->repository, w->address, w->root, path + strlen(w->prefix),
                               module->commit, &module->address, err) ||
           fw_error_wrap(err, "submodule %s", path);
}

static bool walk_folder(const walk *w, const git_tree *folder, const char *prefix, fw_error *err);

static bool walk_entry(const walk *w, const git_tree_entry *entry, const char *prefix,
                       fw_error *err)
{
    const char *name = git_tree_entry_name(entry);
    FW_AUTO_FREE char *path = fw_format("%s%s", prefix, name);
    /* git refuses to check such names out, but can store them. */
    if (strchr(name, '/') || fw_equal(name, ".") || fw_equal(name, "..") ||
        strcasecmp(name, ".git") == 0 || strlen(path) > FW_TREE_MAX_NAME)
        return fw_fail(err, FW_ERROR_FAILED, "the name '%.200s' is not allowed", path);
    if (!fw_tree_wants(w->tree, path))
        return true;
    if (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT)
        return note_submodule(w, git_tree_entry_id(entry), path, err);
    if (git_tree_entry_type(entry) == GIT_OBJECT_BLOB)
        return w->listed || add_blob(w, entry, path, err);
    FW_AUTO_GIT(tree) git_tree *folder = NULL;
    FW_AUTO_FREE char *deeper = fw_format("%s/", path);
    return fw_git_ok(git_tree_lookup(&folder, w->repository, git_tree_entry_id(entry)), err) &&
           walk_folder(w, folder, deeper, err);
}

static bool walk_folder(const walk *w, const git_tree *folder, const char *prefix, fw_error *err)
{
    for (size_t i = 0; i < git_tree_entrycount(folder); i++)
        if (!walk_entry(w, git_tree_entry_byindex(folder, i), prefix, err))
            return false;
    return fw_source_step(w->tree->request, "reading the source", (int64_t)w->tree->files.count, 0,
                          err);
}

static bool walk_commit(walk w, const char *id, fw_error *err)
{
    FW_AUTO(fw_repository_close)
    fw_repository *repository = fw_repository_open(w.address, id, w.tree->request, err);
    if (!repository)
        return false;
    FW_AUTO_GIT(commit) git_commit *commit = NULL;
    FW_AUTO_GIT(tree) git_tree *root = NULL;
    bool found = fw_git_ok(git_commit_lookup(&commit, repository->git, &repository->commit), err) &&
                 fw_git_ok(git_commit_tree(&root, commit), err);
    w.repository = repository->git;
    w.root = root;
    return (found && walk_folder(&w, root, w.prefix, err)) ||
           fw_error_wrap(err, "reading %s", w.address->url);
}

static bool gather(fw_tree *tree, const fw_address *address, const char *commit, const char *prefix,
                   json_t *listed, fw_error *err)
{
    FW_AUTO(clear_submodules) submodule_list submodules = {0};
    walk w = {tree, address, prefix, .submodules = &submodules, .listed = listed};
    FW_AUTO_FREE char *local = fw_address_path(address);
    if (!walk_commit(w, commit, err))
        return false;
    FW_EACH (module, submodules) {
        FW_AUTO_FREE char *deeper = fw_format("%s/", module->path);
        json_array_append_new(listed, json_pack("{so ss so*}", "path", fw_json_text(module->path),
                                                "commit", module->commit, "url",
                                                local ? NULL : fw_json_text(module->address.url)));
        if (!gather(tree, &module->address, module->commit, deeper, listed, err))
            return fw_error_wrap(err, "submodule %s", module->path);
    }
    return true;
}

bool fw_git_gather(fw_tree *tree, const fw_address *address, const char *commit, json_t *listed,
                   fw_error *err)
{
    bool gathered = fw_git_start(err) && gather(tree, address, commit, "", listed, err);
    git_libgit2_shutdown();
    return gathered;
}

char *fw_git_find_commit(const fw_address *address, const fw_source_request *request, fw_error *err)
{
    if (fw_git_names_commit(request->ref) && strlen(request->ref) == GIT_OID_HEXSZ)
        return fw_lower_case(request->ref);
    fw_repository *repository =
        fw_git_start(err) ? fw_repository_open(address, request->ref, request, err) : NULL;
    char *commit = repository ? fw_copy(git_oid_tostr_s(&repository->commit)) : NULL;
    fw_repository_close(&repository);
    git_libgit2_shutdown();
    return commit;
}
