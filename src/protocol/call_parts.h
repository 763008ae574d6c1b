/* What running the driver in a container and in a pod have in common. */
#ifndef FAWHEEL_PROTOCOL_CALL_PARTS_H
#define FAWHEEL_PROTOCOL_CALL_PARTS_H

#include "fawheel/protocol/call.h"

/* Where things lie in a container, and how the driver starts there. */
typedef struct {
    const char *top;      /* Receives the folder "bundle". */
    const char *launcher; /* Words with spaces between. */
    const char *cache;
    const char *out;
    const char *scratch; /* Gets a volume of its own, if set. */
    const char *user;
} fw_layout;

/* A volume, because overlay file systems are slow; and the path that a bare bundle works in,
 * because objects hold their source's path. */
#define FW_WORK "/tmp/fawheel"

extern const fw_layout fw_linux_layout;

void fw_driver_command(const fw_layout *inside, const fw_driver_call *call, fw_strings *command);
FW_MUST_USE bool fw_driver_check_exit(const fw_driver_call *call, fw_container_exit exit,
                                      fw_driver_report *report, fw_error *err);

/* Each runs the driver with the tar `bundle`, and leaves what it wrote in the call's folder. */
FW_MUST_USE bool fw_driver_in_container(const fw_executor *executor, int bundle,
                                        const fw_driver_call *call, fw_driver_report *report,
                                        const fw_cancel *cancel, fw_error *err);
FW_MUST_USE bool fw_driver_in_pod(const fw_executor *executor, int bundle,
                                  const fw_driver_call *call, fw_driver_report *report,
                                  const fw_cancel *cancel, fw_error *err);

#endif
