/* Objects in a bucket of S3, or of a server with its API. */
#include <stdlib.h>
#include <string.h>

#include "fawheel/base/encoding.h"
#include "fawheel/http/url.h"
#include "request.h"
#include "s3_signature.h"
#include "s3_xml.h"

#define SCHEME "s3://"
#define PROBE_KEY ".fawheel/check"
#define MOST_BAD_COPIES 3

typedef struct {
    char *bucket_url;
    char *prefix; /* "" or with a final slash. */
    fw_strings values;
    fw_s3_login login; /* Borrows from `values`. It has no key for a public bucket. */
    bool ignores_conditions;
} bucket;

static void close_bucket(void *own)
{
    bucket *self = own;
    if (!self)
        return;
    free(self->bucket_url);
    free(self->prefix);
    fw_strings_clear(&self->values);
    free(self);
}

/* Secrets come from files and forms, with what those leave around them. */
static const char *variable(bucket *self, const char *name)
{
    FW_AUTO_FREE char *text =
        fw_replace(fw_getenv(name) ? fw_getenv(name) : "", FW_BYTE_ORDER_MARK, "");
    size_t before = self->values.count;
    fw_strings_split(&self->values, text, " \t\r\n");
    return self->values.count > before ? self->values.items[before] : NULL;
}

static const char *either(bucket *self, const char *first, const char *second)
{
    const char *value = variable(self, first);
    return value ? value : variable(self, second);
}

static bool read_login(bucket *self, fw_error *err)
{
    const char *region = either(self, "AWS_REGION", "AWS_DEFAULT_REGION");
    fw_s3_login *login = &self->login;
    login->key_id = variable(self, "AWS_ACCESS_KEY_ID");
    login->secret = variable(self, "AWS_SECRET_ACCESS_KEY");
    login->token = variable(self, "AWS_SESSION_TOKEN");
    login->region = region ? region : "us-east-1";
    if (login->region[strspn(login->region, FW_ALPHANUMERIC "-_")])
        return fw_fail(err, FW_ERROR_USAGE, "AWS_REGION is not a region such as eu-west-1");
    return !login->key_id == !login->secret ||
           fw_fail(err, FW_ERROR_USAGE,
                   "only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set") ||
           fw_error_hint(err, "set both, or neither to read a public bucket");
}

