#include "endpoint.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "executor/registry/docker_config.h"
#include "fawheel/base/files.h"
#include "fawheel/base/sha256.h"
#include "fawheel/base/units.h"
#include "fawheel/http/url.h"

#define WITHOUT_ENGINE "--engine local builds on this machine, with no container; else "

/* 0 if the socket accepts a connection, else the errno. */
static int connect_error(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) >= sizeof address.sun_path)
        return ENAMETOOLONG;
    memcpy(address.sun_path, path, strlen(path) + 1);
    FW_AUTO(fw_close_fd) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return 0;
    return errno == EAGAIN ? 0 : errno;
}

const char *fw_socket_choose(const fw_strings *paths)
{
    const char *existing = NULL;
    FW_EACH (path, *paths) {
        if (connect_error(*path) == 0)
            return *path;
        if (!existing && access(*path, F_OK) == 0)
            existing = *path;
    }
    return existing ? existing : paths->items[0];
}

static bool use_socket(fw_endpoint *endpoint, const char *path)
{
    endpoint->socket = fw_copy(path);
    endpoint->address = fw_format("unix://%s", path);
    endpoint->url = fw_copy("http://localhost");
    return true;
}

static bool use_usual_socket(fw_endpoint *endpoint, const char *config_folder)
{
    const char *variable = fw_getenv("XDG_RUNTIME_DIR");
    FW_AUTO_FREE char *runtime = variable ? fw_copy(variable) : fw_format("/run/user/%u", getuid());
    FW_AUTO_STRINGS fw_strings paths = {0};
    fw_strings_add(&paths, "/var/run/docker.sock");
    fw_strings_take(&paths, fw_format("%s/docker.sock", runtime));
    fw_strings_take(&paths, fw_format("%s/desktop/docker.sock", config_folder));
    fw_strings_take(&paths, fw_format("%s/podman/podman.sock", runtime));
    fw_strings_add(&paths, "/run/podman/podman.sock");
    return use_socket(endpoint, fw_socket_choose(&paths));
}

/* `place` is HOST[:PORT][/PATH]. */
static bool use_tcp(fw_endpoint *endpoint, const char *place, fw_error *err)
{
    size_t length = strcspn(place, "/");
    FW_AUTO_FREE char *host = fw_copy_n(place, length);
    char *colon = strrchr(host, ':');
    int64_t port = endpoint->tls ? 2376 : 2375;
    if (strchr(host, '@'))
        return fw_fail(err, FW_ERROR_USAGE, "an engine's address cannot hold a login");
    if (colon && !strchr(colon, ']')) {
        *colon = '\0';
        if (colon[1] && !fw_parse_integer(colon + 1, 1, 65535, &port))
            return fw_fail(err, FW_ERROR_USAGE, "the port is not a number from 1 to 65535");
    }
    const char *path = place + length;
    int path_length = (int)strlen(path) - (fw_ends_with(path, "/") ? 1 : 0);
    FW_AUTO_FREE char *tail =
        fw_format("%s:%d%.*s", *host ? host : "localhost", (int)port, path_length, path);
    endpoint->address = fw_format("tcp://%s", tail);
    endpoint->url = fw_format("%s://%s", endpoint->tls ? "https" : "http", tail);
    return true;
}

/* `place` is [USER@]HOST[:PORT][/SOCKET]. As with the docker command, the far side relays. */
static bool use_ssh(fw_endpoint *endpoint, const char *place, fw_error *err)
{
    static const char plain[] = FW_ALPHANUMERIC "._-@:/[]";
    const char *path = strchrnul(place, '/');
    const char *at = strchr(place, '@');
    if (at && memchr(place, ':', (size_t)(at - place))) {
        fw_fail(err, FW_ERROR_USAGE, "an ssh address cannot hold a password");
        return fw_error_hint(err, "log in with a key, or through ssh-agent");
    }
    if (path == place || place[strspn(place, plain)] || strpbrk(path, "[]"))
        return fw_fail(err, FW_ERROR_USAGE, "this is not of the form ssh://USER@HOST:PORT/SOCKET");
    fw_strings *words = &endpoint->command;
    fw_strings_split(
        words, "ssh -T -o BatchMode=yes -o ConnectTimeout=30 -o ServerAliveInterval=30 --", " ");
    fw_strings_take(words, fw_format("ssh://%.*s", (int)(path - place), place));
    fw_strings_add(words, "docker");
    if (strlen(path) > 1)
        fw_strings_take(words, fw_format("--host=unix://%s", path));
    fw_strings_split(words, "system dial-stdio", " ");
    fw_strings_take(words, NULL);
    endpoint->address = fw_format("ssh://%s", place);
    endpoint->url = fw_copy("http://localhost");
    return true;
}

