#include "fawheel/matrix/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"
#include "fawheel/matrix/paths.h"
#include "outline.h"
#include "values.h"

static const fw_node *find_object(const fw_node *node, const char *value)
{
    FW_AUTO_FREE char *own = node->kind == FW_NODE_OBJECT
                                 ? fw_format(FW_OBJECT_AT, node->place.line, node->place.column)
                                 : NULL;
    const fw_node *found = fw_equal(own, value) ? node : NULL;
    FW_EACH (child, node->children)
        found = found ? found : find_object(child, value);
    return found;
}

const fw_node *fw_matrix_object(const fw_matrix *matrix, const char *value)
{
    return *value == '{' ? find_object(&matrix->document, value) : NULL;
}

/* Takes `root`, which is NULL when there is no file. */
static fw_matrix *build(fw_node *root, const char *path, fw_key_flags flags,
                        const fw_selecting *selecting, fw_error *err)
{
    FW_AUTO_MATRIX fw_matrix *matrix = fw_alloc(sizeof *matrix);
    matrix->storage = json_array();
    FW_AUTO(fw_outline_clear) fw_outline outline = {.matrix = matrix, .selecting = selecting};
    FW_AUTO_FREE char *here = fw_folder_of("");
    matrix->folder = fw_folder_of(path);
    if (root) {
        matrix->document = *root;
        *root = (fw_node){0};
    }
    if ((root && !fw_outline_read(&outline, &matrix->document, matrix->folder, err)) ||
        !fw_outline_read_flags(&outline, flags, here, err) || !fw_outline_expand(&outline, err))
        return NULL;
    return FW_STEAL(matrix);
}

fw_matrix *fw_matrix_parse(const char *bytes, size_t length, const char *path, fw_key_flags flags,
                           const fw_selecting *selecting, fw_error *err)
{
    const char *origin = fw_equal(path, "-") ? "<stdin>" : path;
    if (length > FW_MATRIX_MAX_BYTES) {
        fw_fail(err, FW_ERROR_USAGE, "%s is larger than the limit of %s", origin,
                fw_size_label(FW_MATRIX_MAX_BYTES).text);
        return NULL;
    }
    FW_AUTO_NODE fw_node root = {0};
    return fw_document_parse(bytes, length, origin, &root, err)
               ? build(&root, path, flags, selecting, err)
               : NULL;
}

fw_matrix *fw_matrix_load(const char *path, fw_key_flags flags, const fw_selecting *selecting,
                          fw_error *err)
{
    if (!path)
        return build(NULL, "", flags, selecting, err);
    FW_AUTO_TEXT fw_text content = {0};
    if (fw_file_read(path, FW_MATRIX_MAX_BYTES, &content, err))
        return fw_matrix_parse(content.data, content.length, path, flags, selecting, err);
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
    fw_node_clear(&matrix->document);
    free(matrix->folder);
    free(matrix);
}

void fw_matrix_release(fw_matrix **matrix)
{
    fw_matrix_free(FW_STEAL(*matrix));
}
