/* The formats of a facts file and of a project file. */
#pragma once

#include "fawheel/base/embedded.h"
#include "fawheel/base/json.h"
#include "fawheel/matrix/document.h"

typedef enum {
    FW_FACTS_FILE,
    FW_PROJECT_FILE, /* Its keys that a version may have too are gathered under "rules". */
} fw_file_format;

/* The file at `path`, or `built_in` unless that is NULL, as JSON in which every known field has its
 * one type: a list holds strings, even where the file has numbers or a single word. A failure is
 * an FW_ERROR_USAGE. */
FW_MUST_USE json_t *fw_format_read(fw_file_format format, const char *path,
                                   const fw_embedded_file *built_in, fw_error *err);

/* The same for the object of a project file, where it stands in a matrix. */
FW_MUST_USE json_t *fw_format_read_project(const fw_node *root, fw_error *err);
