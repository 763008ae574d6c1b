#include "from_archive.h"

#include <string.h>
#include <strings.h>

#include "fawheel/archive/reader.h"
#include "progress.h"

#define VERSION_FILE_LIMIT 65536

/* git's own data, and what macOS adds to an archive. */
static bool is_clutter(const char *name)
{
    FW_AUTO_STRINGS fw_strings parts = {0};
    fw_strings_split(&parts, name, "/");
    FW_EACH (part, parts)
        if (strcasecmp(*part, ".git") == 0 || fw_equal(*part, "__MACOSX") ||
            fw_equal(*part, ".DS_Store") || fw_starts_with(*part, "._"))
            return true;
    return false;
}

static bool add_file(fw_tree *tree, fw_archive *archive, const fw_member *member, const char *name,
                     fw_error *err)
{
    if (!fw_tree_has_room(tree, member->size, err) ||
        !fw_tree_begin_file(tree, name, member->mode & 0100, err))
        return false;
    char block[65536];
    ssize_t length;
    while ((length = fw_archive_read(archive, block, sizeof block, err)) > 0)
        if (!fw_tree_extend(tree, block, (size_t)length, err))
            return false;
    return length == 0;
}

/* A hard link becomes a copy, which counts against the limit like any other file. */
static bool add_copy(fw_tree *tree, const char *name, const char *target, fw_error *err)
{
    FW_AUTO_FREE char *original_name = fw_archive_safe_name(target, err);
    const fw_tree_file *original = original_name ? fw_tree_find(tree, original_name) : NULL;
    if (!original)
        return fw_fail(err, FW_ERROR_FAILED, "'%s' is a hard link to '%s', which it does not hold",
                       name, target);
    return fw_tree_add_copy(tree, name, original, err);
}

static bool add_member(fw_tree *tree, fw_archive *archive, const fw_member *member,
                       fw_strings *folders, fw_error *err)
{
    FW_AUTO_FREE char *name = fw_archive_safe_name(member->name, err);
    if (!name)
        return false;
    if (!*name || is_clutter(name))
        return true;
    switch (member->kind) {
    case FW_MEMBER_FILE:
        return add_file(tree, archive, member, name, err);
    case FW_MEMBER_SYMLINK:
        return fw_tree_add_link(tree, name, member->target, err);
    case FW_MEMBER_HARDLINK:
        return add_copy(tree, name, member->target, err);
    case FW_MEMBER_FOLDER:
        FW_EACH (needed, tree->request->needed)
            if (fw_ends_with(name, *needed))
                fw_strings_add(folders, name);
        return true;
    default:
        return fw_fail(err, FW_ERROR_FAILED, "'%s' is not a file, a folder or a link", name);
    }
}

/* `folders` gets those that may be needed submodules. */
static bool add_members(fw_tree *tree, const char *path, fw_strings *folders, fw_error *err)
{
    FW_AUTO(fw_archive_close) fw_archive *archive = fw_archive_open(path, err);
    if (!archive)
        return fw_error_hint(err, "a source archive is a zip, or a tar that is plain or packed by "
                                  "gzip, bzip2, xz or zstd");
    fw_member member;
    int status;
    for (int64_t count = 1; (status = fw_archive_next(archive, &member, err)) > 0; count++) {
        if (count > FW_TREE_MAX_FILES)
            return fw_fail(err, FW_ERROR_FAILED, "it has more than the limit of %d members",
                           FW_TREE_MAX_FILES);
        if (!add_member(tree, archive, &member, folders, err) ||
            !fw_source_step(tree->request, "reading the source", count, 0, err))
            return false;
    }
    return status == 0;
}

