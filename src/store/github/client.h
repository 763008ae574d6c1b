/* One repository on GitHub, GitHub Enterprise or a server with the same API, such as Gitea. The
 * token goes only to the API's own hosts. */
#pragma once

#include "store/common.h"

typedef struct {
    fw_store store;
    char *api_url;              /* Without a final slash. */
    char *uploads_url;          /* The only other origin that may see the token. */
    char *repository_url;       /* API/repos/OWNER/NAME */
    char *token;                /* May be NULL. */
    const char *token_variable; /* Where the token came from, or where it should be. */
    double wait_scale;

    const fw_cancel *cancel;
    void (*on_wait)(void *context, double seconds, const char *reason);
    void *context;

    atomic_bool answered;      /* The server has answered at least once. */
    atomic_bool metered;       /* It reports rate limits, so writes are spaced out. */
    _Atomic double last_write; /* On the clock of fw_now(). */
} fw_github;

/* Like fw_store_open(). The store is an fw_github. */
FW_MUST_USE fw_store *fw_github_open(const fw_store_options *options, fw_error *err);
/* Frees what lies beyond the fw_store. */
void fw_github_clear(fw_store *store);
