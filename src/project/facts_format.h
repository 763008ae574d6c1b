/* The format of a facts file. */
#ifndef FAWHEEL_PROJECT_FACTS_FORMAT_H
#define FAWHEEL_PROJECT_FACTS_FORMAT_H

#include "fawheel/matrix/document.h"

/* The file as JSON in which every known field has its one type: a list holds strings, even where
 * the file has numbers or a single word. NULL on failure. */
FW_MUST_USE json_t *fw_facts_shape_read(const fw_node *root, fw_error *err);

#endif
