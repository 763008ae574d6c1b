#include "network.h"

#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/units.h"

#define LARGEST_CA_FILE (16 * FW_MIB)

json_t *fw_network_variables(const fw_strings *executor_proxies)
{
    static const char *const proxies[] = {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
                                          "http_proxy", "https_proxy", "all_proxy", "no_proxy"};
    static const char *const indexes[] = {
        "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_DEFAULT_INDEX",
        "UV_INDEX_URL",  "UV_EXTRA_INDEX_URL",  "UV_INSECURE_HOST", "UV_PYTHON_INSTALL_MIRROR"};
    json_t *variables = json_object();
    for (size_t i = 0; i < FW_COUNT(indexes); i++)
        if (fw_getenv(indexes[i]))
            json_object_set_new(variables, indexes[i], fw_json_text(fw_getenv(indexes[i])));
    for (size_t i = 0; i < FW_COUNT(proxies); i++)
        if (fw_getenv(proxies[i]))
            json_object_set_new(variables, proxies[i], fw_json_text(fw_getenv(proxies[i])));

    /* Docker's own setting wins, since it is meant for containers and the shell's may not be. */
    json_object_update_new(variables, fw_json_from_pairs(executor_proxies));
    return variables;
}

static void add_certificates(const char *content, fw_text *pem)
{
    static const char end[] = "-----END CERTIFICATE-----";
    const char *first;
    while ((first = strstr(content, "-----BEGIN CERTIFICATE-----")) &&
           (content = strstr(first, end))) {
        fw_text_add_n(pem, first, (size_t)(content - first));
        fw_text_printf(pem, "%s\n", end);
    }
}

bool fw_network_certificates(fw_text *pem, fw_error *err)
{
    static const char *const names[] = {"SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE",
                                        "CURL_CA_BUNDLE"};
    FW_AUTO_STRINGS fw_strings seen = {0};
    for (size_t i = 0; i < FW_COUNT(names); i++) {
        const char *path = fw_getenv(names[i]);
        if (!path || fw_strings_contain(&seen, path) || fw_is_folder(path))
            continue;
        fw_strings_add(&seen, path);
        FW_AUTO_TEXT fw_text content = {0};
        if (!fw_file_read(path, LARGEST_CA_FILE, &content, err))
            return fw_error_hint(err, "point %s at a file of certificates, or unset it", names[i]);
        add_certificates(fw_text_string(&content), pem);
    }
    return true;
}
