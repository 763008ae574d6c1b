#include "git_connection.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fawheel/http/transport.h"
#include "fawheel/http/url.h"

static int on_transfer(const git_indexer_progress *progress, void *context)
{
    fw_session *s = context;
    s->done = (int64_t)progress->received_objects + progress->indexed_objects;
    s->total = 2 * (int64_t)progress->total_objects;
    fw_child_report(s->child, s->done, s->total);
    return 0;
}

static int on_server_text(const char *text, int length, void *context)
{
    (void)text, (void)length;
    fw_session *s = context;
    fw_child_report(s->child, s->done, s->total);
    return 0;
}

static int on_login_request(git_credential **credential, const char *url, const char *url_user,
                            unsigned int accepted, void *context)
{
    (void)url;
    fw_session *s = context;
    const fw_address *address = s->address;
    FW_AUTO_FREE char *user = fw_address_user(address);
    FW_AUTO_FREE char *password = fw_address_password(address);
    const char *ssh_user = url_user ? url_user : address->login ? user : "git";
    if (accepted & GIT_CREDENTIAL_USERNAME)
        return git_credential_username_new(credential, ssh_user);
    /* libgit2 would offer a refused login 15 times. */
    bool first = !s->login_offered;
    s->login_offered = true;
    if (first && (accepted & GIT_CREDENTIAL_SSH_KEY) && !*password)
        return git_credential_ssh_key_from_agent(credential, ssh_user);
    if (first && (accepted & GIT_CREDENTIAL_USERPASS_PLAINTEXT) && address->login)
        return git_credential_userpass_plaintext_new(credential, user, password);
    s->login_refused = true;
    return GIT_EAUTH;
}

/* Before 1.4.5 and 1.5.1, libgit2 takes any SSH host key, though it calls none of them valid. */
static int on_certificate(git_cert *certificate, int valid, const char *host, void *context)
{
    (void)host, (void)context;
    if (valid || certificate->cert_type != GIT_CERT_HOSTKEY_LIBSSH2)
        return GIT_PASSTHROUGH;
    git_error_set_str(GIT_ERROR_SSH, "the server's SSH key is not in ~/.ssh/known_hosts, or this "
                                     "libgit2 is too old to check it");
    return GIT_ECERTIFICATE;
}

bool fw_session_ok(const fw_session *s, int status, fw_error *err)
{
    if (status >= 0 || !s->login_refused)
        return fw_git_ok(status, err);
    fw_fail(err, FW_ERROR_FAILED, "the server %s",
            s->address->login ? "refuses the credentials" : "asks for credentials");
    return fw_error_hint(err, "check the URL; a private repository needs "
                              "https://USER:TOKEN@HOST/PATH, or a key in ssh-agent");
}

/* libgit2 ignores all_proxy, and refuses a proxy without a scheme. git accepts both. */
static void complete_proxy_variable(void)
{
    const char *const sources[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"};
    const char *proxy = NULL;
    for (size_t i = 0; !proxy && i < FW_COUNT(sources); i++)
        proxy = fw_getenv(sources[i]);
    FW_AUTO_FREE char *url =
        proxy ? fw_format("%s%s", strstr(proxy, "://") ? "" : "http://", proxy) : NULL;
    unsetenv("https_proxy");
    unsetenv("HTTPS_PROXY");
    if (url)
        setenv("https_proxy", url, 1);
}

static bool prepare_network(const char *url, fw_error *err)
{
    complete_proxy_variable();
    const char *variable = fw_getenv("GIT_SSL_CAINFO") ? "GIT_SSL_CAINFO" : "SSL_CERT_FILE";
    const char *file = fw_getenv(variable) ? fw_getenv(variable) : fw_default_ca_file();
    if (!file || !fw_starts_with(url, "https://") ||
        fw_git_ok(git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, file, NULL), err))
        return true;
    fw_error_hint(err, "point %s at a file of PEM certificates", variable);
    return fw_error_wrap(err, "reading %s", file);
}

