/* Talking to a git server, from a child process: logins, proxies and signs of life. */
#pragma once

#include "address.h"
#include "child.h"
#include "libgit.h"

typedef struct {
    const fw_address *address;
    fw_child *child;
    git_repository *repository;
    git_fetch_options options;
    int64_t done, total;
    bool login_offered, login_refused;
} fw_session;

#define FW_AUTO_SESSION FW_AUTO(fw_session_close)

/* Opens the bare repository at `mirror`. The session must not move afterwards. */
FW_MUST_USE bool fw_session_open(fw_session *s, const char *mirror, const fw_address *address,
                                 fw_child *child, fw_error *err);
void fw_session_close(fw_session *s);

FW_MUST_USE git_remote *fw_session_connect(fw_session *s, git_direction direction, fw_error *err);
/* Connects to fetch, and lists the server's refs, which last as long as the remote. */
FW_MUST_USE git_remote *fw_session_list(fw_session *s, const git_remote_head ***heads,
                                        size_t *count, fw_error *err);
/* `refspecs` are separated by spaces. */
FW_MUST_USE bool fw_session_fetch(fw_session *s, git_remote *remote, const char *refspecs,
                                  fw_error *err);
/* Like fw_git_ok(), for a call that went to the server. */
bool fw_session_ok(const fw_session *s, int status, fw_error *err);

/* Removes what a killed child has left in a mirror. */
void fw_session_tidy(const char *mirror);
