/* Calls to the API, as the files of this module make them. */
#pragma once

#include "client.h"
#include "fawheel/http/http.h"

typedef struct {
    const char *method; /* NULL reads. */
    const char *url;
    const json_t *body;

    /* Instead of `body`: `size` bytes from `fd`. */
    struct {
        int fd;
        int64_t size;
        void (*on_sent)(void *context, int64_t bytes_so_far);
    } upload;
    /* Takes the answer's bytes in place of fw_reply.json. Only such a call may go to a foreign
     * host, and does so without the token. */
    fw_asset_sink *download;
    void *context; /* For `upload.on_sent` and `download`. */

    bool urgent; /* Sent at once, and given a little time to finish when cancelled. */
} fw_github_request;

/* All zeroes is empty. */
typedef struct {
    int status;        /* 0 without an answer. */
    json_t *json;      /* The body, or NULL. */
    char *next_page;   /* May be NULL. */
    bool transient;    /* A 5xx or a cut connection: the call may or may not have taken effect. */
    bool rate_limited; /* It had no effect, and may be repeated after `least_wait`. */
    double least_wait;
} fw_reply;

#define FW_AUTO_REPLY FW_AUTO(fw_reply_clear)
void fw_reply_clear(fw_reply *reply);

/* True for a 2xx answer; `reply` is filled either way. Rate limits are waited out. Only reads are
 * repeated after a transient fault: a writer must first look at what became of its call. */
FW_MUST_USE bool fw_github_call(fw_github *github, const fw_github_request *call, fw_reply *reply,
                                fw_error *err);
/* The array at `url`, over all its pages; on failure NULL, with the last answer in `reply`. */
FW_MUST_USE json_t *fw_github_list(fw_github *github, const char *url, fw_reply *reply,
                                   fw_error *err);

/* Marks `reply` as transient or rate-limited where it is, and fills `err` with what the answer
 * means and how to mend it. Returns false. */
bool fw_github_explain(const fw_github *github, const fw_http_response *response, fw_reply *reply,
                       fw_error *err);
/* Whether a 422 lists this code among its errors. */
bool fw_reply_has_code(const fw_reply *reply, const char *code);

/* The waits of one piece of work so far; all zeroes at its start. */
typedef struct {
    int faults;
    int rate_limits;
} fw_backoff;

/* `err` holds why the attempt that gave `reply` failed. Either waits, clears `err` and returns
 * true, or gives up and returns false. */
FW_MUST_USE bool fw_backoff_wait(fw_github *github, fw_backoff *backoff, const fw_reply *reply,
                                 fw_error *err);
