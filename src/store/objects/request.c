#include "request.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/units.h"
#include "fawheel/http/http.h"

enum {
    IDLE_SECONDS = 120,
    MOST_FAULTS = 5,
    MOST_FAULTS_BEFORE_CONTACT = 2, /* A wrong address should not keep anyone waiting. */
};

void fw_object_reply_clear(fw_object_reply *reply)
{
    fw_text_clear(&reply->body);
    free(reply->region);
    *reply = (fw_object_reply){0};
}

fw_object_version fw_version_of_etag(const char *etag)
{
    fw_object_version version = {0};
    etag = etag ? etag + (fw_starts_with(etag, "W/") ? 2 : 0) : "";
    etag += *etag == '"';
    snprintf(version.text, sizeof version.text, "%.*s", (int)strcspn(etag, "\"\r\n"), etag);
    return version;
}

static void show_sent(void *context, int64_t sent)
{
    const fw_content *body = context;
    if (body->progress)
        body->progress(body->context, sent, body->size);
}

static bool read_body(fw_http_response *response, const fw_object_request *request,
                      fw_object_reply *reply, fw_error *err)
{
    if (reply->status != 200 || !request->sink)
        return fw_http_read_all(response, FW_MIB, &reply->body, err);
    char block[65536];
    ssize_t length;
    for (int64_t offset = 0; (length = fw_http_read(response, block, sizeof block, err)) > 0;
         offset += length)
        if (!request->sink(request->context, offset, block, (size_t)length, err))
            return false;
    return length == 0;
}

/* A fault that may pass is an FW_ERROR_UNREACHABLE. */
static bool try_once(fw_objects *self, const fw_object_request *request, fw_object_reply *reply,
                     fw_error *err)
{
    FW_AUTO_STRINGS fw_strings headers = {0};
    for (size_t i = 0; request->headers && i < request->headers->count; i++)
        fw_strings_add(&headers, request->headers->items[i]);
    if (request->sign)
        request->sign(self, request, &headers);
    fw_strings_take(&headers, NULL);
    const fw_content *body = request->body;
    const fw_http_request http = {
        .method = request->method,
        .url = request->url,
        .headers = (const char *const *)headers.items,
        .transport.ca_file = request->sign ? fw_getenv("AWS_CA_BUNDLE") : NULL,
        .body = body ? body->text : NULL,
        .body_is_file = body && !body->text,
        .body_fd = body ? body->fd : -1,
        .body_size = body ? body->size : 0,
        .on_sent = body ? show_sent : NULL,
        .context = (void *)body,
        .follow_redirects = !request->sign,
        .idle_seconds = IDLE_SECONDS,
        .cancel = self->options.cancel,
    };
    FW_AUTO(fw_http_close) fw_http_response *response = fw_http_open(&http, err);
    if (!response)
        return false;
    self->answered = true;
    int status = reply->status = fw_http_status(response);
    const char *length = fw_http_header(response, "Content-Length");
    reply->region = fw_copy(fw_http_header(response, "x-amz-bucket-region"));
    if (status == 200)
        reply->object = (fw_object){true, length ? strtoll(length, NULL, 10) : -1,
                                    fw_version_of_etag(fw_http_header(response, "ETag"))};
    if (!read_body(response, request, reply, err))
        return false;
    /* S3 answers so when the body came too slowly or damaged, and with 409 during another put. */
    const char *text = status == 400 ? fw_text_string(&reply->body) : "";
    bool passing = (status >= 500 && status != 501) || status == 408 || status == 409 ||
                   status == 429 || strstr(text, "RequestTimeout") || strstr(text, "Mismatch") ||
                   strstr(text, "BadDigest") || strstr(text, "IncompleteBody");
    return !passing || fw_fail(err, FW_ERROR_UNREACHABLE, "%s answers with HTTP status %d",
                               self->store.name, status);
}

bool fw_object_send(fw_objects *self, const fw_object_request *request, fw_object_reply *reply,
                    fw_error *err)
{
    for (int faults = 0;; faults++) {
        fw_object_reply_clear(reply);
        if (try_once(self, request, reply, err))
            return true;
        if (err->kind != FW_ERROR_UNREACHABLE)
            return false;
        if (faults == (self->answered ? MOST_FAULTS : MOST_FAULTS_BEFORE_CONTACT))
            return fw_error_wrap(err, "gave up after %d tries", faults + 1);
        double seconds = fw_backoff_spread(ldexp(1, faults));
        if (self->options.on_wait)
            self->options.on_wait(self->options.context, seconds, err->message);
        fw_error_clear(err);
        if (!fw_sleep(seconds * self->wait_scale, self->options.cancel, err))
            return false;
    }
}
