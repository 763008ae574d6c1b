#include "fawheel/http/websocket.h"

#include <nettle/sha1.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "easy_handle.h"
#include "fawheel/base/base64.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"

#define ACCEPT_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"
#define LONGEST_HEAD 65536
#define LONGEST_MESSAGE ((uint64_t)16 * FW_MIB)

enum {
    FINAL = 0x80,
    MASKED = 0x80,
    OPCODE = 0x0F,
    BINARY = 2,
    CLOSE = 8,
    PING = 9,
    PONG = 10,
    TWO_BYTE_LENGTH = 126,
    EIGHT_BYTE_LENGTH = 127,
};

struct fw_websocket {
    CURL *easy;
    curl_socket_t fd;
    int idle_seconds;
    const fw_cancel *cancel;
    fw_text received; /* Not yet taken. */
};

static bool await(const fw_websocket *self, short events, fw_error *err)
{
    double deadline = fw_now() + self->idle_seconds;
    while (poll(&(struct pollfd){self->fd, events, 0}, 1, FW_HTTP_POLL_MILLISECONDS) <= 0) {
        if (!fw_cancel_check(self->cancel, err))
            return false;
        if (self->idle_seconds && fw_now() > deadline)
            return fw_fail(err, FW_ERROR_UNREACHABLE, "no answer for %d s", self->idle_seconds);
    }
    return fw_cancel_check(self->cancel, err);
}

static bool write_all(const fw_websocket *self, const char *bytes, size_t length, fw_error *err)
{
    while (length) {
        size_t sent = 0;
        CURLcode code = curl_easy_send(self->easy, bytes, length, &sent);
        if (code != CURLE_OK && code != CURLE_AGAIN)
            return fw_fail(err, FW_ERROR_UNREACHABLE, "%s", curl_easy_strerror(code));
        if (code == CURLE_AGAIN && !await(self, POLLOUT, err))
            return false;
        bytes += sent;
        length -= sent;
    }
    return fw_cancel_check(self->cancel, err);
}

/* Reads until at least `length` bytes wait. */
static bool fill(fw_websocket *self, size_t length, fw_error *err)
{
    while (self->received.length < length) {
        char block[65536];
        size_t got = 0;
        CURLcode code = curl_easy_recv(self->easy, block, sizeof block, &got);
        if (code != CURLE_AGAIN && (code != CURLE_OK || !got))
            return fw_fail(err, FW_ERROR_UNREACHABLE, "the connection was cut");
        if (code == CURLE_AGAIN && !await(self, POLLIN, err))
            return false;
        fw_text_add_n(&self->received, block, got);
    }
    return fw_cancel_check(self->cancel, err);
}

static void randomise(uint8_t *bytes, size_t length)
{
    if (getrandom(bytes, length, 0) != (ssize_t)length)
        abort();
}

static char *expected_accept(const char *key)
{
    FW_AUTO_FREE char *text = fw_format("%s" ACCEPT_SUFFIX, key);
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&hash);
    sha1_update(&hash, strlen(text), (const uint8_t *)text);
    FW_NETTLE_DIGEST(sha1_digest, &hash, digest);
    return fw_base64_encode(digest, sizeof digest);
}

static bool read_answer(fw_websocket *self, const char *key, int *status, fw_error *err)
{
    const char *end;
    while (!(end = strstr(fw_text_string(&self->received), "\r\n\r\n")))
        if (self->received.length > LONGEST_HEAD ? !fw_fail(err, FW_ERROR_FAILED, "no HTTP answer")
                                                 : !fill(self, self->received.length + 1, err))
            return false;
    size_t length = (size_t)(end - self->received.data) + strlen("\r\n\r\n");
    FW_AUTO_FREE char *head = fw_copy_n(self->received.data, length);
    FW_AUTO_FREE char *accept = expected_accept(key);
    fw_text_consume(&self->received, length);
    *status = (int)strtol(head + strcspn(head, " "), NULL, 10);
    if (*status != 101)
        return fw_fail(err, FW_ERROR_FAILED, "status %d: %.400s", *status,
                       fw_text_string(&self->received));
    return strstr(head, accept) || fw_fail(err, FW_ERROR_FAILED, "the server has no WebSockets");
}

static bool shake_hands(fw_websocket *self, const fw_http_request *request, int *status,
                        fw_error *err)
{
    uint8_t nonce[16];
    randomise(nonce, sizeof nonce);
    FW_AUTO_FREE char *key = fw_base64_encode(nonce, sizeof nonce);
    const char *host = strstr(request->url, "://") + strlen("://");
    const char *path = strchrnul(host, '/');
    FW_AUTO_TEXT fw_text head = {0};
    fw_text_printf(&head,
                   "GET %s HTTP/1.1\r\nHost: %.*s\r\nUser-Agent: fawheel/" FW_VERSION "\r\n"
                   "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                   "Sec-WebSocket-Key: %s\r\n",
                   path, (int)(path - host), host, key);
    for (const char *const *line = request->headers; line && *line; line++)
        fw_text_printf(&head, "%s\r\n", *line);
    fw_text_add(&head, "\r\n");
    return write_all(self, head.data, head.length, err) && read_answer(self, key, status, err);
}

