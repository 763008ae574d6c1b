#include "fawheel/http/transport.h"

#include "fawheel/base/files.h"

const char *fw_default_ca_file(void)
{
    static const char *const places[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* Red Hat */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora without that link */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
        "/etc/ssl/cert.pem",
    };
    const char *file = fw_getenv("SSL_CERT_FILE");
    for (size_t i = 0; !file && i < FW_COUNT(places); i++)
        if (fw_is_file(places[i]))
            file = places[i];
    return file;
}
