/* One repository on GitHub, GitHub Enterprise or a server with the same API, such as Gitea.
 *
 * Calls that take a client block, may come from several threads, and wait out rate limits and
 * passing faults. An API that stays unreachable or refuses the token is an FW_ERROR_UNREACHABLE.
 * The token goes only to the API's own hosts, and into no message. */
#ifndef FAWHEEL_STORE_GITHUB_CLIENT_H
#define FAWHEEL_STORE_GITHUB_CLIENT_H

#include "fawheel/base/cancel.h"

typedef struct {
    const char *repository;  /* "OWNER/NAME"; copied. */
    const fw_cancel *cancel; /* May be NULL; must outlive the client. */
    /* Called before each wait for a rate limit or a retry, on the waiting thread. May be NULL. */
    void (*on_wait)(void *context, double seconds, const char *reason);
    void *context;
} fw_github_options;

typedef struct fw_github fw_github;

/* Reads the API's address and the token from the environment (see docs/publishing.md) and sends
 * nothing. Reading a public repository needs no token. A malformed repository, address or token
 * is an FW_ERROR_USAGE. */
FW_MUST_USE fw_github *fw_github_new(const fw_github_options *options, fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_github_free(fw_github **github);

/* "OWNER/NAME", borrowed. */
const char *fw_github_repository(const fw_github *github);

/* The variable that the token came from; NULL if there is no token. */
const char *fw_github_token_variable(const fw_github *github);

/* The repository's git URL on the API's own server, with the token as its login if there is one.
 * The caller frees it, and must not show it. */
FW_MUST_USE char *fw_github_git_url(const fw_github *github);
/* Where GitHub Pages serves the repository by default; NULL on another server. */
FW_MUST_USE char *fw_github_pages_url(const fw_github *github);

#endif
