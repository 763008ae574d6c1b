#include "from_folder.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fawheel/base/files.h"
#include "libgit.h"

#define LEFT_ANYWHERE \
    "@(.git|__pycache__|*.egg-info|*.o|*.so|*.whl|*.whl.json|*.log|*~|.*.swp|.fawheel*)"
#define LEFT_AT_THE_TOP "@(build|dist)"

typedef struct {
    fw_tree *tree;
    const char *top;
    git_repository *repository; /* Both are NULL outside one. */
    git_index *index;
} walk;

static bool is_left_out(const walk *w, const char *name, const char *path, bool is_folder)
{
    FW_AUTO_FREE char *inside = fw_format("%s/", name);
    FW_AUTO_FREE char *environment = fw_format("%s/pyvenv.cfg", path);
    int ignored = 0;
    if (w->index && (git_index_get_bypath(w->index, name, 0) ||
                     git_index_find_prefix(NULL, w->index, inside) == 0))
        return false;
    return fnmatch(LEFT_ANYWHERE, fw_base_name(name), FNM_EXTMATCH) == 0 ||
           fnmatch(LEFT_AT_THE_TOP, name, FNM_EXTMATCH) == 0 || fw_is_file(environment) ||
           (w->repository &&
            git_ignore_path_is_ignored(&ignored, w->repository, is_folder ? inside : name) == 0 &&
            ignored);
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

static bool add_link(fw_tree *tree, const char *name, const char *path, fw_error *err)
{
    char target[FW_TREE_MAX_NAME + 1] = "";
    return readlink(path, target, FW_TREE_MAX_NAME) < 0 ? fw_fail_errno(err, "cannot read %s", path)
                                                        : fw_tree_add_link(tree, name, target, err);
}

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
            ok = add_folder(w, deeper, err);
        else if (S_ISLNK(status.st_mode))
            ok = add_link(w->tree, name, path, err);
        else if (S_ISREG(status.st_mode))
            ok = add_file(w->tree, name, path, &status, err);
    }
    return ok && fw_cancel_check(w->tree->request->cancel, err);
}

bool fw_folder_gather(fw_tree *tree, const char *path, fw_error *err)
{
    walk w = {tree, path, NULL, NULL};
    bool started = fw_git_start(err);
    if (started &&
        git_repository_open_ext(&w.repository, path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL) == 0)
        git_repository_index(&w.index, w.repository);
    bool gathered = started && add_folder(&w, "", err);
    git_index_free(w.index);
    git_repository_free(w.repository);
    git_libgit2_shutdown();
    return gathered;
}
