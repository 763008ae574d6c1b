/* Running the driver once, in a container or pod of its own. */
#ifndef FAWHEEL_PROTOCOL_CALL_H
#define FAWHEEL_PROTOCOL_CALL_H

#include "fawheel/executor/docker/image.h"
#include "fawheel/executor/executor.h"
#include "fawheel/protocol/bundle_tar.h"
#include "fawheel/protocol/events.h"

/* All of it is borrowed. */
typedef struct {
    fw_bundle bundle;
    fw_container_spec container; /* Its command, user and mounts are filled in here. */
    fw_strings arguments;        /* For run.sh. */
    const char *out;             /* An existing folder that receives what the driver wrote. */
    fw_events *events;
    bool keep_failed;         /* On a Linux engine, a container whose driver fails stays. */
    const fw_cancel *salvage; /* See fw_pod_task. */
} fw_driver_call;

typedef enum {
    FW_FAILURE_OWN,         /* If it failed, it would anywhere. */
    FW_FAILURE_INTERRUPTED, /* Something outside ended it, so another try may do. */
    FW_FAILURE_LOST,        /* The engine is gone, or no node takes the pod. */
} fw_failure_kind;

/* All zeroes is empty. */
typedef struct {
    fw_failure_kind failure;
    bool killed_for_memory; /* A pod's driver itself was, so it could not try with less. */
    char *image_id;         /* What a pod's node ran; may be NULL. */
    char *shell; /* The command that opens a shell in a container that was kept; or NULL. */
} fw_driver_report;

void fw_driver_report_clear(fw_driver_report *report);

/* Returns the driver's result.json. Whatever happens, the container is removed or reported. */
FW_MUST_USE json_t *fw_driver_run(const fw_executor *executor, const fw_driver_call *call,
                                  fw_driver_report *report, const fw_cancel *cancel, fw_error *err);

/* Work on an engine's cache, with no network. All of it is borrowed. */
typedef struct {
    const char *title;
    const char *task; /* For --upkeep. */
    int64_t limit;
    fw_bundle bundle;
    const fw_image *image;
    const char *out;
    fw_progress *progress;
} fw_cache_task;

FW_MUST_USE json_t *fw_driver_run_on_cache(const fw_executor *executor,
                                           const fw_cache_task *cache_task, const fw_cancel *cancel,
                                           fw_error *err);

#endif
