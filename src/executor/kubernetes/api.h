/* Single calls of the Kubernetes API, within the cluster's namespace. */
#pragma once

#include "login.h"

#define FW_CLUSTER_SCHEME "k8s://"

/* May be used from many threads. */
typedef struct {
    fw_kube_login login;
    char *jobs_url;
    char *pods_url;
} fw_cluster;

/* `address` is k8s://CONTEXT/NAMESPACE, where either may be empty. A refused login or a missing
 * permission is an FW_ERROR_UNREACHABLE. */
FW_MUST_USE fw_cluster *fw_cluster_connect(const char *address, const fw_cancel *cancel,
                                           fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_cluster_free(fw_cluster **cluster);
/* Deletes the Jobs whose owner is provably dead, and counts them in `removed`. */
FW_MUST_USE bool fw_cluster_remove_orphans(fw_cluster *cluster, int *removed,
                                           const fw_cancel *cancel, fw_error *err);

typedef struct {
    const char *method; /* NULL means GET. */
    const char *url;
    const json_t *body;
    bool may_be_absent; /* A 404 gives an empty object. */
    const fw_cancel *cancel;
} fw_kube_call;

/* The answer. A fault that may pass, such as a cut connection, is an FW_ERROR_UNREACHABLE. */
FW_MUST_USE json_t *fw_kube_request(fw_cluster *cluster, const fw_kube_call *call, fw_error *err);

typedef bool fw_kube_sink(void *context, const char *bytes, size_t length, fw_error *err);

typedef struct {
    const char *pod;
    const char *script;           /* For sh. */
    const char *const *arguments; /* Its $1 and so on; ends with NULL. */
    const int *input;             /* A whole file to send; may be NULL. Its end is not signalled. */
    fw_kube_sink *on_output;
    void *context;
    const fw_cancel *cancel;
} fw_kube_command;

/* Runs it in the pod's container "files". True if it ran and ended with 0. */
FW_MUST_USE bool fw_kube_exec(fw_cluster *cluster, const fw_kube_command *command, fw_error *err);

FW_MUST_USE bool fw_kube_delete_job(fw_cluster *cluster, const char *name, const fw_cancel *cancel,
                                    fw_error *err);
