/* Whether a folder of this machine has room for builds. */
#pragma once

#include "fawheel/base/findings.h"

/* Appends a finding. `folder` is NULL if it lies on another machine. */
void fw_check_disk(const char *folder, const char *mending, fw_findings *findings);
