/* Source trees from git. */
#pragma once

#include "address.h"
#include "fawheel/base/json.h"
#include "tree.h"

/* The 40 digits of the commit that the request's ref names, for the caller to free. */
FW_MUST_USE char *fw_git_find_commit(const fw_address *address, const fw_source_request *request,
                                     fw_error *err);
/* Adds the files of `commit` and of its needed submodules. With the array `listed`, it only appends
 * those to that, as fw_source has them. */
FW_MUST_USE bool fw_git_gather(fw_tree *tree, const fw_address *address, const char *commit,
                               json_t *listed, fw_error *err);
