/* The objects of a store that a web server serves. They can only be read. */
#include <stdlib.h>
#include <string.h>

#include "fawheel/http/url.h"
#include "request.h"

/* `own` is the address with its login. People also paste that of the search page. */
static bool open_web(fw_objects *self, const char *address, const char *suffix, fw_error *err)
{
    FW_AUTO_FREE char *top = fw_copy_n(address, strcspn(address, "?#"));
    if (fw_ends_with(top, "/index.html"))
        *strrchr(top, '/') = '\0';
    while (fw_ends_with(top, "/"))
        *strrchr(top, '/') = '\0';
    self->own = fw_format("%s%s", top, suffix);
    self->url = fw_url_without_credentials(self->own);
    self->store.name = fw_copy(self->url);
    if (fw_url_same_origin(self->url, self->url))
        return true;
    fw_fail(err, FW_ERROR_USAGE, "the store's web address is malformed");
    return fw_error_hint(err, "give one such as https://example.org/wheels");
}

static bool get(fw_objects *self, const char *key, fw_asset_sink *sink, void *context,
                fw_object *object, fw_error *err)
{
    FW_AUTO_FREE char *path = fw_key_escape(key);
    FW_AUTO_FREE char *url = fw_format("%s/%s", (const char *)self->own, path);
    const fw_object_request request = {sink ? "GET" : "HEAD", url, .sink = sink,
                                       .context = context};
    FW_AUTO_OBJECT_REPLY fw_object_reply reply = {0};
    if (!fw_object_send(self, &request, &reply, err))
        return false;
    *object = reply.object;
    if (reply.status == 200 || reply.status == 404)
        return true;
    fw_fail(err, FW_ERROR_UNREACHABLE, "%s/%s: the server answers with HTTP status %d", self->url,
            path, reply.status);
    return fw_error_hint(
        err, "check the address; a login goes into it, as https://USER:PASSWORD@HOST/PATH");
}

const fw_objects_ops fw_web_objects = {
    .scheme = "http",
    .open = open_web,
    .close = free,
    .get = get,
};
