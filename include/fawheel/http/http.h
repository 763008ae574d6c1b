/* HTTP over TCP, TLS or a Unix socket: the only module that knows libcurl.
 *
 * Every call blocks, and returns soon after its cancel token fires. Separate responses may be
 * used from separate threads. Bodies stream in both directions, in constant memory. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "fawheel/base/cancel.h"
#include "fawheel/base/text.h"
#include "fawheel/http/transport.h"

/* Everything is borrowed until the response is freed. */
typedef struct {
    const char *method; /* NULL means GET. */
    const char *url;
    const char *const *headers; /* "Name: value" lines ending with NULL; may be NULL. */
    fw_http_transport transport;

    /* The body is `body_size` bytes: from `body`, or with `body_is_file` from the start of
     * `body_fd` (by pread, so the descriptor can be sent again). */
    const void *body;
    bool body_is_file;
    int body_fd;
    int64_t body_size;
    void (*on_sent)(void *context, int64_t bytes_so_far); /* May be NULL. */
    void *context;

    bool follow_redirects; /* An Authorization header never follows to another origin. */
    int idle_seconds;      /* Fail after this long with no byte either way; 0 waits for ever. */
    const fw_cancel *cancel;
} fw_http_request;

typedef struct fw_http_response fw_http_response;

/* Sends the request and returns once the final status and headers are in, whatever the status.
 * A failed transfer is an FW_ERROR_UNREACHABLE, whose message holds no credential. */
FW_MUST_USE fw_http_response *fw_http_open(const fw_http_request *request, fw_error *err);

int fw_http_status(const fw_http_response *response);
/* The value of a header, matched without case and borrowed; or NULL. */
const char *fw_http_header(const fw_http_response *response, const char *name);

/* The next bytes of the body: their count, 0 at its end, or -1 with `err` filled. */
FW_MUST_USE ssize_t fw_http_read(fw_http_response *response, void *buffer, size_t size,
                                 fw_error *err);
/* Appends the rest of the body. More than `limit` bytes is an error. */
FW_MUST_USE bool fw_http_read_all(fw_http_response *response, size_t limit, fw_text *body,
                                  fw_error *err);

/* For FW_AUTO. Drops what was not read; accepts a pointer to NULL. */
void fw_http_close(fw_http_response **response);
