/* Single calls of the Kubernetes API, within the cluster's namespace. */
#ifndef FAWHEEL_EXECUTOR_KUBERNETES_API_H
#define FAWHEEL_EXECUTOR_KUBERNETES_API_H

#include "fawheel/executor/kubernetes/cluster.h"
#include "login.h"

struct fw_cluster {
    fw_kube_login login;
    char *jobs_url;
    char *pods_url;
};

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
    const char *container;
    const char *script;           /* For sh. */
    const char *const *arguments; /* Its $1 and so on; ends with NULL. */
    const int *input;             /* A whole file to send; may be NULL. Its end is not signalled. */
    fw_kube_sink *on_output;
    void *context;
    const fw_cancel *cancel;
} fw_kube_command;

/* True if the script ran and ended with 0. */
FW_MUST_USE bool fw_kube_exec(fw_cluster *cluster, const fw_kube_command *command, fw_error *err);

FW_MUST_USE bool fw_kube_delete_job(fw_cluster *cluster, const char *name, const fw_cancel *cancel,
                                    fw_error *err);

#endif
