/* Which files in the pages' folder are fawheel's to change, and changing them. */
#pragma once

#include "fawheel/base/json.h"

/* Lists the other files with their hashes, so that a later run can tell them from the user's. */
#define FW_PAGES_MANIFEST ".fawheel-pages"

/* The text of FW_PAGES_MANIFEST for these pages, for the caller to free. */
FW_MUST_USE char *fw_pages_manifest(const json_t *pages);

/* The text at a path where the pages go, for the caller to free; NULL if there is no such file. */
typedef char *fw_page_reader(const void *context, const char *path);

/* An object by path, of the texts to write, and of null for pages that are no longer made. A file
 * of the user's in a page's place is an FW_ERROR_USAGE. */
FW_MUST_USE json_t *fw_pages_changes(const json_t *pages, fw_page_reader *read, const void *context,
                                     fw_error *err);

/* Makes those changes in `folder`, and counts them. */
FW_MUST_USE bool fw_pages_write(const json_t *pages, const char *folder, size_t *changed,
                                fw_error *err);
