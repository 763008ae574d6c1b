/* Each response owns a multi handle, which is driven only while its reader waits for bytes. */
#include "fawheel/http/http.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "easy_handle.h"
#include "fawheel/http/url.h"
#include "relay.h"

enum {
    MOST_REDIRECTS = 10,
};

struct fw_http_response {
    fw_http_request request;
    char *url;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *request_headers;
    fw_relay relay;
    int64_t sent;

    int status;
    fw_strings headers; /* Names and values in turn. */
    bool headers_ended;
    fw_text received;
    size_t delivered; /* How much of `received` the reader has had. */

    double last_activity;
    bool finished;
    CURLcode result;
    char curl_message[CURL_ERROR_SIZE];
    fw_error body_error;
};

static bool fail_transfer(const fw_http_response *response, const char *cause, fw_error *err)
{
    if (response->relay.command)
        return fw_relay_fail(&response->relay, cause, err);
    if (response->request.transport.unix_socket)
        return fw_fail(err, FW_ERROR_UNREACHABLE, "%s: %s", response->request.transport.unix_socket,
                       cause);
    FW_AUTO_FREE char *url = fw_url_without_credentials(response->url);
    url[strcspn(url, "?#")] = '\0'; /* A signed link has its credential in the query. */
    return fw_fail(err, FW_ERROR_UNREACHABLE, "%s: %s", url, cause);
}

static bool fail_with_result(const fw_http_response *response, fw_error *err)
{
    if (response->body_error.kind)
        return fw_error_copy(err, &response->body_error);
    const char *cause = response->curl_message;
    if (!*cause || response->result == CURLE_COULDNT_RESOLVE_PROXY ||
        response->result == CURLE_UNSUPPORTED_PROTOCOL ||
        (response->result == CURLE_COULDNT_CONNECT && strchr(cause, '@')))
        cause = curl_easy_strerror(response->result); /* The detail may quote a proxy's login. */
    if (response->result == CURLE_SSL_CACERT_BADFILE && !response->request.transport.ca_file &&
        !fw_default_ca_file())
        cause = "this system has no CA file; install ca-certificates, or set SSL_CERT_FILE";
    return fail_transfer(response, cause, err);
}

static char *copy_trimmed(const char *start, const char *end)
{
    while (start < end && strchr(" \t", *start))
        start++;
    while (start < end && strchr(" \t\r\n", end[-1]))
        end--;
    return fw_copy_n(start, (size_t)(end - start));
}

static size_t on_header(char *line, size_t size, size_t count, void *context)
{
    fw_http_response *response = context;
    size_t length = size * count;
    response->last_activity = fw_now();
    if (response->headers_ended)
        return length; /* A trailer. */

    const char *colon = memchr(line, ':', length);
    if (line[0] == '\r' || line[0] == '\n') {
        long status = 0;
        curl_easy_getinfo(response->easy, CURLINFO_RESPONSE_CODE, &status);
        response->status = (int)status;
        response->headers_ended = status >= 200;
        if (!response->headers_ended)
            fw_strings_clear(&response->headers);
    } else if (colon) {
        fw_strings_take(&response->headers, copy_trimmed(line, colon));
        fw_strings_take(&response->headers, copy_trimmed(colon + 1, line + length));
    }
    return length;
}

static size_t on_body(char *bytes, size_t size, size_t count, void *context)
{
    fw_http_response *response = context;
    fw_text_add_n(&response->received, bytes, size * count);
    return size * count;
}

static size_t on_send(char *buffer, size_t size, size_t count, void *context)
{
    fw_http_response *response = context;
    const fw_http_request *request = &response->request;
    size_t length = size * count;
    if ((int64_t)length > request->body_size - response->sent)
        length = (size_t)(request->body_size - response->sent);
    if (length == 0)
        return 0;

    if (request->body_is_file) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(request->body_fd, buffer, length, response->sent));
        if (got < 0)
            fw_fail_errno(&response->body_error, "reading the file to send");
        else if (got == 0)
            fw_fail(&response->body_error, FW_ERROR_FAILED, "the file shrank while it was sent");
        if (got <= 0)
            return CURL_READFUNC_ABORT;
        length = (size_t)got;
    } else {
        memcpy(buffer, (const char *)request->body + response->sent, length);
    }
    response->sent += (int64_t)length;
    response->last_activity = fw_now();
    if (request->on_sent)
        request->on_sent(request->context, response->sent);
    return length;
}