static bool locate(bucket *self, const char *name, fw_error *err)
{
    FW_AUTO_FREE char *endpoint = fw_copy(either(self, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"));
    while (endpoint && fw_ends_with(endpoint, "/"))
        *strrchr(endpoint, '/') = '\0';
    const char *region = self->login.region;
    const char *domain = fw_starts_with(region, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    /* AWS's certificate does not cover a host name with further dots. */
    self->bucket_url = endpoint            ? fw_format("%s/%s", endpoint, name)
                       : strchr(name, '.') ? fw_format("https://s3.%s.%s/%s", region, domain, name)
                                           : fw_format("https://%s.s3.%s.%s", name, region, domain);
    if (!endpoint ||
        ((fw_starts_with(endpoint, "http://") || fw_starts_with(endpoint, "https://")) &&
         !strpbrk(endpoint, "@?#") && fw_url_same_origin(endpoint, endpoint)))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "AWS_ENDPOINT_URL is not a server's address");
    return fw_error_hint(err, "write it like https://s3.example.org, with no login in it");
}

static bool open_bucket(fw_objects *objects, const char *address, const char *suffix, fw_error *err)
{
    bucket *self = objects->own = fw_alloc(sizeof *self);
    FW_AUTO_FREE char *whole = fw_format("%s%s", address + strlen(SCHEME), suffix);
    FW_AUTO_STRINGS fw_strings parts = {0};
    fw_strings_split(&parts, whole, "/");
    size_t length = strspn(whole, FW_ALPHANUMERIC "._-");
    if (!length || (whole[length] && whole[length] != '/') || fw_strings_contain(&parts, ".") ||
        fw_strings_contain(&parts, "..")) {
        fw_fail(err, FW_ERROR_USAGE, "the store's S3 address is malformed");
        return fw_error_hint(err, "write it like s3://BUCKET/PREFIX; the login comes from "
                                  "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    }
    if (!read_login(self, err) || !locate(self, parts.items[0], err))
        return false;
    FW_AUTO_FREE char *plain = fw_strings_join(&parts, "/");
    FW_AUTO_FREE char *path = fw_key_escape(plain + length);
    self->prefix = plain[length] ? fw_format("%s/", plain + length + 1) : fw_copy("");
    objects->store.name = fw_format(SCHEME "%s", plain);
    objects->store.token_variable = self->login.key_id ? "AWS_ACCESS_KEY_ID" : NULL;
    objects->url = fw_format("%s%s", self->bucket_url, path);
    return true;
}

static void sign(const fw_objects *objects, const fw_object_request *request, fw_strings *headers)
{
    const bucket *self = objects->own;
    fw_digest body = request->body ? request->body->sha256 : fw_sha256("", 0);
    if (self->login.key_id)
        fw_s3_sign(&self->login, request->method, request->url, body.hex, time(NULL), headers);
}

static bool send_for(fw_objects *objects, const char *key, fw_object_request request,
                     fw_object_reply *reply, fw_error *err)
{
    FW_AUTO_FREE char *url = fw_object_url(objects, key);
    request.url = url;
    request.sign = sign;
    return fw_object_send(objects, &request, reply, err);
}

/* Only the code is shown, since the rest of such an answer may repeat the session's token. */
static bool refused(const fw_objects *objects, const char *action, const fw_object_reply *reply,
                    fw_error *err)
{
    const bucket *self = objects->own;
    FW_AUTO_FREE char *found = fw_s3_element(fw_text_string(&reply->body), "Code");
    const char *code = found ? found : "";
    fw_fail(err, FW_ERROR_UNREACHABLE,
            "cannot %s %s: the server answers with HTTP status %d%s%.60s", action,
            objects->store.name, reply->status, *code ? ", " : "", code);
    if (reply->region && !fw_equal(reply->region, self->login.region))
        return fw_error_hint(err, "set AWS_REGION=%.40s", reply->region);
    if (reply->status == 404)
        return fw_error_hint(err,
                             "check the bucket's name and AWS_ENDPOINT_URL, or make the bucket");
    if (!self->login.key_id)
        return fw_error_hint(err, "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; for a profile, "
                                  "`aws configure export-credentials --format env` prints them");
    if (*code && !fw_equal(code, "AccessDenied"))
        return fw_error_hint(err, "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, "
                                  "AWS_SESSION_TOKEN, AWS_REGION and this machine's clock");
    return fw_error_hint(err, "reading needs s3:GetObject and s3:ListBucket, and writing also "
                              "s3:PutObject and s3:DeleteObject");
}

static bool lacks_key(const fw_object_reply *reply)
{
    return reply->status == 404 && !strstr(fw_text_string(&reply->body), "NoSuchBucket");
}

static bool get(fw_objects *objects, const char *key, fw_asset_sink *sink, void *context,
                fw_object *object, fw_error *err)
{
    const fw_object_request request = {sink ? "GET" : "HEAD", .sink = sink, .context = context};
    FW_AUTO_OBJECT_REPLY fw_object_reply reply = {0};
    if (!send_for(objects, key, request, &reply, err))
        return false;
    *object = reply.object;
    return reply.status == 200 || lacks_key(&reply) || refused(objects, "read", &reply, err);
}

static bool list(fw_objects *objects, const char *prefix, bool with_versions,
                 fw_object_visitor *visit, void *context, fw_error *err)
{
    (void)with_versions;
    const bucket *self = objects->own;
    FW_AUTO_FREE char *whole = fw_format("%s%s", self->prefix, prefix);
    FW_AUTO_FREE char *token = NULL;
    do {
        /* The signature wants a path, and the names of the query in order. */
        FW_AUTO_TEXT fw_text url = {0}, page = {0};
        bool has_path = strchr(strstr(self->bucket_url, "://") + strlen("://"), '/');
        fw_text_printf(&url, "%s%s", self->bucket_url, has_path ? "" : "/");
        fw_url_add_query(&url, "continuation-token", token);
        fw_url_add_query(&url, "list-type", "2");
        fw_url_add_query(&url, "prefix", whole);
        const fw_object_request request = {"GET", url.data, .sign = sign, fw_sink_to_text, &page};
        FW_AUTO_OBJECT_REPLY fw_object_reply reply = {0};
        if (!fw_object_send(objects, &request, &reply, err))
            return false;
        if (reply.status != 200)
            return refused(objects, "list", &reply, err);
        FW_AUTO_FREE char *last = FW_STEAL(token);
        if (!fw_s3_read_page(fw_text_string(&page), self->prefix, visit, context, &token, err) ||
            (token && fw_equal(token, last) &&
             !fw_fail(err, FW_ERROR_UNREACHABLE, "the server repeats a page")))
            return fw_error_wrap(err, "listing %s", objects->store.name);
    } while (token);
    return true;
}

static bool remove_key(fw_objects *objects, const char *key, fw_error *err)
{
    FW_AUTO_OBJECT_REPLY fw_object_reply reply = {0};
    return send_for(objects, key, (fw_object_request){.method = "DELETE"}, &reply, err) &&
           (reply.status / 100 == 2 || lacks_key(&reply) ||
            refused(objects, "delete from", &reply, err));
}

static bool send_content(fw_objects *objects, const char *key, const fw_content *content,
                         const fw_object *expected, fw_object_reply *reply, fw_error *err)
{
    const bucket *self = objects->own;
    const char *type = fw_ends_with(key, ".html") ? "text/html; charset=utf-8"
                       : content->text            ? "text/plain; charset=utf-8"
                                                  : "application/octet-stream";
    FW_AUTO_STRINGS fw_strings headers = {0};
    fw_strings_take(&headers, fw_format("content-type: %s", type));
    if (expected)
        fw_strings_add(&headers, "cache-control: no-cache");
    if (expected && !self->ignores_conditions)
        fw_strings_take(&headers, expected->exists
                                      ? fw_format("if-match: \"%s\"", expected->version.text)
                                      : fw_copy("if-none-match: *"));
    const fw_object_request request = {"PUT", .body = content, .headers = &headers};
    return send_for(objects, key, request, reply, err);
}

static bool is_lost(const fw_object_reply *reply)
{
    return reply->status == 412 || lacks_key(reply);
}

/* AWS checks the body's hash. Where the ETag does not show that a server has the right bytes, they
 * are read back; but not a page or the listing, which another writer may have replaced by then. */
static bool put(fw_objects *objects, const char *key, const fw_content *content,
                const fw_object *expected, bool *lost, fw_error *err)
{
    for (int tries = 0; tries < MOST_BAD_COPIES; tries++) {
        FW_AUTO_OBJECT_REPLY fw_object_reply reply = {0};
        if (!send_content(objects, key, content, expected, &reply, err))
            return false;
        if (expected && is_lost(&reply))
            return *lost = true;
        if (reply.status != 200)
            return refused(objects, "write to", &reply, err);
        bool sound = expected || fw_equal(reply.object.version.text, content->md5.text);
        if (!sound && !fw_object_has_digest(objects, key, content->sha256, &sound, err))
            return false;
        if (sound)
            return true;
    }
    return fw_fail(err, FW_ERROR_FAILED, "%s keeps other bytes than were sent",
                   objects->store.name);
}

/* A put whose condition cannot hold needs the right to write, and stores nothing. */
static bool check(fw_objects *objects, fw_error *err)
{
    bucket *self = objects->own;
    const fw_content content = fw_content_of_text("\n");
    const fw_object impossible = {true, .version = fw_content_of_text("").md5};
    FW_AUTO_OBJECT_REPLY fw_object_reply reply = {0};
    if (!send_content(objects, PROBE_KEY, &content, &impossible, &reply, err))
        return false;
    if (is_lost(&reply))
        return true;
    if (reply.status != 200 && reply.status != 501)
        return refused(objects, "write to", &reply, err);
    self->ignores_conditions = true;
    FW_AUTO_FREE char *warning =
        fw_format("%s has no conditional writes, so let only one run write to it at a time",
                  objects->store.name);
    if (objects->options.on_warning)
        objects->options.on_warning(objects->options.context, warning);
    return remove_key(objects, PROBE_KEY, err);
}

const fw_objects_ops fw_s3_objects = {
    .scheme = SCHEME,
    .open = open_bucket,
    .close = close_bucket,
    .get = get,
    .list = list,
    .check = check,
    .put = put,
    .remove = remove_key,
};
