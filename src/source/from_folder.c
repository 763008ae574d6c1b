#include "from_folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "libgit.h"

#define LEFT_ANYWHERE \
    "@(.git|__pycache__|*.egg-info|*.o|*.so|*.whl|*.whl.json|*.log|*~|.*.swp|.fawheel*|" \
    ".env|.netrc|.pypirc)"
#define LEFT_AT_THE_TOP "@(build|dist)"

typedef struct {
    fw_tree *tree;
    const char *top;            /* Has no links in it, like a repository's own folder. */
    git_repository *repository; /* The innermost. Both are NULL outside one. */
    git_index *index;
} walk;

static const char *in_repository(const walk *w, const char *path)
{
    const char *root = w->repository ? git_repository_workdir(w->repository) : NULL;
    return root && fw_starts_with(path, root) ? path + strlen(root) : NULL;
}

/* A folder's path ends in a slash. */
static bool is_tracked(const walk *w, const char *path)
{
    const char *name = in_repository(w, path);
    return name && w->index &&
           (fw_ends_with(path, "/") ? git_index_find_prefix(NULL, w->index, name) == 0
                                    : git_index_get_bypath(w->index, name, 0) != NULL);
}

static bool is_ignored(const walk *w, const char *path)
{
    const char *name = in_repository(w, path);
    int ignored = 0;
    return name && *name && git_ignore_path_is_ignored(&ignored, w->repository, name) == 0 &&
           ignored;
}

static bool holds(const char *folder, const char *name)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", folder, name);
    return access(path, F_OK) == 0;
}

static bool is_left_out(const walk *w, const char *name, const char *path, bool is_folder)
{
    FW_AUTO_FREE char *inside = fw_format("%s/", path);
    if (is_tracked(w, path) || is_tracked(w, inside))
        return false;
    return fnmatch(LEFT_ANYWHERE, fw_base_name(name), FNM_EXTMATCH) == 0 ||
           fnmatch(LEFT_AT_THE_TOP, name, FNM_EXTMATCH) == 0 || holds(path, "pyvenv.cfg") ||
           (holds(path, "job.json") && holds(path, "source.tar")) ||
           is_ignored(w, is_folder ? inside : path);
}

static bool add_file(fw_tree *tree, const char *name, const char *path, const struct stat *status,
                     fw_error *err)
{
    FW_AUTO(fw_close_fd) int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fw_fail_errno(err, "cannot read %s", path);
    if (!fw_tree_has_room(tree, status->st_size, err) ||
        !fw_tree_begin_file(tree, name, status->st_mode & S_IXUSR, err))
        return false;
    char block[65536];
    ssize_t length;
    while ((length = fw_read_fd(&fd, block, sizeof block, err)) > 0)
        if (!fw_tree_extend(tree, block, (size_t)length, err))
            return false;
    return length == 0;
}

static bool add_link(const walk *w, const char *name, const char *path, fw_error *err)
{
    char target[FW_TREE_MAX_NAME + 1] = "";
    if (readlink(path, target, FW_TREE_MAX_NAME) < 0)
        return fw_fail_errno(err, "cannot read %s", path);
    /* Such as one to a data set, which no job could follow. */
    return (*target == '/' && !is_tracked(w, path)) || fw_tree_add_link(w->tree, name, target, err);
}

static bool add_repository(const walk *outer, const char *prefix, fw_error *err);

/* `prefix` is "", or ends in a slash. */
static bool add_folder(const walk *w, const char *prefix, fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_format("%s/%s", w->top, prefix);
    FW_AUTO_STRINGS fw_strings entries = {0};
    bool ok = fw_folder_list(folder, &entries, err);
    for (size_t i = 0; ok && i < entries.count; i++) {
        FW_AUTO_FREE char *name = fw_format("%s%s", prefix, entries.items[i]);
        FW_AUTO_FREE char *path = fw_format("%s%s", folder, entries.items[i]);
        FW_AUTO_FREE char *deeper = fw_format("%s/", name);
        struct stat status;
        if (lstat(path, &status) != 0 || !fw_tree_wants(w->tree, name) ||
            is_left_out(w, name, path, S_ISDIR(status.st_mode)))
            continue;
        if (S_ISDIR(status.st_mode))
            ok = (holds(path, ".git") ? add_repository : add_folder)(w, deeper, err);
        else if (S_ISLNK(status.st_mode))
            ok = add_link(w, name, path, err);
        else if (S_ISREG(status.st_mode))
            ok = add_file(w->tree, name, path, &status, err);
    }
    return ok && fw_cancel_check(w->tree->request->cancel, err);
}

/* By the rules of the repository that holds the folder, unless that ignores all of it. */
static bool add_repository(const walk *outer, const char *prefix, fw_error *err)
{
    FW_AUTO_FREE char *folder = fw_format("%s/%s", outer->top, prefix);
    walk w = {outer->tree, outer->top, NULL, NULL};
    if (git_repository_open_ext(&w.repository, folder, 0, NULL) == 0)
        git_repository_index(&w.index, w.repository);
    bool applies = is_tracked(&w, folder) || !is_ignored(&w, folder);
    bool added = add_folder(applies ? &w : &(walk){w.tree, w.top, NULL, NULL}, prefix, err);
    git_index_free(w.index);
    git_repository_free(w.repository);
    return added;
}

bool fw_folder_gather(fw_tree *tree, const char *path, fw_error *err)
{
    FW_AUTO_FREE char *top = realpath(path, NULL);
    if (!top)
        return fw_fail_errno(err, "cannot read %s", path);
    bool gathered = fw_git_start(err) && add_repository(&(walk){tree, top, NULL, NULL}, "", err);
    git_libgit2_shutdown();
    return gathered;
}
