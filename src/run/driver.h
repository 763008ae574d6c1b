/* Running the driver once, in a container or pod of its own. */
#ifndef FAWHEEL_RUN_DRIVER_H
#define FAWHEEL_RUN_DRIVER_H

#include "fawheel/engine/image.h"
#include "fawheel/run/site.h"
#include "parcel.h"
#include "transcript.h"

/* All of it is borrowed. */
typedef struct {
    fw_parcel parcel;
    fw_container_spec container; /* Its command, user and mounts are filled in here. */
    fw_strings arguments;        /* For run.sh. */
    const char *out;             /* An existing folder that receives what the driver wrote. */
    fw_transcript *transcript;
    bool keep_failed;         /* On a Linux engine, a container whose driver fails stays. */
    const fw_cancel *salvage; /* See fw_pod_task. */
} fw_driver_call;

typedef enum {
    FW_MISHAP_NONE,        /* If it failed, it would anywhere. */
    FW_MISHAP_INTERRUPTED, /* Something outside ended it, so another try may do. */
    FW_MISHAP_LOST,        /* The engine is gone, or no node takes the pod. */
} fw_mishap;

/* All zeroes is empty. */
typedef struct {
    fw_mishap mishap;
    bool killed_for_memory; /* A pod's driver itself was, so it could not try with less. */
    char *image_id;         /* What a pod's node ran; may be NULL. */
    char *shell; /* The command that opens a shell in a container that was kept; or NULL. */
} fw_driver_report;

void fw_driver_report_clear(fw_driver_report *report);

/* Returns the driver's result.json. Whatever happens, the container is removed or reported. */
FW_MUST_USE json_t *fw_driver_run(const fw_site *site, const fw_driver_call *call,
                                  fw_driver_report *report, const fw_cancel *cancel, fw_error *err);

/* Work on an engine's cache, with no network. All of it is borrowed. */
typedef struct {
    const char *title;
    const char *task; /* For --upkeep. */
    int64_t limit;
    fw_parcel parcel;
    const fw_image *image;
    const char *out;
    fw_progress *progress;
} fw_chore;

FW_MUST_USE json_t *fw_driver_tend(const fw_site *site, const fw_chore *chore,
                                   const fw_cancel *cancel, fw_error *err);

#endif
