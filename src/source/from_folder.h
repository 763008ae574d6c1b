/* Source trees from folders, as they are now. */
#pragma once

#include "tree.h"

/* Adds the folder's files, but for what git ignores there, and what builds and editors leave. */
FW_MUST_USE bool fw_folder_gather(fw_tree *tree, const char *path, fw_error *err);
