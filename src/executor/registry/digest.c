#include "fawheel/executor/image.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "challenge.h"
#include "docker_config.h"
#include "fawheel/base/base64.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"
#include "fawheel/http/http.h"
#include "fawheel/http/url.h"
#include "login.h"
#include "reference.h"

#define DIGEST_PREFIX "sha256:"
#define LONGEST_ANSWER (4 * FW_MIB)
#define IDLE_SECONDS 30

/* Without the first two, a registry would answer for one platform only. */
#define MANIFEST_TYPES \
    "Accept: application/vnd.oci.image.index.v1+json, " \
    "application/vnd.docker.distribution.manifest.list.v2+json, " \
    "application/vnd.oci.image.manifest.v1+json, " \
    "application/vnd.docker.distribution.manifest.v2+json"

typedef struct {
    fw_reference reference;
    char *path; /* Of the repository, within its registry. */
    char *url;  /* Of the manifest. */
    const char *headers[3];
    char *authorization; /* A header, or NULL. */
    fw_http_response *response;
    const fw_cancel *cancel;
} lookup;

static void lookup_clear(lookup *self)
{
    fw_http_close(&self->response);
    fw_reference_clear(&self->reference);
    free(self->path);
    free(self->url);
    free(self->authorization);
}

bool fw_is_image_digest(const char *text)
{
    if (!text || !fw_starts_with(text, DIGEST_PREFIX))
        return false;
    const char *hex = text + strlen(DIGEST_PREFIX);
    return strlen(hex) == sizeof(fw_digest) - 1 && !hex[strspn(hex, "0123456789abcdef")];
}

/* As for engines, a registry on loopback needs no TLS. */
static char *origin_of(const char *registry)
{
    const char *mirror = fw_getenv("FAWHEEL_DOCKER_HUB");
    if (fw_equal(registry, FW_DOCKER_HUB))
        return mirror ? fw_copy_n(mirror, strlen(mirror) - fw_ends_with(mirror, "/"))
                      : fw_copy("https://registry-1.docker.io");
    FW_AUTO_FREE char *plain = fw_format("http://%s", registry);
    return fw_url_is_loopback(plain) ? FW_STEAL(plain) : fw_format("https://%s", registry);
}

static void locate(lookup *self)
{
    const char *path = fw_reference_path(&self->reference);
    bool official = fw_equal(self->reference.registry, FW_DOCKER_HUB) && !strchr(path, '/');
    self->path = fw_format("%s%s", official ? "library/" : "", path);
    FW_AUTO_FREE char *origin = origin_of(self->reference.registry);
    self->url = fw_format("%s/v2/%s/manifests/%s", origin, self->path, self->reference.version);
}

static bool ask(lookup *self, const char *method, const char *url, const char *accept,
                fw_error *err)
{
    fw_http_close(&self->response);
    self->headers[0] = accept;
    self->headers[1] = self->authorization;
    self->response = fw_http_open(&(fw_http_request){.method = method,
                                                     .url = url,
                                                     .headers = self->headers,
                                                     .follow_redirects = true,
                                                     .idle_seconds = IDLE_SECONDS,
                                                     .cancel = self->cancel},
                                  err);
    return self->response != NULL;
}

static bool check_status(const lookup *self, fw_error *err)
{
    int status = fw_http_status(self->response);
    const char *registry = self->reference.registry;
    if (status == 200)
        return true;
    if (status == 404)
        return fw_fail(err, FW_ERROR_FAILED, "%s has no such image", registry);
    if (status == 401 || status == 403)
        return fw_fail(err, FW_ERROR_FAILED, "%s has no such image, or needs `docker login`",
                       registry);
    return fw_fail(err, FW_ERROR_FAILED, "%s answered with status %d", registry, status);
}

