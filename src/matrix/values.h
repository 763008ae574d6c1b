/* Checking each key's value and bringing it to its one plain spelling. */
#pragma once

#include "fawheel/matrix/document.h"
#include "fawheel/matrix/keys.h"

/* What a cell holds in place of an object: its line and column. */
#define FW_OBJECT_AT "{%d:%d}"

/* The value as a cell holds it, but that an axis is an array. Relative paths start from the
 * absolute path `folder`. NULL on failure. */
FW_MUST_USE json_t *fw_value_read(fw_key key, const fw_node *node, const char *folder,
                                  fw_error *err);
