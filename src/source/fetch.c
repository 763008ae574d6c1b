#include "fetch.h"

#include <stdio.h>
#include <string.h>

#include "fawheel/base/files.h"
#include "fawheel/base/redact.h"
#include "git_connection.h"

#define TAG_PREFIX "refs/tags/"
#define LARGEST_LIST (64U << 20)

typedef struct {
    const char *mirror;
    const fw_address *address;
    const char *ref;
    int output; /* For the list of refs. */
} fetch_order;

static bool fetch_tag(fw_session *s, const char *tag, fw_error *err)
{
    const git_remote_head **heads;
    size_t count;
    FW_AUTO_GIT(remote) git_remote *remote = fw_session_list(s, &heads, &count, err);
    if (!remote)
        return false;
    if (fw_equal(tag, FW_GIT_HEAD))
        return fw_session_fetch(s, remote, "+HEAD:" FW_MIRRORED_HEAD, err);
    FW_AUTO_STRINGS fw_strings tags = {0};
    for (size_t i = 0; i < count; i++)
        if (fw_starts_with(heads[i]->name, TAG_PREFIX) && !fw_ends_with(heads[i]->name, "^{}"))
            fw_strings_add(&tags, heads[i]->name + strlen(TAG_PREFIX));
    if (!fw_strings_contain(&tags, tag))
        return fw_git_fail_missing(tag, &tags, err);
    FW_AUTO_FREE char *refspec = fw_format("+" TAG_PREFIX "%s:" TAG_PREFIX "%s", tag, tag);
    return fw_session_fetch(s, remote, refspec, err);
}

/* Not every server hands out a commit by its id, so ask for more and more until it has come. */
static bool fetch_commit(fw_session *s, const char *commit, fw_error *err)
{
    FW_AUTO_FREE char *by_id = fw_format("+%s:refs/commits/%s", commit, commit);
    /* These tags are kept apart, so that those already asked for by name never move. */
    const char *const attempts[] = {by_id, "+refs/heads/*:refs/heads/* +refs/tags/*:refs/seen/*",
                                    "+refs/pull/*/head:refs/pull/*/head"};
    for (size_t i = strlen(commit) == GIT_OID_HEXSZ ? 0 : 1; i < FW_COUNT(attempts); i++) {
        FW_AUTO_GIT(remote) git_remote *remote = fw_session_connect(s, GIT_DIRECTION_FETCH, err);
        if (!remote || (!fw_session_fetch(s, remote, attempts[i], err) && attempts[i] != by_id))
            return false;
        if (fw_git_resolve(s->repository, commit, &(git_oid){0}))
            return true;
    }
    return fw_git_fail_missing(commit, &(fw_strings){0}, err);
}

static bool fetch_in_child(fw_child *child, const void *context, fw_error *err)
{
    const fetch_order *order = context;
    FW_AUTO_SESSION fw_session session = {0};
    if (!fw_session_open(&session, order->mirror, order->address, child, err))
        return false;
    return fw_git_names_commit(order->ref) ? fetch_commit(&session, order->ref, err)
                                           : fetch_tag(&session, order->ref, err);
}

bool fw_git_fetch(const char *mirror, const fw_address *address, const char *ref,
                  const fw_source_request *request, fw_error *err)
{
    FW_AUTO_FREE char *shown = fw_redact(address->url);
    FW_AUTO_FREE char *step = fw_format("fetching %s", shown);
    fw_session_tidy(mirror);
    if (fw_child_run(fetch_in_child, &(fetch_order){mirror, address, ref, -1}, step, request, err))
        return true;
    fw_session_tidy(mirror);
    if (err->kind == FW_ERROR_FAILED && !err->hint)
        fw_error_hint(err, "check the URL, the network, and the variables https_proxy and "
                           "SSL_CERT_FILE; `--source pypi` builds a release without a git server");
    return false;
}

static bool list_in_child(fw_child *child, const void *context, fw_error *err)
{
    const fetch_order *order = context;
    FW_AUTO_SESSION fw_session session = {0};
    if (!fw_session_open(&session, order->mirror, order->address, child, err))
        return false;
    const git_remote_head **heads;
    size_t count;
    FW_AUTO_GIT(remote) git_remote *remote = fw_session_list(&session, &heads, &count, err);
    if (!remote)
        return false;
    for (size_t i = 0; i < count; i++)
        dprintf(order->output, "%s %s\n", git_oid_tostr_s(&heads[i]->oid), heads[i]->name);
    return true;
}

char *fw_git_list_refs(const char *mirror, const fw_address *address,
                       const fw_source_request *request, fw_error *err)
{
    FW_AUTO_MEMORY_FILE fw_memory_file output = fw_memory_file_of("");
    FW_AUTO_TEXT fw_text text = {0};
    if (fw_child_run(list_in_child, &(fetch_order){mirror, address, NULL, output.fd},
                     "listing tags and branches", request, err))
        return fw_file_read(output.path, LARGEST_LIST, &text, err) ? fw_text_take(&text) : NULL;
    if (err->kind == FW_ERROR_FAILED)
        err->kind = FW_ERROR_UNREACHABLE;
    if (err->kind == FW_ERROR_UNREACHABLE && !err->hint)
        fw_error_hint(
            err, "check the URL, the network, and the variables https_proxy and SSL_CERT_FILE");
    return NULL;
}
