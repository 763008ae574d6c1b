/* Which engine is meant, and how to reach it. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/http/http.h"

typedef struct {
    char *address;      /* As Docker writes it. */
    char *url;          /* API paths are appended to this. */
    char *socket;       /* NULL for TCP. */
    fw_strings command; /* For ssh; ends with NULL. */
    bool tls;
    bool skip_verification;
    char *ca_file; /* Each file may be NULL. */
    char *certificate_file;
    char *key_file;
} fw_endpoint;

/* Fills the zeroed `endpoint` by the rules of fw_engine_connect(). Clear it even after a failure.
 */
FW_MUST_USE bool fw_endpoint_resolve(const char *name, const char *config_folder,
                                     const json_t *config, fw_endpoint *endpoint, fw_error *err);
void fw_endpoint_clear(fw_endpoint *endpoint);

/* Borrows from `endpoint`. */
fw_http_transport fw_endpoint_transport(const fw_endpoint *endpoint);
/* Gives a failure to connect its precise cause and a hint. Returns false. */
bool fw_endpoint_explain(const fw_endpoint *endpoint, fw_error *err);

/* The first of the sockets that accepts a connection, else the first that exists, else the first.
 */
const char *fw_socket_choose(const fw_strings *paths);
