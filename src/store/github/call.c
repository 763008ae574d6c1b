/* Sending a call and reading its answer. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "fawheel/base/units.h"
#include "fawheel/http/url.h"

#define LARGEST_ANSWER (256 * FW_MIB)

enum {
    IDLE_SECONDS = 60,
    UPLOAD_IDLE_SECONDS = 300, /* The server stores a large file before it answers. */
    URGENT_SECONDS = 15,
    SECONDS_BETWEEN_WRITES = 1, /* As GitHub asks, to stay clear of its secondary limits. */
    MOST_PAGES = 1000,
};

void fw_reply_clear(fw_reply *reply)
{
    json_decref(reply->json);
    free(reply->next_page);
    *reply = (fw_reply){0};
}

static bool is_own_host(const fw_github *github, const char *url)
{
    return fw_url_same_origin(url, github->api_url) || fw_url_same_origin(url, github->uploads_url);
}

static bool refuse_foreign_host(const fw_github *github, const char *url, fw_error *err)
{
    FW_AUTO_FREE char *shown = fw_url_without_credentials(url);
    shown[strcspn(shown, "?#")] = '\0';
    fw_fail(err, FW_ERROR_UNREACHABLE, "%s points to %s, on a host that must not get the token",
            github->api_url, shown);
    return fw_error_hint(err, "set GITHUB_API_URL to the address that the server uses for itself");
}

/* The target with rel="next" in a Link header, or NULL. */
static char *next_page(const char *links, const char *page)
{
    for (const char *start = links ? strchr(links, '<') : NULL; start;) {
        const char *end = strchr(start, '>');
        if (!end)
            break;
        FW_AUTO_FREE char *target = fw_copy_n(start + 1, (size_t)(end - start - 1));
        FW_AUTO_FREE char *parameters = fw_copy_n(end, strcspn(end, "<"));
        if (strstr(parameters, "rel=\"next\"") || strstr(parameters, "rel=next"))
            return fw_url_resolve(page, target);
        start = strchr(end, '<');
    }
    return NULL;
}

static fw_http_request request_for(const fw_github_request *call, const char *body)
{
    bool uploads = call->upload.size > 0;
    return (fw_http_request){
        .method = call->method,
        .url = call->url,
        .body = body,
        .body_is_file = uploads,
        .body_fd = call->upload.fd,
        .body_size = body ? (int64_t)strlen(body) : call->upload.size,
        .on_sent = call->upload.on_sent,
        .context = call->context,
        .follow_redirects = true,
        .idle_seconds = uploads ? UPLOAD_IDLE_SECONDS : IDLE_SECONDS,
    };
}

/* Fills `headers` and ends it with NULL. */
static void add_headers(const fw_github *github, const fw_github_request *call, fw_strings *headers)
{
    fw_strings_add(headers, call->download ? "Accept: application/octet-stream"
                                           : "Accept: application/vnd.github+json");
    fw_strings_add(headers, "X-GitHub-Api-Version: 2022-11-28");
    if (call->body)
        fw_strings_add(headers, "Content-Type: application/json");
    else if (call->upload.size > 0)
        fw_strings_add(headers, "Content-Type: application/octet-stream");
    if (github->token && is_own_host(github, call->url))
        fw_strings_take(headers, fw_format("Authorization: Bearer %s", github->token));
    fw_strings_take(headers, NULL);
}

/* For a failure of the http module. Returns false. */
static bool note_cut(fw_reply *reply, const fw_error *err)
{
    reply->transient = err->kind == FW_ERROR_UNREACHABLE;
    return false;
}

static bool read_download(fw_http_response *response, const fw_github_request *call,
                          fw_reply *reply, fw_error *err)
{
    char buffer[65536];
    for (int64_t offset = 0;;) {
        ssize_t got = fw_http_read(response, buffer, sizeof buffer, err);
        if (got <= 0)
            return got == 0 || note_cut(reply, err);
        if (!call->download(call->context, offset, buffer, (size_t)got, err))
            return false;
        offset += got;
    }
}

