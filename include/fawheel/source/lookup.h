/* Asking a source what it has now. Nothing of this is cached. Each call blocks and may fork, like
 * fw_source_get(), and no error holds a credential. */
#pragma once

#include "fawheel/source/request.h"

/* Appends the final releases of `request->project`: those with a source on the package index, or
 * the tags that are `tag_prefix` and a version. An archive and a plain folder have none to tell. */
FW_MUST_USE bool fw_source_releases(const fw_source_request *request, const char *tag_prefix,
                                    fw_strings *releases, fw_error *err);

/* The 40 digits that `request->ref` names as a tag, a branch, another ref or a short hash, for the
 * caller to free. */
FW_MUST_USE char *fw_source_commit(const fw_source_request *request, fw_error *err);

/* Appends the addresses that a page links to, but for yanked files. A NULL `url` is the page of
 * `request->project` on the package index. A page that does not exist has none. This one does not
 * fork, and is for any thread. */
FW_MUST_USE bool fw_source_page_links(const fw_source_request *request, const char *url,
                                      fw_strings *links, fw_error *err);