static bool refuse_scheme(const char *address, fw_error *err)
{
    fw_fail(err, FW_ERROR_USAGE, "%.*s:// addresses are not supported", (int)strcspn(address, ":"),
            address);
    if (fw_starts_with(address, "npipe://"))
        return fw_error_hint(err, "let the engine listen on TCP with TLS, and use tcp://HOST:2376");
    return fw_error_hint(err, "use unix:///PATH, tcp://HOST:PORT or ssh://USER@HOST");
}

static bool parse_address(fw_endpoint *endpoint, const char *address, fw_error *err)
{
    const char *separator = strstr(address, "://");
    const char *place = separator ? separator + strlen("://") : address;
    if (fw_starts_with(address, "unix://"))
        return use_socket(endpoint, *place ? place : "/var/run/docker.sock");
    if (fw_starts_with(address, "ssh://"))
        return use_ssh(endpoint, place, err);
    if (address[0] == '/' || address[0] == '.')
        return use_socket(endpoint, address);
    if (fw_starts_with(address, "https://"))
        endpoint->tls = true;
    else if (separator && !fw_starts_with(address, "tcp://") && !fw_starts_with(address, "http://"))
        return refuse_scheme(address, err);
    return use_tcp(endpoint, place, err);
}

static bool use_address(fw_endpoint *endpoint, const char *address, fw_error *err)
{
    FW_AUTO_FREE char *shown = fw_url_without_credentials(address);
    return parse_address(endpoint, address, err) || fw_error_wrap(err, "%s", shown);
}

static char *existing_file(const char *folder, const char *name)
{
    FW_AUTO_FREE char *path = fw_format("%s/%s", folder, name);
    return fw_is_file(path) ? FW_STEAL(path) : NULL;
}

static void find_tls_files(fw_endpoint *endpoint, const char *folder)
{
    endpoint->ca_file = existing_file(folder, "ca.pem");
    endpoint->certificate_file = existing_file(folder, "cert.pem");
    endpoint->key_file = existing_file(folder, "key.pem");
}

static bool use_address_with_variables(fw_endpoint *endpoint, const char *address,
                                       const char *config_folder, fw_error *err)
{
    bool verify = fw_getenv("DOCKER_TLS_VERIFY") || fw_starts_with(address, "https://");
    const char *folder = fw_getenv("DOCKER_CERT_PATH");
    endpoint->tls = verify || fw_getenv("DOCKER_TLS");
    endpoint->skip_verification = endpoint->tls && !verify;
    if (endpoint->tls)
        find_tls_files(endpoint, folder ? folder : config_folder);
    return use_address(endpoint, address, err);
}

static bool use_context(fw_endpoint *endpoint, const char *name, const char *config_folder,
                        fw_error *err)
{
    fw_digest id = fw_sha256(name, strlen(name));
    FW_AUTO_FREE char *path = fw_docker_context_file(config_folder, name);
    if (!fw_is_file(path)) {
        fw_fail(err, FW_ERROR_USAGE, "%s has no Docker context named '%s'", config_folder, name);
        return fw_error_hint(err, "see `docker context ls`, or give an address such as "
                                  "unix:///PATH or tcp://HOST:PORT");
    }
    FW_AUTO_JSON json_t *meta = fw_json_read_file(path, err);
    const json_t *docker = json_object_get(json_object_get(meta, "Endpoints"), "docker");
    const char *address = fw_json_string(docker, "Host");
    if (!address || !*address) {
        if (meta)
            fw_fail(err, FW_ERROR_USAGE, "%s names no engine", path);
        err->kind = FW_ERROR_USAGE;
        return fw_error_hint(err, "make the context '%s' again with `docker context create`", name);
    }

    FW_AUTO_FREE char *tls_folder = fw_format("%s/contexts/tls/%s/docker", config_folder, id.hex);
    find_tls_files(endpoint, tls_folder);
    endpoint->skip_verification = fw_json_flag(docker, "SkipTLSVerify");
    endpoint->tls = endpoint->skip_verification || endpoint->ca_file || endpoint->certificate_file;
    return use_address(endpoint, address, err) || fw_error_wrap(err, "context '%s'", name);
}

