/* Source trees from archives. */
#pragma once

#include "tree.h"

/* Adds the archive's files without their common top folder, and checks that they are the
 * requested version and include the needed submodules. The caller names the archive in errors. */
FW_MUST_USE bool fw_archive_gather(fw_tree *tree, const char *path, fw_error *err);
