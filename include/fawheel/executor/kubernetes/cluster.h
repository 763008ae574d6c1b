/* A namespace of a Kubernetes cluster, in which each task is a Job. Files go through pods/exec.
 *
 * Like an engine, it blocks, may be used from many threads, and only borrows its arguments. */
#ifndef FAWHEEL_EXECUTOR_KUBERNETES_CLUSTER_H
#define FAWHEEL_EXECUTOR_KUBERNETES_CLUSTER_H

#include "fawheel/base/json.h"
#include "fawheel/executor/docker/container.h"

#define FW_CLUSTER_SCHEME "k8s://"

#define FW_EXIT_KILLED (128 + 9)

typedef struct fw_cluster fw_cluster;

/* `address` is k8s://CONTEXT/NAMESPACE, where either may be empty. A refused login or a missing
 * permission is an FW_ERROR_UNREACHABLE. */
FW_MUST_USE fw_cluster *fw_cluster_connect(const char *address, const fw_cancel *cancel,
                                           fw_error *err);
/* For FW_AUTO; accepts a pointer to NULL. */
void fw_cluster_free(fw_cluster **cluster);

/* What every pod asks of the cluster. */
typedef struct {
    int cpus;
    int64_t memory; /* Bytes; also the limit. */
    int64_t disk;   /* Bytes. */
    int64_t user; /* 0 keeps the image's; any other also meets the restricted Pod Security level. */
    int64_t pending_seconds;
    const char *platform;      /* "linux_x86_64" */
    fw_strings node_selectors; /* "label=value" */
    fw_strings tolerations;    /* "key[=value][:effect]" */
} fw_pod_shape;

typedef struct {
    const char *name; /* For people. */
    const char *image;
    const fw_pod_shape *shape;
    fw_gpu gpu;
    const char *work;    /* A folder under /tmp, into which `tar_fd` is unpacked. */
    const char *scratch; /* Another empty folder, outside /tmp. */
    int tar_fd;
    fw_strings command;
    /* Runs beside the command's container if the command was killed, with the same files and
     * little memory. May be empty. */
    fw_strings rescue;
    const char *out;         /* A folder in the pod, */
    const char *host_folder; /* whose content is copied here, however the command ends. */
    fw_line_function *on_line;
    void (*on_wait)(void *context, const char *reason); /* While the pod has not started. */
    void *context;
    /* Once `cancel` fires, the command is asked to stop, and `out` is still copied unless this
     * fires too. May be NULL, which copies nothing then. */
    const fw_cancel *salvage;
} fw_pod_task;

/* All zeroes is empty. */
typedef struct {
    fw_container_exit exit;
    char *image_id;   /* What the node really ran; may be NULL. */
    bool interrupted; /* The pod was deleted, evicted or killed, so another may do better. */
    bool stranded;    /* No node took the pod in time. */
} fw_pod_result;

/* True if the command ran to its end, well or not. Whatever happens, the Job is deleted; if this
 * process dies, the pod ends by itself. The caller frees `image_id`. */
FW_MUST_USE bool fw_cluster_run(fw_cluster *cluster, const fw_pod_task *task, fw_pod_result *result,
                                const fw_cancel *cancel, fw_error *err);

/* Like fw_container_remove_orphans(). */
FW_MUST_USE bool fw_cluster_remove_orphans(fw_cluster *cluster, int *removed,
                                           const fw_cancel *cancel, fw_error *err);

#endif