static bool read_answer(fw_github *github, fw_http_response *response,
                        const fw_github_request *call, fw_reply *reply, fw_error *err)
{
    github->answered = true;
    if (fw_http_header(response, "X-RateLimit-Limit"))
        github->metered = true;
    reply->status = fw_http_status(response);
    reply->next_page = next_page(fw_http_header(response, "Link"), call->url);
    bool accepted = reply->status / 100 == 2;
    if (accepted && call->download)
        return read_download(response, call, reply, err);

    /* A refusal means the same with or without its body. */
    FW_AUTO_TEXT fw_text body = {0};
    if (!fw_http_read_all(response, LARGEST_ANSWER, &body, err) && accepted)
        return note_cut(reply, err);
    reply->json = fw_json_parse(body.data, body.length, err);
    if (!accepted)
        return fw_github_explain(github, response, reply, err);
    fw_error_clear(err);
    if (reply->json || reply->status == 204)
        return true;
    fw_fail(err, FW_ERROR_UNREACHABLE, "%s does not answer in JSON", github->api_url);
    return fw_error_hint(err, "GITHUB_API_URL ends in /api/v3 for Enterprise Server and in /api/v1 "
                              "for Gitea; also check that no proxy wants a login");
}

static bool exchange(fw_github *github, const fw_github_request *call, fw_reply *reply,
                     fw_error *err)
{
    FW_AUTO_FREE char *body = call->body ? json_dumps(call->body, JSON_COMPACT) : NULL;
    FW_AUTO_STRINGS fw_strings headers = {0};
    add_headers(github, call, &headers);
    fw_cancel grace = {.deadline = fw_now() + URGENT_SECONDS};
    fw_http_request request = request_for(call, body);
    request.headers = (const char *const *)headers.items;
    request.cancel = call->urgent ? &grace : github->cancel;

    FW_AUTO(fw_http_close) fw_http_response *response = fw_http_open(&request, err);
    if (response && read_answer(github, response, call, reply, err))
        return true;
    if (err->kind == FW_ERROR_CANCELLED && !fw_cancelled(github->cancel)) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "no answer for %d s", URGENT_SECONDS);
        return note_cut(reply, err);
    }
    if (!response && err->kind == FW_ERROR_UNREACHABLE)
        fw_error_hint(err, "check the network, the proxy variables and GITHUB_API_URL");
    return response ? false : note_cut(reply, err);
}

static bool keep_pace(fw_github *github, const fw_github_request *call, fw_error *err)
{
    if (!call->method || call->urgent || !github->metered)
        return true;
    double due = github->last_write + SECONDS_BETWEEN_WRITES * github->wait_scale;
    return fw_sleep(fmax(due - fw_now(), 0), github->cancel, err);
}

bool fw_github_call(fw_github *github, const fw_github_request *call, fw_reply *reply,
                    fw_error *err)
{
    fw_reply_clear(reply);
    if (!call->download && !is_own_host(github, call->url))
        return refuse_foreign_host(github, call->url, err);
    fw_backoff backoff = {0};
    do {
        fw_reply_clear(reply);
        if (!keep_pace(github, call, err))
            return false;
        if (call->method)
            github->last_write = fw_now();
        if (exchange(github, call, reply, err))
            return true;
    } while ((reply->rate_limited || (reply->transient && !call->method)) &&
             fw_backoff_wait(github, &backoff, reply, err));
    return false;
}

json_t *fw_github_list(fw_github *github, const char *url, fw_reply *reply, fw_error *err)
{
    FW_AUTO_JSON json_t *items = json_array();
    FW_AUTO_FREE char *page = fw_copy(url);
    for (int pages = 0; page; pages++) {
        if (!fw_github_call(github, &(fw_github_request){.url = page}, reply, err))
            return NULL;
        if (pages == MOST_PAGES || json_array_extend(items, reply->json) != 0) {
            fw_fail(err, FW_ERROR_UNREACHABLE, "%s answers with %s", github->api_url,
                    pages == MOST_PAGES ? "a list without end" : "something other than a list");
            return NULL;
        }
        free(page);
        page = FW_STEAL(reply->next_page);
    }
    return FW_STEAL(items);
}
