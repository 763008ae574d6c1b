/* URLs. Every `char *` returned is the caller's. */
#pragma once

#include "fawheel/base/text.h"

/* Percent-encodes all but letters, digits and "-._~": safe as a path segment or query value. */
FW_MUST_USE char *fw_url_escape(const char *text);
/* Appends "?name=value" or "&name=value" with the value escaped; nothing if it is NULL. */
void fw_url_add_query(fw_text *url, const char *name, const char *value);

/* Whether scheme, host and port agree. False if either is not an absolute URL. */
bool fw_url_same_origin(const char *a, const char *b);
/* Whether the host is localhost, ::1 or in 127.0.0.0/8. */
bool fw_url_is_loopback(const char *url);
/* Whether a list such as no_proxy's names the host: by "*", or by it or a domain above it, with or
 * without the port. */
bool fw_url_is_listed(const char *url, const char *list);

/* Where `link` leads from the page at `base`; NULL if either is malformed. */
FW_MUST_USE char *fw_url_resolve(const char *base, const char *link);

/* The URL without its "user:password@". Takes any text, and leaves a path as it is. */
FW_MUST_USE char *fw_url_without_credentials(const char *url);
