/* Fetching from a git server. */
#pragma once

#include "address.h"
#include "fawheel/source/request.h"

/* Fetches the tag or commit `ref` into the bare repository at `mirror`, of which the caller has
 * sole use. No address is written to it. Errors leave it to the caller to name the server. */
FW_MUST_USE bool fw_git_fetch(const char *mirror, const fw_address *address, const char *ref,
                              const fw_source_request *request, fw_error *err);

/* The server's refs, for the caller to free: on each line an id, a space and a name. */
FW_MUST_USE char *fw_git_list_refs(const char *mirror, const fw_address *address,
                                   const fw_source_request *request, fw_error *err);
