/* A source tree being gathered, in any order, to be written as one canonical tar. Names stay in
 * memory, and content waits in a scratch file. */
#pragma once

#include "fawheel/base/units.h"
#include "fawheel/source/request.h"

#define FW_TREE_MAX_FILES 200000
#define FW_TREE_MAX_BYTES (4 * FW_GIB)
#define FW_TREE_MAX_NAME 4095

typedef struct {
    char *name;
    char *target; /* Of a symbolic link; else NULL. */
    bool executable;
    int64_t offset; /* In the scratch file. */
    int64_t size;
} fw_tree_file;

typedef struct {
    FW_ARRAY(fw_tree_file) files;
    int scratch;
    int64_t scratch_size;
    int64_t total_size; /* Of all files; copies share their place in the scratch file. */
    const fw_source_request *request;
} fw_tree;

FW_MUST_USE fw_tree *fw_tree_new(const fw_source_request *request, fw_error *err);
void fw_tree_free(fw_tree **tree);

/* Whether `path` is `folder` or lies in it. */
bool fw_path_within(const char *path, const char *folder);
/* False within an unneeded path, unless that one is listed as needed too. */
bool fw_tree_wants(const fw_tree *tree, const char *path);

/* Whether `bytes` more would stay within the limit. */
FW_MUST_USE bool fw_tree_has_room(const fw_tree *tree, int64_t bytes, fw_error *err);
/* Adds a file of the tree again, under another name. */
FW_MUST_USE bool fw_tree_add_copy(fw_tree *tree, const char *name, const fw_tree_file *original,
                                  fw_error *err);
/* Adds an empty file, for fw_tree_extend() to fill. */
FW_MUST_USE bool fw_tree_begin_file(fw_tree *tree, const char *name, bool executable,
                                    fw_error *err);
FW_MUST_USE bool fw_tree_extend(fw_tree *tree, const void *bytes, size_t size, fw_error *err);
FW_MUST_USE bool fw_tree_add_link(fw_tree *tree, const char *name, const char *target,
                                  fw_error *err);

/* The latest file of that name, borrowed until the tree changes; or NULL. */
const fw_tree_file *fw_tree_find(const fw_tree *tree, const char *name);
/* Appends the file's first `limit` bytes. */
FW_MUST_USE bool fw_tree_read(const fw_tree *tree, const fw_tree_file *file, size_t limit,
                              fw_text *content, fw_error *err);

/* Writes the wanted files, sorted. A repeated name is an error, as is one inside a file or link. */
FW_MUST_USE bool fw_tree_write(fw_tree *tree, int fd, fw_error *err);
