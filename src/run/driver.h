/* Running the driver once, in a container of its own. */
#ifndef FAWHEEL_RUN_DRIVER_H
#define FAWHEEL_RUN_DRIVER_H

#include "fawheel/run/site.h"
#include "parcel.h"
#include "transcript.h"

/* All of it is borrowed. */
typedef struct {
    fw_parcel parcel;
    fw_container_spec container; /* Its command, user, mounts and network are filled in here. */
    fw_strings arguments;        /* For run.sh. */
    const char *out;             /* An existing folder that receives what the driver wrote. */
    fw_transcript *transcript;
} fw_driver_call;

/* Returns the driver's result.json. Whatever happens, the container is removed. */
FW_MUST_USE json_t *fw_driver_run(const fw_site *site, const fw_driver_call *call,
                                  const fw_cancel *cancel, fw_error *err);

#endif
