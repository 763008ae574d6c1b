/* The two kinds of XML that S3 answers with: a page of keys, and an error. */
#pragma once

#include "objects.h"

/* The text of the first element of this name, for the caller to free; or NULL. */
FW_MUST_USE char *fw_s3_element(const char *xml, const char *name);

/* Visits each key of a page that begins with `prefix`, without that. Sets `token` to that of the
 * next page, for the caller to free, or to NULL. */
FW_MUST_USE bool fw_s3_read_page(const char *xml, const char *prefix, fw_object_visitor *visit,
                                 void *context, char **token, fw_error *err);
