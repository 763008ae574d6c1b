#include "tree.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cache.h"
#include "fawheel/archive/tar.h"
#include "fawheel/base/files.h"
#include "progress.h"

fw_tree *fw_tree_new(const fw_source_request *request, fw_error *err)
{
    int scratch = fw_scratch_file(err);
    if (scratch < 0)
        return NULL;
    fw_tree *tree = fw_alloc(sizeof *tree);
    *tree = (fw_tree){.scratch = scratch, .request = request};
    return tree;
}

void fw_tree_free(fw_tree **tree)
{
    if (!*tree)
        return;
    FW_EACH (file, (*tree)->files) {
        free(file->name);
        free(file->target);
    }
    free((*tree)->files.items);
    close((*tree)->scratch);
    free(FW_STEAL(*tree));
}

bool fw_path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

bool fw_tree_wants(const fw_tree *tree, const char *path)
{
    FW_EACH (unneeded, tree->request->unneeded)
        if (fw_path_within(path, *unneeded) &&
            !fw_strings_contain(&tree->request->needed, *unneeded))
            return false;
    return true;
}

bool fw_tree_has_room(const fw_tree *tree, int64_t bytes, fw_error *err)
{
    return bytes <= FW_TREE_MAX_BYTES - tree->total_size ||
           fw_fail(err, FW_ERROR_FAILED, "its files are larger than the limit of %s in all",
                   fw_size_label(FW_TREE_MAX_BYTES).text);
}

static bool add(fw_tree *tree, const char *name, const char *target, fw_tree_file file,
                fw_error *err)
{
    if (tree->files.count == FW_TREE_MAX_FILES)
        return fw_fail(err, FW_ERROR_FAILED, "it has more than the limit of %d files",
                       FW_TREE_MAX_FILES);
    if (strlen(name) > FW_TREE_MAX_NAME || (target && strlen(target) > FW_TREE_MAX_NAME))
        return fw_fail(err, FW_ERROR_FAILED, "a path at '%.60s' is longer than the limit of %d",
                       name, FW_TREE_MAX_NAME);
    file.name = fw_copy(name);
    file.target = fw_copy(target);
    *FW_APPEND(tree->files) = file;
    tree->total_size += file.size;
    return true;
}

bool fw_tree_add_copy(fw_tree *tree, const char *name, const fw_tree_file *original, fw_error *err)
{
    return fw_tree_has_room(tree, original->size, err) &&
           add(tree, name, original->target, *original, err);
}

bool fw_tree_begin_file(fw_tree *tree, const char *name, bool executable, fw_error *err)
{
    fw_tree_file file = {.executable = executable, .offset = tree->scratch_size};
    return add(tree, name, NULL, file, err);
}

bool fw_tree_extend(fw_tree *tree, const void *bytes, size_t size, fw_error *err)
{
    if (!fw_tree_has_room(tree, (int64_t)size, err))
        return false;
    if (!fw_write_all(tree->scratch, bytes, size))
        return fw_fail_errno(err, "cannot write to the source cache");
    tree->files.items[tree->files.count - 1].size += (int64_t)size;
    tree->scratch_size += (int64_t)size;
    tree->total_size += (int64_t)size;
    return fw_cancel_check(tree->request->cancel, err);
}

bool fw_tree_add_link(fw_tree *tree, const char *name, const char *target, fw_error *err)
{
    return add(tree, name, target, (fw_tree_file){0}, err);
}

const fw_tree_file *fw_tree_find(const fw_tree *tree, const char *name)
{
    for (size_t i = tree->files.count; i-- > 0;)
        if (fw_equal(tree->files.items[i].name, name))
            return &tree->files.items[i];
    return NULL;
}

typedef struct {
    int fd;
    int64_t offset;
} scratch_cursor;

static ssize_t read_scratch(void *context, void *buffer, size_t size, fw_error *err)
{
    scratch_cursor *cursor = context;
    ssize_t length = TEMP_FAILURE_RETRY(pread(cursor->fd, buffer, size, cursor->offset));
    if (length < 0)
        fw_fail_errno(err, "cannot read from the source cache");
    else
        cursor->offset += length;
    return length;
}

bool fw_tree_read(const fw_tree *tree, const fw_tree_file *file, size_t limit, fw_text *content,
                  fw_error *err)
{
    size_t size = (uint64_t)file->size < limit ? (size_t)file->size : limit;
    FW_AUTO_FREE char *bytes = fw_alloc(size + 1);
    ssize_t length = read_scratch(&(scratch_cursor){tree->scratch, file->offset}, bytes, size, err);
    if (length > 0)
        fw_text_add_n(content, bytes, (size_t)length);
    return length >= 0;
}

/* Sorts a slash before all else, so that whatever lies in a name comes right after it. */
static int compare_names(const void *left, const void *right)
{
    const unsigned char *a = (const unsigned char *)((const fw_tree_file *)left)->name;
    const unsigned char *b = (const unsigned char *)((const fw_tree_file *)right)->name;
    for (; *a && *a == *b; a++)
        b++;
    if (*a && *b && (*a == '/' || *b == '/'))
        return *a == '/' ? -1 : 1;
    return *a - *b;
}

static bool sort_names(fw_tree *tree, fw_error *err)
{
    if (tree->files.count == 0)
        return fw_fail(err, FW_ERROR_FAILED, "it holds no files");
    qsort(tree->files.items, tree->files.count, sizeof *tree->files.items, compare_names);
    for (size_t i = 1; i < tree->files.count; i++) {
        const char *previous = tree->files.items[i - 1].name, *name = tree->files.items[i].name;
        if (fw_equal(name, previous))
            return fw_fail(err, FW_ERROR_FAILED, "it holds '%s' twice", name);
        if (fw_path_within(name, previous))
            return fw_fail(err, FW_ERROR_FAILED, "'%s' lies in '%s', which is not a folder", name,
                           previous);
    }
    return true;
}

static bool write_file(const fw_tree *tree, const fw_tree_file *file, fw_tar_writer *tar,
                       fw_error *err)
{
    if (file->target)
        return fw_tar_add_symlink(tar, file->name, file->target, err);
    return fw_tar_add_stream(tar, file->name, file->executable ? 0755 : 0644, file->size,
                             read_scratch, &(scratch_cursor){tree->scratch, file->offset}, err);
}

bool fw_tree_write(fw_tree *tree, int fd, fw_error *err)
{
    FW_AUTO(fw_tar_writer_free) fw_tar_writer *tar = fw_tar_writer_new(fd, err);
    if (!tar || !sort_names(tree, err))
        return false;
    FW_EACH (file, tree->files) {
        if (fw_tree_wants(tree, file->name) && !write_file(tree, file, tar, err))
            return false;
        if (!fw_source_step(tree->request, "packing the source", file - tree->files.items + 1,
                            (int64_t)tree->files.count, err))
            return false;
    }
    return fw_tar_finish(tar, err);
}
