/* What requests and WebSockets have in common. */
#pragma once

#include <curl/curl.h>

#include "fawheel/base/error.h"
#include "fawheel/base/text.h"
#include "fawheel/http/transport.h"

enum {
    FW_HTTP_POLL_MILLISECONDS = 100, /* How soon a cancelled token is noticed. */
    FW_HTTP_BUFFER_BYTES = 256 * 1024,
};

/* A new handle that reaches `url` that way; never NULL. */
FW_MUST_USE CURL *fw_transport_handle(const fw_http_transport *transport, const char *url);
