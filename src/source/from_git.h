/* Source trees from git. */
#pragma once

#include "address.h"
#include "tree.h"

/* The 40 digits of the commit that the request's ref names, for the caller to free. */
FW_MUST_USE char *fw_git_find_commit(const fw_address *address, const fw_source_request *request,
                                     fw_error *err);
/* Adds the files of `commit` and of its needed submodules. */
FW_MUST_USE bool fw_git_gather(fw_tree *tree, const fw_address *address, const char *commit,
                               fw_error *err);
