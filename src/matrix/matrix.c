#include "fawheel/matrix/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/paths.h"
#include "outline.h"

/* `root` is NULL when there is no file. */
static fw_matrix *build(const fw_node *root, const char *path, fw_key_flags flags, fw_error *err)
{
    FW_AUTO_MATRIX fw_matrix *matrix = fw_alloc(sizeof *matrix);
    matrix->storage = json_array();
    FW_AUTO(fw_outline_clear) fw_outline outline = {.matrix = matrix};
    FW_AUTO_FREE char *here = fw_folder_of("");
    FW_AUTO_FREE char *folder = fw_folder_of(path);
    if ((root && !fw_outline_read(&outline, root, folder, err)) ||
        !fw_outline_read_flags(&outline, flags, here, err) || !fw_outline_expand(&outline, err))
        return NULL;
    return FW_STEAL(matrix);
}

fw_matrix *fw_matrix_parse(const char *bytes, size_t length, const char *path, fw_key_flags flags,
                           fw_error *err)
{
    const char *origin = fw_equal(path, "-") ? "<stdin>" : path;
    if (length > FW_MATRIX_MAX_BYTES) {
        fw_fail(err, FW_ERROR_USAGE, "%s is larger than the limit of %s", origin,
                fw_size_label(FW_MATRIX_MAX_BYTES).text);
        return NULL;
    }
    FW_AUTO_NODE fw_node root = {0};
    return fw_document_parse(bytes, length, origin, &root, err) ? build(&root, path, flags, err)
                                                                : NULL;
}

fw_matrix *fw_matrix_load(const char *path, fw_key_flags flags, fw_error *err)
{
    if (!path)
        return build(NULL, "", flags, err);
    FW_AUTO_TEXT fw_text content = {0};
    if (fw_file_read(path, FW_MATRIX_MAX_BYTES, &content, err))
        return fw_matrix_parse(content.data, content.length, path, flags, err);
    err->kind = FW_ERROR_USAGE;
    return NULL;
}

void fw_matrix_free(fw_matrix *matrix)
{
    if (!matrix)
        return;
    free(matrix->cells.items);
    fw_strings_clear(&matrix->sections);
    json_decref(matrix->storage);
    free(matrix);
}

void fw_matrix_release(fw_matrix **matrix)
{
    fw_matrix_free(FW_STEAL(*matrix));
}
