#include "api.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "executor/lines.h"
#include "fawheel/base/units.h"

#define LARGEST_ANSWER (64 * FW_MIB)
#define LONGEST_COMPLAINT 2000

/* Fails in the engine's words, with a hint for the causes that any call can meet. */
static bool fail_with_complaint(const char *complaint, fw_error *err)
{
    size_t length = strnlen(complaint, LONGEST_COMPLAINT);
    while (length > 0 && strchr(" .\r\n", complaint[length - 1]))
        length--;
    fw_fail(err, FW_ERROR_FAILED, "%.*s", (int)length, complaint);
    if (strcasestr(complaint, "no space left on device"))
        fw_error_hint(err, "free some disk on the engine's machine; `docker system df` shows what "
                           "takes it");
    return false;
}

static bool fail_with_reply(const fw_api_reply *reply, fw_error *err)
{
    FW_AUTO_TEXT fw_text body = {0};
    if (!fw_http_read_all(reply->response, FW_MIB, &body, err))
        return fw_error_wrap(err, "the engine answered with status %d", reply->status);
    const char *text = fw_text_string(&body);
    FW_AUTO_JSON json_t *answer = json_loads(text, 0, NULL);
    if (fw_json_string(answer, "message"))
        return fail_with_complaint(fw_json_string(answer, "message"), err);
    FW_AUTO_FREE char *complaint = fw_format("status %d%s%.*s", reply->status, *text ? ": " : "",
                                             (int)strcspn(text, "\r\n"), text);
    return fail_with_complaint(complaint, err);
}

static bool set_body(const fw_api_request *call, fw_api_reply *reply, fw_http_request *request,
                     fw_error *err)
{
    const char **header = reply->headers;
    if (call->header)
        *header++ = call->header;
    if (call->json) {
        *header = "Content-Type: application/json";
        request->body = reply->body = fw_json_pretty(call->json);
        request->body_size = (int64_t)strlen(reply->body);
    } else if (call->tar_fd) {
        struct stat status;
        if (fstat(*call->tar_fd, &status) != 0 || !S_ISREG(status.st_mode))
            return fw_fail(err, FW_ERROR_FAILED, "the archive to send is not a regular file");
        *header = "Content-Type: application/x-tar";
        request->body_is_file = true;
        request->body_fd = *call->tar_fd;
        request->body_size = status.st_size;
    }
    return true;
}

bool fw_api_open(const fw_engine *engine, const fw_api_request *call, fw_api_reply *reply,
                 fw_error *err)
{
    const char *version = engine->info.api_version; /* NULL while it is being negotiated. */
    reply->url = fw_format("%s%s%s%s", engine->endpoint.url, version ? "/v" : "",
                           version ? version : "", call->path);
    int idle_seconds = call->idle_seconds ? call->idle_seconds : FW_IDLE_DEFAULT;
    fw_http_request request = {
        .method = call->method,
        .url = reply->url,
        .headers = reply->headers,
        .transport = fw_endpoint_transport(&engine->endpoint),
        .idle_seconds = idle_seconds == FW_IDLE_FOR_EVER ? 0 : idle_seconds,
        .cancel = call->cancel,
    };
    if (!set_body(call, reply, &request, err))
        return false;
    reply->response = fw_http_open(&request, err);
    if (!reply->response)
        return false;
    reply->status = fw_http_status(reply->response);
    bool already_so = reply->status == 304;
    return reply->status < 300 || already_so || (reply->status == 404 && call->may_be_absent) ||
           fail_with_reply(reply, err);
}

void fw_api_reply_close(fw_api_reply *reply)
{
    fw_http_close(&reply->response);
    free(reply->url);
    free(reply->body);
    *reply = (fw_api_reply){0};
}

bool fw_api_call(const fw_engine *engine, const fw_api_request *call, json_t **answer,
                 fw_error *err)
{
    FW_AUTO_API_REPLY fw_api_reply reply = {0};
    FW_AUTO_TEXT fw_text body = {0};
    if (!fw_api_open(engine, call, &reply, err) ||
        !fw_http_read_all(reply.response, LARGEST_ANSWER, &body, err))
        return false;
    if (!answer || reply.status == 404)
        return true;
    *answer = fw_json_parse(body.data, body.length, err);
    return *answer || fw_error_wrap(err, "the engine's answer");
}

typedef struct {
    fw_message_function *on_message;
    void *context;
    bool failed;
    fw_error *err;
} message_stream;

static void on_message_line(void *context, fw_stream source, const char *line, size_t length)
{
    (void)source;
    message_stream *stream = context;
    if (stream->failed || length == 0)
        return;
    FW_AUTO_JSON json_t *message = fw_json_parse(line, length, stream->err);
    const char *complaint = fw_json_string(json_object_get(message, "errorDetail"), "message");
    if (!complaint)
        complaint = fw_json_string(message, "error");

    stream->failed = !message || complaint;
    if (!message)
        fw_error_wrap(stream->err, "the engine's answer");
    else if (complaint)
        fail_with_complaint(complaint, stream->err);
    else
        stream->on_message(stream->context, message);
}

bool fw_api_stream(const fw_engine *engine, const fw_api_request *call,
                   fw_message_function *on_message, void *context, fw_error *err)
{
    FW_AUTO_API_REPLY fw_api_reply reply = {0};
    if (!fw_api_open(engine, call, &reply, err))
        return false;
    message_stream stream = {.on_message = on_message, .context = context, .err = err};
    FW_AUTO(fw_lines_clear) fw_lines lines = {.on_line = on_message_line, .context = &stream};
    char buffer[16384];
    for (ssize_t got = 1; got > 0 && !stream.failed;) {
        got = fw_http_read(reply.response, buffer, sizeof buffer, err);
        if (got < 0)
            return false;
        fw_lines_feed(&lines, buffer, (size_t)got);
    }
    fw_lines_finish(&lines);
    return !stream.failed;
}
