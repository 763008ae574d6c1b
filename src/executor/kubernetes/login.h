/* Where a cluster is and who we are there: from a kubeconfig, or the pod's service account. */
#pragma once

#include <pthread.h>

#include "fawheel/base/json.h"
#include "fawheel/http/http.h"

typedef struct {
    char *server; /* Without a final slash. */
    char *namespace;
    json_t *cluster; /* As in a kubeconfig. */
    json_t *user;

    pthread_mutex_t lock; /* Guards what follows. */
    json_t *issued;       /* What the user's credential plugin gave last; may be NULL. */
} fw_kube_login;

/* Fills the zeroed `login`, which must be cleared even after a failure. An empty `context` is the
 * current one, and an empty `namespace` the context's. */
FW_MUST_USE bool fw_kube_login_load(fw_kube_login *login, const char *context,
                                    const char *namespace, const fw_cancel *cancel, fw_error *err);
void fw_kube_login_clear(fw_kube_login *login);

/* The credentials for one request. Keys lie in memory, never on a disk. All zeroes is empty. */
typedef struct {
    fw_http_transport transport;
    char *authorization; /* A header line; may be NULL. */
    FW_ARRAY(int) files;
    fw_strings paths;
} fw_kube_credentials;

/* `renew` asks the plugin again, as after a 401. */
FW_MUST_USE bool fw_kube_credentials_make(fw_kube_login *login, bool renew,
                                          fw_kube_credentials *credentials, const fw_cancel *cancel,
                                          fw_error *err);
void fw_kube_credentials_clear(fw_kube_credentials *credentials);
