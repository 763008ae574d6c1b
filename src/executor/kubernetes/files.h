/* Moving files through pods/exec, which can cut a stream and still report success. So each
 * transfer is one file, whose SHA-256 is compared on both sides before it is unpacked. */
#pragma once

#include "api.h"
#include "job.h"

/* Unpacks the task's tar in the pod, and lets its command start. */
FW_MUST_USE bool fw_kube_send_tar(fw_cluster *cluster, const char *pod, const fw_pod_task *task,
                                  const fw_cancel *cancel, fw_error *err);
FW_MUST_USE bool fw_kube_fetch_results(fw_cluster *cluster, const char *pod,
                                       const fw_pod_task *task, const fw_cancel *cancel,
                                       fw_error *err);

/* An fw_kube_sink that appends to an fw_text. */
fw_kube_sink fw_kube_keep_text;

/* Runs the task's `rescue`, and appends what it prints to `output`. */
FW_MUST_USE bool fw_kube_run_rescue(fw_cluster *cluster, const char *pod, const fw_pod_task *task,
                                    fw_text *output, const fw_cancel *cancel, fw_error *err);
