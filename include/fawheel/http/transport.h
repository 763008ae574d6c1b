/* How to reach a server. */
#pragma once

#include <stdbool.h>

/* All zeroes means TCP, the system's CAs and the proxy variables. */
typedef struct {
    const char *unix_socket;
    /* Started for each request, which goes over its stdin and stdout. */
    const char *const *command;
    const char *ca_file; /* NULL: fw_default_ca_file(). */
    const char *certificate_file;
    const char *key_file;
    bool skip_verification;
} fw_http_transport;

/* SSL_CERT_FILE if set, else the system's file of CA certificates, else NULL. Borrowed. The
 * portable binary's libraries know no such file themselves. */
const char *fw_default_ca_file(void);
