/* What an answer other than 2xx means. */
#include <ctype.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "api.h"
#include "fawheel/base/units.h"

enum {
    LONGEST_QUOTE = 400,
    SECONDARY_LIMIT_SECONDS = 60,
};

bool fw_reply_has_code(const fw_reply *reply, const char *code)
{
    FW_EACH_ITEM (error, json_object_get(reply->json, "errors"))
        if (fw_equal(fw_json_string(error, "code"), code))
            return true;
    return false;
}

static void add_detail(fw_text *text, const json_t *error)
{
    const char *message =
        json_is_string(error) ? json_string_value(error) : fw_json_string(error, "message");
    const char *field = fw_json_string(error, "field");
    const char *code = fw_json_string(error, "code");
    if (message)
        fw_text_printf(text, "; %s", message);
    else if (field && code)
        fw_text_printf(text, "; %s: %s", field, code);
}

/* The status and the server's own words: one line, and without the token should it echo that. */
static char *quote(const fw_github *github, const fw_reply *reply)
{
    FW_AUTO_TEXT fw_text text = {0};
    fw_text_printf(&text, "HTTP %d", reply->status);
    const char *message = fw_json_string(reply->json, "message");
    if (message)
        fw_text_printf(&text, ", %s", message);
    FW_EACH_ITEM (error, json_object_get(reply->json, "errors"))
        add_detail(&text, error);

    char *line = github->token ? fw_replace(text.data, github->token, "***") : fw_text_take(&text);
    line[strnlen(line, LONGEST_QUOTE)] = '\0';
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = ' ';
    return line;
}

static bool read_date(const char *header, int64_t *seconds)
{
    struct tm date = {0};
    if (!header || !strptime(header, "%a, %d %b %Y %H:%M:%S GMT", &date))
        return false;
    *seconds = timegm(&date);
    return true;
}

static bool read_number(const char *header, int64_t *value)
{
    return header && fw_parse_integer(header, 0, INT64_MAX / 2, value);
}

/* By the server's own clock, since this machine's may be off. */
static double seconds_until(const fw_http_response *response, int64_t moment)
{
    int64_t now = 0;
    if (!read_date(fw_http_header(response, "Date"), &now))
        now = time(NULL);
    return fmax((double)(moment - now), 0);
}

static bool read_retry_after(const fw_http_response *response, double *seconds)
{
    const char *header = fw_http_header(response, "Retry-After");
    int64_t value = 0;
    if (read_number(header, &value))
        *seconds = (double)value;
    else if (read_date(header, &value))
        *seconds = seconds_until(response, value);
    else
        return false;
    return true;
}

/* Tries the signs in the order that GitHub prescribes. */
static bool read_rate_limit(const fw_http_response *response, const fw_reply *reply,
                            double *seconds)
{
    if (reply->status != 403 && reply->status != 429)
        return false;
    if (read_retry_after(response, seconds))
        return true;
    int64_t reset = 0;
    if (fw_equal(fw_http_header(response, "X-RateLimit-Remaining"), "0") &&
        read_number(fw_http_header(response, "X-RateLimit-Reset"), &reset)) {
        *seconds = seconds_until(response, reset) + 1;
        return true;
    }
    const char *message = fw_json_string(reply->json, "message");
    if (reply->status != 429 && !(message && strcasestr(message, "rate limit")))
        return false;
    *seconds = SECONDARY_LIMIT_SECONDS;
    return true;
}

static bool explain_denial(const fw_github *github, const fw_http_response *response,
                           const char *said, fw_error *err)
{
    const char *variable = github->token_variable;
    if (!github->token) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "the server wants a token (%s)", said);
        return fw_error_hint(err, "set %s to a token that can read %s", variable,
                             github->store.name);
    }
    if (fw_http_status(response) == 401) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "the token in %s was refused (%s)", variable, said);
        return fw_error_hint(err, "it is wrong, expired or revoked: set %s to a new one and rerun",
                             variable);
    }
    const char *needed = fw_http_header(response, "X-Accepted-GitHub-Permissions");
    fw_fail(err, FW_ERROR_UNREACHABLE, "the token in %s lacks a permission (%s)", variable, said);
    return fw_error_hint(err, "give it %s on %s; in GitHub Actions, under `permissions:`",
                         needed && *needed ? needed : "contents=write", github->store.name);
}

bool fw_github_explain(const fw_github *github, const fw_http_response *response, fw_reply *reply,
                       fw_error *err)
{
    FW_AUTO_FREE char *said = quote(github, reply);
    reply->rate_limited = read_rate_limit(response, reply, &reply->least_wait);
    if (reply->rate_limited) {
        fw_fail(err, FW_ERROR_UNREACHABLE, "rate limit reached (%s)", said);
        return github->token ? fw_error_hint(err, "rerun later")
                             : fw_error_hint(err, "set %s, which has a far higher limit",
                                             github->token_variable);
    }
    reply->transient = reply->status >= 500 || reply->status == 408;
    if (reply->transient) {
        read_retry_after(response, &reply->least_wait);
        fw_fail(err, FW_ERROR_UNREACHABLE, "the server failed (%s)", said);
        return fw_error_hint(err, "rerun later");
    }
    if (reply->status == 401 || reply->status == 403)
        return explain_denial(github, response, said, err);
    return fw_fail(err, FW_ERROR_FAILED, "the server refused (%s)", said);
}
