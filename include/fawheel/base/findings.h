/* What a check has found, for a person to read. */
#pragma once

#include "fawheel/base/error.h"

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

/* Returns the words, which can take a hint until the next finding is added. */
FW_PRINTF(4)
fw_error *fw_findings_add(fw_findings *findings, const char *check, fw_health health,
                          const char *format, ...);
void fw_findings_clear(fw_findings *findings);
