#include "fetch.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "child.h"
#include "libgit.h"

#define TAG_PREFIX "refs/tags/"

typedef struct {
    const char *mirror;
    const fw_address *address;
    const char *ref;
} fetch_order;

typedef struct {
    const fetch_order *order;
    fw_child *child;
    git_repository *repository;
    git_fetch_options options;
    int64_t done, total;
    bool login_offered, login_refused;
} session;

static int on_transfer(const git_indexer_progress *progress, void *context)
{
    session *s = context;
    s->done = (int64_t)progress->received_objects + progress->indexed_objects;
    s->total = 2 * (int64_t)progress->total_objects;
    fw_child_report(s->child, s->done, s->total);
    return 0;
}

static int on_server_text(const char *text, int length, void *context)
{
    (void)text, (void)length;
    session *s = context;
    fw_child_report(s->child, s->done, s->total);
    return 0;
}

static int on_login_request(git_credential **credential, const char *url, const char *url_user,
                            unsigned int accepted, void *context)
{
    (void)url;
    session *s = context;
    const fw_address *address = s->order->address;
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

static bool check_transfer(const session *s, int status, fw_error *err)
{
    if (status >= 0 || !s->login_refused)
        return fw_git_ok(status, err);
    fw_fail(err, FW_ERROR_FAILED, "the server %s",
            s->order->address->login ? "refuses the credentials" : "asks for credentials");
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
    const char *file = fw_getenv(variable);
    if (!file || !fw_starts_with(url, "https://") ||
        fw_git_ok(git_libgit2_opts(GIT_OPT_SET_SSL_CERT_LOCATIONS, file, NULL), err))
        return true;
    fw_error_hint(err, "point %s at a file of PEM certificates", variable);
    return fw_error_wrap(err, "reading %s", file);
}

static void choose_options(session *s)
{
    git_fetch_options_init(&s->options, GIT_FETCH_OPTIONS_VERSION);
    s->options.callbacks.transfer_progress = on_transfer;
    s->options.callbacks.sideband_progress = on_server_text;
    s->options.callbacks.credentials = on_login_request;
    s->options.callbacks.payload = s;
    /* For plain HTTP, libgit2 1.5 sends the server a request that is meant for the proxy. */
    s->options.proxy_opts.type =
        fw_starts_with(s->order->address->url, "https://") ? GIT_PROXY_AUTO : GIT_PROXY_NONE;
    s->options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    s->options.update_fetchhead = 0;
    /* After a redirect to another host, libgit2 would offer the login there. */
    s->options.follow_redirects =
        s->order->address->login ? GIT_REMOTE_REDIRECT_NONE : GIT_REMOTE_REDIRECT_INITIAL;
}

static git_remote *connect_remote(session *s, fw_error *err)
{
    FW_AUTO_GIT(remote) git_remote *remote = NULL;
    git_remote_connect_options options = {.version = GIT_REMOTE_CONNECT_OPTIONS_VERSION,
                                          .callbacks = s->options.callbacks,
                                          .proxy_opts = s->options.proxy_opts,
                                          .follow_redirects = s->options.follow_redirects};
    s->login_offered = false;
    if (!fw_git_ok(git_remote_create_anonymous(&remote, s->repository, s->order->address->url),
                   err) ||
        !check_transfer(s, git_remote_connect_ext(remote, GIT_DIRECTION_FETCH, &options), err))
        return NULL;
    s->login_offered = false; /* The download may be challenged afresh. */
    fw_child_report(s->child, 0, 0);
    return FW_STEAL(remote);
}

/* `refspecs` are separated by spaces. */
static bool download(session *s, git_remote *remote, const char *refspecs, fw_error *err)
{
    FW_AUTO_STRINGS fw_strings list = {0};
    fw_strings_split(&list, refspecs, " ");
    git_strarray array = {list.items, list.count};
    return check_transfer(s, git_remote_fetch(remote, &array, &s->options, NULL), err);
}

static bool has_ref(const session *s)
{
    return fw_git_resolve(s->repository, s->order->ref, &(git_oid){0});
}

static bool fetch_tag(session *s, fw_error *err)
{
    const char *tag = s->order->ref;
    FW_AUTO_GIT(remote) git_remote *remote = connect_remote(s, err);
    const git_remote_head **heads;
    size_t count;
    if (!remote || !fw_git_ok(git_remote_ls(&heads, &count, remote), err))
        return false;
    FW_AUTO_STRINGS fw_strings tags = {0};
    for (size_t i = 0; i < count; i++)
        if (fw_starts_with(heads[i]->name, TAG_PREFIX) && !fw_ends_with(heads[i]->name, "^{}"))
            fw_strings_add(&tags, heads[i]->name + strlen(TAG_PREFIX));
    if (!fw_strings_contain(&tags, tag))
        return fw_git_fail_missing(tag, &tags, err);
    FW_AUTO_FREE char *refspec = fw_format("+" TAG_PREFIX "%s:" TAG_PREFIX "%s", tag, tag);
    return download(s, remote, refspec, err);
}

/* Not every server hands out a commit by its id, so ask for more and more until it has come. */
static bool fetch_commit(session *s, fw_error *err)
{
    const char *commit = s->order->ref;
    FW_AUTO_FREE char *by_id = fw_format("+%s:refs/commits/%s", commit, commit);
    /* These tags are kept apart, so that those already asked for by name never move. */
    const char *const attempts[] = {by_id, "+refs/heads/*:refs/heads/* +refs/tags/*:refs/seen/*",
                                    "+refs/pull/*/head:refs/pull/*/head"};
    for (size_t i = strlen(commit) == GIT_OID_HEXSZ ? 0 : 1; i < FW_COUNT(attempts); i++) {
        FW_AUTO_GIT(remote) git_remote *remote = connect_remote(s, err);
        if (!remote || (!download(s, remote, attempts[i], err) && attempts[i] != by_id))
            return false;
        if (has_ref(s))
            return true;
    }
    return fw_git_fail_missing(commit, &(fw_strings){0}, err);
}

static bool fetch_in_child(fw_child *child, const void *context, fw_error *err)
{
    const fetch_order *order = context;
    FW_AUTO_GIT(repository) git_repository *repository = NULL;
    if (!prepare_network(order->address->url, err) ||
        !fw_git_ok(git_repository_open_bare(&repository, order->mirror), err))
        return false;
    session s = {.order = order, .child = child, .repository = repository};
    choose_options(&s);
    return fw_git_names_commit(order->ref) ? fetch_commit(&s, err) : fetch_tag(&s, err);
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

static void remove_leftovers(const char *mirror)
{
    nftw(mirror, remove_if_leftover, 16, FTW_PHYS);
}

bool fw_git_fetch(const char *mirror, const fw_address *address, const char *ref,
                  const fw_source_request *request, fw_error *err)
{
    FW_AUTO_FREE char *step = fw_format("fetching %s", address->url);
    remove_leftovers(mirror);
    if (fw_child_run(fetch_in_child, &(fetch_order){mirror, address, ref}, step, request, err))
        return true;
    remove_leftovers(mirror);
    if (err->kind == FW_ERROR_FAILED && !err->hint)
        fw_error_hint(err, "check the URL, the network, and the variables https_proxy and "
                           "SSL_CERT_FILE; `--source pypi` builds a release without a git server");
    return false;
}