static bool may_use_proxy(const char *url)
{
    /* For plain HTTP, libgit2 1.5 sends the server a request that is meant for the proxy. */
    if (!fw_starts_with(url, "https://"))
        return false;
    /* libgit2 1.1 does not know no_proxy. */
    const char *list = fw_getenv(fw_getenv("no_proxy") ? "no_proxy" : "NO_PROXY");
    return !list || !fw_url_is_listed(url, list);
}

static void choose_options(fw_session *s)
{
    git_fetch_options_init(&s->options, GIT_FETCH_OPTIONS_VERSION);
    s->options.callbacks.transfer_progress = on_transfer;
    s->options.callbacks.sideband_progress = on_server_text;
    s->options.callbacks.credentials = on_login_request;
    s->options.callbacks.certificate_check = on_certificate;
    s->options.callbacks.payload = s;
    s->options.proxy_opts.type = may_use_proxy(s->address->url) ? GIT_PROXY_AUTO : GIT_PROXY_NONE;
    s->options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    s->options.update_fetchhead = 0;
#if FW_GIT_AT_LEAST(4, 0)
    /* After a redirect to another host, libgit2 would offer the login there. Older versions follow
     * no such redirect. */
    s->options.follow_redirects =
        s->address->login ? GIT_REMOTE_REDIRECT_NONE : GIT_REMOTE_REDIRECT_INITIAL;
#endif
}

bool fw_session_open(fw_session *s, const char *mirror, const fw_address *address, fw_child *child,
                     fw_error *err)
{
    *s = (fw_session){.address = address, .child = child};
    choose_options(s);
    return prepare_network(address->url, err) &&
           fw_git_ok(git_repository_open_bare(&s->repository, mirror), err);
}

void fw_session_close(fw_session *s)
{
    git_repository_free(FW_STEAL(s->repository));
}

static int connect_remote(const fw_session *s, git_remote *remote, git_direction direction)
{
#if FW_GIT_AT_LEAST(4, 0)
    git_remote_connect_options options = {.version = GIT_REMOTE_CONNECT_OPTIONS_VERSION,
                                          .callbacks = s->options.callbacks,
                                          .proxy_opts = s->options.proxy_opts,
                                          .follow_redirects = s->options.follow_redirects};
    return git_remote_connect_ext(remote, direction, &options);
#else
    return git_remote_connect(remote, direction, &s->options.callbacks, &s->options.proxy_opts,
                              NULL);
#endif
}

git_remote *fw_session_connect(fw_session *s, git_direction direction, fw_error *err)
{
    FW_AUTO_GIT(remote) git_remote *remote = NULL;
    s->login_offered = false;
    if (!fw_git_ok(git_remote_create_anonymous(&remote, s->repository, s->address->url), err) ||
        !fw_session_ok(s, connect_remote(s, remote, direction), err))
        return NULL;
    s->login_offered = false; /* The download may be challenged afresh. */
    fw_child_report(s->child, 0, 0);
    return FW_STEAL(remote);
}

git_remote *fw_session_list(fw_session *s, const git_remote_head ***heads, size_t *count,
                            fw_error *err)
{
    FW_AUTO_GIT(remote) git_remote *remote = fw_session_connect(s, GIT_DIRECTION_FETCH, err);
    return remote && fw_git_ok(git_remote_ls(heads, count, remote), err) ? FW_STEAL(remote) : NULL;
}

bool fw_session_fetch(fw_session *s, git_remote *remote, const char *refspecs, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, refspecs, " ");
    git_strarray array = {list.items, list.count};
    return fw_session_ok(s, git_remote_fetch(remote, &array, &s->options, NULL), err);
}

/* A killed fetch leaves part of a pack, and locks that would stop the next one. */
static int remove_if_leftover(const char *path, const struct stat *status, int type,
                              struct FTW *walk)
{
    (void)status;
    const char *name = path + walk->base;
    if (type == FTW_F && (fw_starts_with(name, "pack_git2_") || fw_ends_with(name, ".lock")))
        unlink(path);
    return 0;
}

void fw_session_tidy(const char *mirror)
{
    nftw(mirror, remove_if_leftover, 16, FTW_PHYS);
}
