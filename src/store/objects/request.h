/* One request for an object over HTTP, repeated while its faults may pass. */
#pragma once

#include "objects.h"

typedef struct fw_object_request fw_object_request;
struct fw_object_request {
    const char *method;
    const char *url;
    const fw_content *body;    /* May be NULL. */
    const fw_strings *headers; /* "name: value" in lower case; may be NULL. */
    /* Appends the headers that sign it, for each try. Without that, redirects are followed. */
    void (*sign)(const fw_objects *self, const fw_object_request *request, fw_strings *headers);
    fw_asset_sink *sink; /* Takes the body of a 200; may be NULL. */
    void *context;
};

/* All zeroes is empty. */
typedef struct {
    int status;
    fw_object object; /* As the headers of a 200 describe it. */
    fw_text body;     /* Of any other answer. */
    char *region;     /* Where the bucket is, if the server says. */
} fw_object_reply;

#define FW_AUTO_OBJECT_REPLY FW_AUTO(fw_object_reply_clear)
void fw_object_reply_clear(fw_object_reply *reply);

/* True for any answer that a further try would not change, whatever its status. */
FW_MUST_USE bool fw_object_send(fw_objects *self, const fw_object_request *request,
                                fw_object_reply *reply, fw_error *err);

/* An ETag, without its quotes. */
fw_object_version fw_version_of_etag(const char *etag);