static void add_request_header(fw_http_response *response, const char *line)
{
    response->request_headers = curl_slist_append(response->request_headers, line);
    if (!response->request_headers)
        abort();
}

static void set_method(fw_http_response *response)
{
    const char *method = response->request.method;
    int64_t body_size = response->request.body_size;
    curl_easy_setopt(response->easy, CURLOPT_CUSTOMREQUEST, method);
    if (fw_equal(method, "HEAD")) {
        curl_easy_setopt(response->easy, CURLOPT_NOBODY, 1L);
    } else if (body_size > 0 || fw_equal(method, "POST") || fw_equal(method, "PUT") ||
               fw_equal(method, "PATCH")) {
        curl_easy_setopt(response->easy, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(response->easy, CURLOPT_INFILESIZE_LARGE, (curl_off_t)body_size);
        if (body_size <= FW_HTTP_BUFFER_BYTES)
            add_request_header(response, "Expect:"); /* Not worth a round trip. */
    }
}

static fw_http_response *begin(const fw_http_request *request, const char *url, bool authorize)
{
    fw_http_response *response = fw_alloc(sizeof *response);
    response->request = *request;
    response->url = fw_copy(url);
    CURL *easy = response->easy = fw_transport_handle(&request->transport, url);
    response->multi = curl_multi_init();
    if (!response->multi)
        abort();
    if (request->transport.command)
        fw_relay_attach(&response->relay, request->transport.command, easy);

    for (const char *const *line = request->headers; line && *line; line++)
        if (authorize || strncasecmp(*line, "Authorization:", strlen("Authorization:")) != 0)
            add_request_header(response, *line);
    set_method(response);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "fawheel/" FW_VERSION);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, response->request_headers);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, response->curl_message);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, response);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, response);
    curl_easy_setopt(easy, CURLOPT_READFUNCTION, on_send);
    curl_easy_setopt(easy, CURLOPT_READDATA, response);
    if (curl_multi_add_handle(response->multi, easy) != CURLM_OK)
        abort();
    return response;
}

static bool has_headers(const fw_http_response *response)
{
    return response->headers_ended;
}

static bool has_bytes(const fw_http_response *response)
{
    return response->delivered < response->received.length;
}

static CURLMcode await_activity(CURLM *multi)
{
#if CURL_AT_LEAST_VERSION(7, 66, 0)
    return curl_multi_poll(multi, NULL, 0, FW_HTTP_POLL_MILLISECONDS, NULL);
#else
    /* With no descriptor at all, as during a DNS lookup, this would not wait. It ignores -1. */
    return curl_multi_wait(multi, &(struct curl_waitfd){.fd = -1}, 1, FW_HTTP_POLL_MILLISECONDS,
                           NULL);
#endif
}

/* Drives the transfer until `ready` holds or it has ended well. */
static bool drive(fw_http_response *response, bool (*ready)(const fw_http_response *),
                  fw_error *err)
{
    int idle_seconds = response->request.idle_seconds;
    response->last_activity = fw_now();
    for (bool first = true; !ready(response); first = false) {
        if (response->finished)
            return response->result == CURLE_OK || fail_with_result(response, err);
        if (!fw_cancel_check(response->request.cancel, err))
            return false;
        if (idle_seconds > 0 && fw_now() - response->last_activity > idle_seconds) {
            FW_AUTO_FREE char *cause = fw_format("no answer for %d s", idle_seconds);
            return fail_transfer(response, cause, err);
        }

        int count = 0;
        CURLMcode code = first ? CURLM_OK : await_activity(response->multi);
        if (code == CURLM_OK)
            code = curl_multi_perform(response->multi, &count);
        fw_relay_serve(&response->relay);
        if (code != CURLM_OK)
            return fail_transfer(response, curl_multi_strerror(code), err);
        const CURLMsg *done = curl_multi_info_read(response->multi, &count);
        if (done) {
            response->finished = true;
            response->result = done->data.result;
        }
    }
    return true;
}

