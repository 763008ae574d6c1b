/* The Job of a task. Its pod has two containers, which meet in files under FW_POD_STATE:
 *
 *   "build" waits for `go`, runs the command into `log`, and writes its exit code to `code`. It
 *           passes on `stop` as SIGTERM.
 *   "files" is where fawheel's scripts run, also after "build" has ended or was killed.
 *
 * Both end once `beat` has not been touched for ten minutes, as after fawheel was killed. */
#ifndef FAWHEEL_EXECUTOR_KUBERNETES_JOB_H
#define FAWHEEL_EXECUTOR_KUBERNETES_JOB_H

#include "fawheel/executor/kubernetes/cluster.h"

#define FW_POD_STATE "/tmp/fawheel-pod"

/* Its name is new each time. */
FW_MUST_USE json_t *fw_kube_job(const fw_pod_task *task);

#endif
