/* http_probe METHOD URL [FILE SIZE]: sends FILE with a token, following redirects. Prints the
 * status and the body's SHA-256, or the error. */
#include <fcntl.h>
#include <stdio.h>

#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"
#include "fawheel/http/http.h"

static bool fetch(const fw_http_request *request, fw_error *err)
{
    FW_AUTO(fw_http_close) fw_http_response *response = fw_http_open(request, err);
    if (!response)
        return false;
    struct sha256_ctx hash;
    sha256_init(&hash);
    uint8_t buffer[10007];
    ssize_t got;
    while ((got = fw_http_read(response, buffer, sizeof buffer, err)) > 0)
        sha256_update(&hash, (size_t)got, buffer);
    return got == 0 && printf("%d %s", fw_http_status(response), fw_sha256_finish(&hash).hex) > 0;
}

int main(int count, char **arguments)
{
    if (count != 3 && count != 5)
        return 2;
    FW_AUTO(fw_close_fd) int fd = count == 5 ? open(arguments[3], O_RDONLY) : -1;
    fw_http_request request = {
        .method = arguments[1],
        .url = arguments[2],
        .headers = (const char *[]){"authorization: token", NULL},
        .body_is_file = fd >= 0,
        .body_fd = fd,
        .follow_redirects = true,
        .idle_seconds = fw_getenv("IMPATIENT") ? 1 : 0,
    };
    if (count == 5 && !fw_parse_size(arguments[4], &request.body_size))
        return 2;
    FW_AUTO_ERROR fw_error err = {0};
    if (fetch(&request, &err))
        return 0;
    fputs(err.message, stderr);
    return 1;
}
