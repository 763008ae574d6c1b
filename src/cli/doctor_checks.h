/* Finding out whether a build could run and publish here, without changing anything. */
#ifndef FAWHEEL_CLI_DOCTOR_CHECKS_H
#define FAWHEEL_CLI_DOCTOR_CHECKS_H

#include "fawheel/executor/executor.h"

typedef enum {
    FW_HEALTH_OK,
    FW_HEALTH_NOTE,    /* It matters only for some builds, or cannot be seen from here. */
    FW_HEALTH_WARNING, /* Builds may be slow or fail. */
    FW_HEALTH_FAILED,
} fw_health;

typedef struct {
    const char *check; /* "engine", "memory", "disk", "emulation", "cache" or "token". */
    fw_health health;
    fw_error words; /* What was found and how to mend it. Its kind counts only if it failed. */
} fw_finding;

/* All zeroes is empty. */
typedef FW_ARRAY(fw_finding) fw_findings;
void fw_findings_clear(fw_findings *findings);

/* Each of these appends its findings. */

/* Connects `executor`, and looks at its memory, disk and emulation. */
void fw_check_executor(fw_executor *executor, fw_findings *findings, const fw_cancel *cancel);
/* This machine's folder for sources and packs. */
void fw_check_cache_folder(fw_findings *findings);
/* Without a `repository`, sends nothing and only looks for a token. `tag` may be NULL. */
void fw_check_token(const char *repository, const char *tag, fw_findings *findings,
                    const fw_cancel *cancel);

#endif
