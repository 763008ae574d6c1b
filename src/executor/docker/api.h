/* A connected engine, and single calls of its API. */
#pragma once

#include "endpoint.h"
#include "fawheel/executor/executor.h"

typedef struct fw_engine fw_engine;

typedef struct {
    const char *address;      /* "unix:///var/run/docker.sock"; holds no credential. */
    const char *version;      /* Of Docker or Podman: "28.5.1". */
    const char *api_version;  /* The one in use: "1.44". */
    const char *os;           /* "linux" or "windows". */
    const char *architecture; /* "x86_64" or "aarch64". */
    const char *platform;     /* As in a wheel's name: "linux_x86_64", "win_amd64". */
    const char *data_root;    /* Where images and volumes lie, on the engine's machine. */
    int cpus;
    int64_t memory; /* Bytes. */
    bool podman;
    bool rootless;
    bool local; /* Runs on this kernel behind a Unix socket, so `data_root` is a path here. */
    bool limits_memory;
    bool limits_cpus;
    bool limits_swap;
    bool weighs_cpus;
    bool has_init;
    bool multi_platform_images; /* One name can hold an image for each of several platforms. */
} fw_engine_info;

/* Constant while threads share it. */
struct fw_engine {
    fw_endpoint endpoint;
    json_t *config; /* The client's config.json. */
    fw_engine_info info;
    fw_strings texts;        /* Owns the strings of `info`. */
    double patience_seconds; /* How long following a container waits for an absent engine. */
};

enum {
    FW_IDLE_FOR_EVER = -1,
    FW_IDLE_DEFAULT = 120,
    FW_IDLE_DISK_WORK = 900, /* For calls during which the engine may copy gigabytes. */
};

typedef struct {
    const char *method; /* NULL means GET. */
    const char *path;   /* With its query, without the API version. */
    const json_t *json; /* The body, or NULL. */
    const int *tar_fd;  /* The body, or NULL. */
    const char *header; /* One more, or NULL; borrowed until the reply is closed. */
    int idle_seconds;   /* 0 means FW_IDLE_DEFAULT. */
    bool may_be_absent; /* A 404 is no failure. */
    const fw_cancel *cancel;
} fw_api_request;

typedef struct {
    int status; /* 0 if no answer came. */
    fw_http_response *response;
    /* What the response borrows. */
    char *url;
    char *body;
    const char *headers[3];
} fw_api_reply;

#define FW_AUTO_API_REPLY FW_AUTO(fw_api_reply_close)

/* Makes the call and leaves the body to be read. Fills the zeroed `reply` even when it fails. */
FW_MUST_USE bool fw_api_open(const fw_engine *engine, const fw_api_request *call,
                             fw_api_reply *reply, fw_error *err);
void fw_api_reply_close(fw_api_reply *reply);

/* Makes the call and parses the body into `answer`, unless that is NULL or the object absent. */
FW_MUST_USE bool fw_api_call(const fw_engine *engine, const fw_api_request *call, json_t **answer,
                             fw_error *err);

/* Receives one message of a stream; borrowed. */
typedef void fw_message_function(void *context, const json_t *message);
/* Makes a call that answers with a line of JSON for each event, one of which may be an error. */
FW_MUST_USE bool fw_api_stream(const fw_engine *engine, const fw_api_request *call,
                               fw_message_function *on_message, void *context, fw_error *err);