/* A broken credential helper must not stand in the way of a public image. */
static char *stored_login(const lookup *self)
{
    FW_AUTO_ERROR fw_error ignored = {0};
    FW_AUTO_FREE char *folder = fw_docker_config_folder();
    FW_AUTO_JSON json_t *config = fw_docker_config_load(folder, &ignored);
    FW_AUTO_JSON json_t *login =
        fw_login_find(config, self->reference.registry, self->cancel, &ignored);
    const char *user = fw_json_string(login, "username");
    const char *password = fw_json_string(login, "password");
    if (!user || !password)
        return NULL;
    FW_AUTO_FREE char *pair = fw_format("%s:%s", user, password);
    FW_AUTO_FREE char *encoded = fw_base64_encode(pair, strlen(pair));
    return fw_format("Authorization: Basic %s", encoded);
}

/* Trades the login, or none, for a token of the service that the challenge names. */
static bool fetch_token(lookup *self, const char *challenge, fw_error *err)
{
    FW_AUTO_FREE char *realm = fw_challenge_value(challenge, "realm");
    if (!realm || !(fw_starts_with(realm, "https://") ||
                    (fw_url_is_loopback(realm) && fw_url_is_loopback(self->url))))
        return fw_fail(err, FW_ERROR_FAILED, "%s names no token service with TLS",
                       self->reference.registry);
    FW_AUTO_FREE char *service = fw_challenge_value(challenge, "service");
    FW_AUTO_FREE char *scope = fw_format("repository:%s:pull", self->path);
    FW_AUTO_TEXT fw_text url = {0};
    fw_text_add(&url, realm);
    fw_url_add_query(&url, "service", service);
    fw_url_add_query(&url, "scope", scope);
    FW_AUTO_TEXT fw_text body = {0};
    bool read = ask(self, NULL, url.data, "Accept: application/json", err) &&
                check_status(self, err) &&
                fw_http_read_all(self->response, LONGEST_ANSWER, &body, err);
    fw_http_close(&self->response);
    if (!read)
        return false;
    /* jansson's own message would quote the token. */
    FW_AUTO_JSON json_t *answer = json_loads(fw_text_string(&body), 0, NULL);
    const char *token = fw_json_string(answer, "token");
    token = token ? token : fw_json_string(answer, "access_token");
    if (!token || strpbrk(token, "\r\n"))
        return fw_fail(err, FW_ERROR_FAILED, "%s gave no token", self->reference.registry);
    free(self->authorization);
    self->authorization = fw_format("Authorization: Bearer %s", token);
    return true;
}

/* Docker Hub counts a GET as a pull, and a HEAD not. */
static bool ask_for_headers(lookup *self, fw_error *err)
{
    if (!ask(self, "HEAD", self->url, MANIFEST_TYPES, err))
        return false;
    FW_AUTO_FREE char *challenge = fw_copy(fw_http_header(self->response, "WWW-Authenticate"));
    if (fw_http_status(self->response) != 401 || !challenge)
        return true;
    self->authorization = stored_login(self);
    bool wants_token = strncasecmp(challenge, "Bearer ", strlen("Bearer ")) == 0;
    return (!wants_token || fetch_token(self, challenge, err)) &&
           ask(self, "HEAD", self->url, MANIFEST_TYPES, err);
}

char *fw_registry_digest(const char *reference, const fw_cancel *cancel, fw_error *err)
{
    FW_AUTO(lookup_clear) lookup self = {.cancel = cancel};
    if (!fw_reference_parse(reference, &self.reference, err))
        return NULL;
    locate(&self);
    if (!ask_for_headers(&self, err) || !check_status(&self, err))
        return NULL;
    const char *digest = fw_http_header(self.response, "Docker-Content-Digest");
    if (fw_is_image_digest(digest))
        return fw_copy(digest);

    /* That header is optional. */
    FW_AUTO_TEXT fw_text manifest = {0};
    if (!ask(&self, NULL, self.url, MANIFEST_TYPES, err) || !check_status(&self, err) ||
        !fw_http_read_all(self.response, LONGEST_ANSWER, &manifest, err))
        return NULL;
    return fw_format(DIGEST_PREFIX "%s", fw_sha256(fw_text_string(&manifest), manifest.length).hex);
}