/* Removes and returns the folder that holds every file, with its slash; or "". */
static char *strip_top_folder(fw_tree *tree)
{
    const char *first = tree->files.count > 0 ? tree->files.items[0].name : "";
    size_t length = strchr(first, '/') ? strcspn(first, "/") + 1 : 0;
    FW_EACH (file, tree->files)
        if (strncmp(file->name, first, length) != 0)
            length = 0;
    char *top = fw_copy_n(first, length);
    FW_EACH (file, tree->files)
        memmove(file->name, file->name + length, strlen(file->name + length) + 1);
    return top;
}

/* A ".." after a name could climb out of another link, so only leading ones are allowed. */
static bool link_stays_inside(const fw_tree_file *link)
{
    FW_AUTO_STRINGS fw_strings place = {0}, steps = {0};
    fw_strings_split(&place, link->name, "/");
    fw_strings_split(&steps, link->target, "/");
    size_t room = place.count - 1;
    FW_EACH (step, steps) {
        if (fw_equal(*step, "..") && room-- == 0)
            return false;
        if (!fw_equal(*step, "..") && !fw_equal(*step, "."))
            room = 0;
    }
    return link->target[0] != '/';
}

static bool check_links(const fw_tree *tree, fw_error *err)
{
    FW_EACH (file, tree->files)
        if (file->target && fw_tree_wants(tree, file->name) && !link_stays_inside(file))
            return fw_fail(err, FW_ERROR_FAILED, "the link '%s' to '%s' may lead out of the source",
                           file->name, file->target);
    return true;
}

static bool check_submodules(const fw_tree *tree, const char *top, const fw_strings *folders,
                             fw_error *err)
{
    FW_EACH (needed, tree->request->needed) {
        FW_AUTO_FREE char *folder = fw_format("%s%s", top, *needed);
        bool empty = fw_strings_contain(folders, folder);
        FW_EACH (file, tree->files)
            empty = empty && !fw_path_within(file->name, *needed);
        if (empty) {
            fw_fail(err, FW_ERROR_FAILED, "the submodule %s is an empty folder", *needed);
            return fw_error_hint(err, "archives made by GitHub or `git archive` lack submodules; "
                                      "use the git repository, or `--source pypi`");
        }
    }
    return true;
}

/* The word that follows `key` at the start of a line, or NULL. */
static char *find_value(const char *text, const char *key)
{
    FW_AUTO_STRINGS fw_strings lines = {0}, words = {0};
    fw_strings_split(&lines, text, "\r\n");
    FW_EACH (line, lines)
        if (words.count == 0 && fw_starts_with(*line, key))
            fw_strings_split(&words, *line + strlen(key), " \t=\"'+");
    return words.count > 0 && strspn(words.items[0], "0123456789") ? fw_copy(words.items[0]) : NULL;
}

static bool check_version(const fw_tree *tree, fw_error *err)
{
    /* The first is where setup.py looks. */
    const struct {
        const char *file, *key;
    } places[] = {{tree->request->version_file, "__version__"}, {"PKG-INFO", "Version:"}};
    const char *wanted = tree->request->version;
    FW_AUTO_FREE char *found = NULL;
    for (size_t i = 0; wanted && !found && i < FW_COUNT(places); i++) {
        const fw_tree_file *file = places[i].file ? fw_tree_find(tree, places[i].file) : NULL;
        FW_AUTO_TEXT fw_text content = {0};
        if (file && !fw_tree_read(tree, file, VERSION_FILE_LIMIT, &content, err))
            return false;
        found = find_value(fw_text_string(&content), places[i].key);
    }
    if (!found || fw_equal(found, wanted))
        return true;
    fw_fail(err, FW_ERROR_FAILED, "it holds version %s, but %s was asked for", found, wanted);
    return fw_error_hint(err, "ask for %s %s, or use a source of %s", tree->request->project, found,
                         wanted);
}

bool fw_archive_gather(fw_tree *tree, const char *path, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings folders = {0};
    if (!add_members(tree, path, &folders, err))
        return false;
    FW_AUTO_FREE char *top = strip_top_folder(tree);
    return check_version(tree, err) && check_links(tree, err) &&
           check_submodules(tree, top, &folders, err);
}