static const char *redirect_location(const fw_http_response *response)
{
    int status = response->status;
    bool redirects = (status >= 301 && status <= 303) || status == 307 || status == 308;
    return redirects ? fw_http_header(response, "Location") : NULL;
}

static bool check_redirect(const fw_http_response *from, const char *to, int count, fw_error *err)
{
    if (count == MOST_REDIRECTS)
        return fail_transfer(from, "too many redirects", err);
    if (!to)
        return fail_transfer(from, "redirected to a malformed URL", err);
    if (strncasecmp(from->url, "https:", strlen("https:")) == 0 && !fw_starts_with(to, "https:"))
        return fail_transfer(from, "redirected to a URL without TLS", err);
    return true;
}

/* Redirects are followed here because what libcurl sends along depends on its version. */
fw_http_response *fw_http_open(const fw_http_request *request, fw_error *err)
{
    fw_http_request hop = *request;
    FW_AUTO_FREE char *url = fw_copy(request->url);
    bool authorize = true;
    for (int redirects = 0;; redirects++) {
        FW_AUTO(fw_http_close) fw_http_response *response = begin(&hop, url, authorize);
        if (!drive(response, has_headers, err))
            return NULL;
        if (!response->headers_ended) {
            fail_transfer(response, "the connection closed before the answer was complete", err);
            return NULL;
        }
        const char *location = request->follow_redirects ? redirect_location(response) : NULL;
        if (!location)
            return FW_STEAL(response);

        free(url);
        url = fw_url_resolve(response->url, location);
        if (!check_redirect(response, url, redirects, err))
            return NULL;
        authorize = authorize && fw_url_same_origin(request->url, url);
        if (response->status == 303 && !fw_equal(hop.method, "HEAD")) {
            hop.method = NULL;
            hop.body_size = 0;
        }
    }
}

int fw_http_status(const fw_http_response *response)
{
    return response->status;
}

const char *fw_http_header(const fw_http_response *response, const char *name)
{
    for (size_t i = 0; i < response->headers.count; i += 2)
        if (strcasecmp(response->headers.items[i], name) == 0)
            return response->headers.items[i + 1];
    return NULL;
}

ssize_t fw_http_read(fw_http_response *response, void *buffer, size_t size, fw_error *err)
{
    if (!has_bytes(response)) {
        response->received.length = response->delivered = 0;
        if (!drive(response, has_bytes, err))
            return -1;
    }
    size_t length = response->received.length - response->delivered;
    if (length > size)
        length = size;
    if (length > 0)
        memcpy(buffer, response->received.data + response->delivered, length);
    response->delivered += length;
    return (ssize_t)length;
}

bool fw_http_read_all(fw_http_response *response, size_t limit, fw_text *body, fw_error *err)
{
    char buffer[16384];
    for (size_t total = 0;;) {
        ssize_t got = fw_http_read(response, buffer, sizeof buffer, err);
        if (got <= 0)
            return got == 0;
        total += (size_t)got;
        if (total > limit)
            return fw_fail(err, FW_ERROR_FAILED, "the answer is longer than %zu bytes", limit);
        fw_text_add_n(body, buffer, (size_t)got);
    }
}

void fw_http_close(fw_http_response **response)
{
    fw_http_response *ended = FW_STEAL(*response);
    if (!ended)
        return;
    curl_multi_remove_handle(ended->multi, ended->easy);
    curl_easy_cleanup(ended->easy);
    curl_multi_cleanup(ended->multi);
    fw_relay_end(&ended->relay);
    curl_slist_free_all(ended->request_headers);
    fw_strings_clear(&ended->headers);
    fw_text_clear(&ended->received);
    fw_error_clear(&ended->body_error);
    free(ended->url);
    free(ended);
}
