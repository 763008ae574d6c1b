#include "easy_handle.h"

#include <pthread.h>
#include <stdlib.h>

#include "fawheel/http/url.h"

#define CONNECT_SECONDS 30

static void initialize_curl(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        abort();
}

static void set_transport(CURL *easy, const fw_http_transport *transport, const char *url)
{
    const char *default_ca_file = fw_default_ca_file();
    if (default_ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, default_ca_file);
        curl_easy_setopt(easy, CURLOPT_PROXY_CAINFO, default_ca_file);
    }
    if (transport->ca_file) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, transport->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL); /* Trust that authority alone. */
    }
    curl_easy_setopt(easy, CURLOPT_SSLCERT, transport->certificate_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, transport->key_file);
    if (transport->skip_verification) {
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    }
    curl_easy_setopt(easy, CURLOPT_UNIX_SOCKET_PATH, transport->unix_socket);
    if (transport->unix_socket || transport->command || fw_url_is_loopback(url))
        curl_easy_setopt(easy, CURLOPT_PROXY, "");

#if CURL_AT_LEAST_VERSION(7, 85, 0)
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L); /* Closing does not wait for a DNS lookup. */
#endif
    /* With one transfer per connection, HTTP/2 would add only its flow control and buffers. */
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, (long)FW_HTTP_BUFFER_BYTES);
#if CURL_AT_LEAST_VERSION(7, 62, 0)
    curl_easy_setopt(easy, CURLOPT_UPLOAD_BUFFERSIZE, (long)FW_HTTP_BUFFER_BYTES);
#endif
}

CURL *fw_transport_handle(const fw_http_transport *transport, const char *url)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_curl);
    CURL *easy = curl_easy_init();
    if (!easy)
        abort();
    set_transport(easy, transport, url);
    curl_easy_setopt(easy, CURLOPT_URL, url);
    return easy;
}
