/* The Job of a task. Its pod has two containers, which meet in files under FW_POD_STATE:
 *
 *   "build" waits for `go`, runs the command into `log`, and writes its exit code to `code`. It
 *           passes on `stop` as SIGTERM.
 *   "files" is where fawheel's scripts run, also after "build" has ended or was killed.
 *
 * Both end once `beat` has not been touched for ten minutes, as after fawheel was killed. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/executor/executor.h"

#define FW_POD_STATE "/tmp/fawheel-pod"

/* What every pod asks of the cluster, beside the executor's size and platform. */
typedef struct {
    int64_t disk; /* Bytes. */
    int64_t user; /* 0 keeps the image's; any other also meets the restricted Pod Security level. */
    int64_t pending_seconds;
    fw_strings node_selectors; /* "label=value" */
    fw_strings tolerations;    /* "key[=value][:effect]" */
} fw_pod_shape;

typedef struct {
    const fw_executor *executor;
    const fw_pod_shape *shape;
    const fw_execution *execution;
} fw_pod_task;

/* Its name is new each time. */
FW_MUST_USE json_t *fw_kube_job(const fw_pod_task *task);
