/* Taking a URL apart. */
#pragma once

#include "fawheel/base/text.h"

typedef enum {
    FW_URL_WHOLE,
    FW_URL_SCHEME,
    FW_URL_HOST,
    FW_URL_PORT /* The scheme's own, if none is written. */
} fw_url_piece;

/* One piece of `url`, after following `link` unless that is NULL. NULL if either is malformed. */
FW_MUST_USE char *fw_url_part(const char *url, const char *link, fw_url_piece piece);
