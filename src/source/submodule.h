/* Finding out where a submodule's commit can be had. */
#pragma once

#include "address.h"
#include "libgit.h"

/* The address of the submodule at `path` of `root`, a tree of `parent`, which came from
 * `parent_address`. For a local parent, a local copy that has `commit` wins over the network. */
FW_MUST_USE bool fw_submodule_locate(git_repository *parent, const fw_address *parent_address,
                                     const git_tree *root, const char *path, const char *commit,
                                     fw_address *address, fw_error *err);