static int on_progress(void *cancel, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return fw_cancelled(cancel);
}

fw_websocket *fw_websocket_open(const fw_http_request *request, int *status, fw_error *err)
{
    FW_AUTO(fw_websocket_close) fw_websocket *self = fw_alloc(sizeof *self);
    *self = (fw_websocket){.easy = fw_transport_handle(&request->transport, request->url),
                           .idle_seconds = request->idle_seconds,
                           .cancel = request->cancel};
    *status = 0;
    curl_easy_setopt(self->easy, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(self->easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(self->easy, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(self->easy, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(self->easy, CURLOPT_XFERINFODATA, request->cancel);
    CURLcode code = curl_easy_perform(self->easy);
    if (code == CURLE_OK)
        code = curl_easy_getinfo(self->easy, CURLINFO_ACTIVESOCKET, &self->fd);
    if (!fw_cancel_check(request->cancel, err))
        return NULL;
    if (code != CURLE_OK)
        fw_fail(err, FW_ERROR_UNREACHABLE, "%s", curl_easy_strerror(code));
    return code == CURLE_OK && shake_hands(self, request, status, err) ? FW_STEAL(self) : NULL;
}

static bool send_frame(const fw_websocket *self, int opcode, const char *bytes, size_t length,
                       fw_error *err)
{
    uint8_t head[14] = {(uint8_t)(FINAL | opcode)};
    size_t width = length < TWO_BYTE_LENGTH ? 0 : length <= UINT16_MAX ? 2 : 8;
    head[1] = (uint8_t)(MASKED | (!width       ? length
                                  : width == 2 ? TWO_BYTE_LENGTH
                                               : EIGHT_BYTE_LENGTH));
    for (size_t i = 0; i < width; i++)
        head[2 + i] = (uint8_t)((uint64_t)length >> 8 * (width - 1 - i));
    uint8_t *mask = head + 2 + width;
    randomise(mask, 4);
    FW_AUTO_TEXT fw_text frame = {0};
    fw_text_add_n(&frame, head, 2 + width + 4);
    fw_text_add_n(&frame, bytes, length);
    uint8_t *payload = (uint8_t *)frame.data + frame.length - length;
    for (size_t i = 0; i < length; i++)
        payload[i] ^= mask[i % 4];
    return write_all(self, frame.data, frame.length, err);
}

bool fw_websocket_send(fw_websocket *socket, const void *bytes, size_t length, fw_error *err)
{
    return send_frame(socket, BINARY, bytes, length, err);
}

/* Waits for a whole frame, whose payload is then at `start` of what was received. */
static bool read_frame(fw_websocket *self, size_t room, size_t *start, size_t *length,
                       fw_error *err)
{
    if (!fill(self, 2, err))
        return false;
    uint64_t size = (uint8_t)self->received.data[1];
    size_t width = size == TWO_BYTE_LENGTH ? 2 : size == EIGHT_BYTE_LENGTH ? 8 : 0;
    bool masked = size & MASKED;
    if (!fill(self, 2 + width, err))
        return false;
    for (size_t i = 0; i < width; i++)
        size = (i ? size << 8 : 0) | (uint8_t)self->received.data[2 + i];
    if (masked || size > room)
        return fw_fail(err, FW_ERROR_UNREACHABLE, "the server sent a frame that is not valid");
    *start = 2 + width;
    *length = (size_t)size;
    return fill(self, *start + *length, err);
}

int fw_websocket_receive(fw_websocket *socket, fw_text *message, fw_error *err)
{
    fw_text_clear(message);
    for (;;) {
        size_t start = 0;
        size_t length = 0;
        if (!read_frame(socket, LONGEST_MESSAGE - message->length, &start, &length, err))
            return -1;
        uint8_t first = (uint8_t)socket->received.data[0];
        int opcode = first & OPCODE;
        const char *payload = socket->received.data + start;
        if (opcode == CLOSE)
            return 0;
        if (opcode == PING && !send_frame(socket, PONG, payload, length, err))
            return -1;
        if (opcode < CLOSE)
            fw_text_add_n(message, payload, length);
        fw_text_consume(&socket->received, start + length);
        if (opcode < CLOSE && first & FINAL)
            return 1;
    }
}

void fw_websocket_close(fw_websocket **socket)
{
    fw_websocket *ended = FW_STEAL(*socket);
    if (!ended)
        return;
    curl_easy_cleanup(ended->easy);
    fw_text_clear(&ended->received);
    free(ended);
}