bool fw_endpoint_resolve(const char *name, const char *config_folder, const json_t *config,
                         fw_endpoint *endpoint, fw_error *err)
{
    if (name && strpbrk(name, ":/"))
        return use_address_with_variables(endpoint, name, config_folder, err);

    const char *host = fw_getenv("DOCKER_HOST");
    if (!name && !host)
        name = fw_getenv("DOCKER_CONTEXT");
    if (!name && !host)
        name = fw_json_string(config, "currentContext");
    if (name && *name && !fw_equal(name, "default"))
        return use_context(endpoint, name, config_folder, err);
    if (!host)
        return use_usual_socket(endpoint, config_folder);
    return use_address_with_variables(endpoint, host, config_folder, err) ||
           fw_error_wrap(err, "DOCKER_HOST");
}

void fw_endpoint_clear(fw_endpoint *endpoint)
{
    free(endpoint->address);
    free(endpoint->url);
    free(endpoint->socket);
    fw_strings_clear(&endpoint->command);
    free(endpoint->ca_file);
    free(endpoint->certificate_file);
    free(endpoint->key_file);
    *endpoint = (fw_endpoint){0};
}

fw_http_transport fw_endpoint_transport(const fw_endpoint *endpoint)
{
    return (fw_http_transport){
        .unix_socket = endpoint->socket,
        .command = (const char *const *)endpoint->command.items,
        .ca_file = endpoint->ca_file,
        .certificate_file = endpoint->certificate_file,
        .key_file = endpoint->key_file,
        .skip_verification = endpoint->skip_verification,
    };
}

bool fw_endpoint_explain(const fw_endpoint *endpoint, fw_error *err)
{
    int problem = endpoint->socket ? connect_error(endpoint->socket) : 0;
    if (problem)
        fw_fail(err, FW_ERROR_UNREACHABLE, "%s", strerror(problem));
    err->kind = FW_ERROR_UNREACHABLE;
    fw_error_wrap(err, "cannot reach a container engine at %s", endpoint->address);

    if (problem == EACCES || problem == EPERM)
        return fw_error_hint(err, WITHOUT_ENGINE
                             "join the socket's group (`sudo usermod -aG docker $USER`) and "
                             "log in again, or use rootless Docker or Podman");
    if (problem == ENOENT)
        return fw_error_hint(err, WITHOUT_ENGINE
                             "install and start Docker (https://docs.docker.com/engine/"
                             "install/), start Podman's socket (`systemctl --user start "
                             "podman.socket`), or point DOCKER_HOST at a running engine");
    if (endpoint->command.count)
        return fw_error_hint(err,
                             "check that `ssh HOST docker version` works and asks no question");
    if (endpoint->socket)
        return fw_error_hint(err, WITHOUT_ENGINE
                             "start the engine (`sudo systemctl start docker`), or point "
                             "DOCKER_HOST at a running one");
    if (endpoint->tls)
        return fw_error_hint(err, "check that the engine listens there with TLS, and that ca.pem, "
                                  "cert.pem and key.pem (in DOCKER_CERT_PATH, or in the context) "
                                  "are the ones it was set up with");
    return fw_error_hint(err,
                         WITHOUT_ENGINE "check that the engine listens there; if it uses TLS, set "
                                        "DOCKER_TLS_VERIFY=1 and DOCKER_CERT_PATH");
}
