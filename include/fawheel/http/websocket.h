/* The client's side of a WebSocket (RFC 6455). Debian's libcurl is built without its own.
 *
 * Calls block like those of http.h, and a broken connection is an FW_ERROR_UNREACHABLE. */
#pragma once

#include "fawheel/http/http.h"

typedef struct fw_websocket fw_websocket;

/* Uses the request's http or https `url`, `headers`, `transport`, `idle_seconds` and `cancel`,
 * which must outlive the socket. If the server refuses, `status` is that of its answer. */
FW_MUST_USE fw_websocket *fw_websocket_open(const fw_http_request *request, int *status,
                                            fw_error *err);
/* Sends one binary message. */
FW_MUST_USE bool fw_websocket_send(fw_websocket *socket, const void *bytes, size_t length,
                                   fw_error *err);
/* Replaces `message` with the next one: 1, or 0 when the server has closed, or -1 with `err`. */
FW_MUST_USE int fw_websocket_receive(fw_websocket *socket, fw_text *message, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_websocket_close(fw_websocket **socket);
