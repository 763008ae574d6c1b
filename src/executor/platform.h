/* Docker's names for platforms ("linux/arm64"), and the names in wheels ("linux_aarch64"). */
#pragma once

#include "fawheel/base/text.h"

/* A CPU's name as uname gives it. A name that is not known comes back as it is. */
const char *fw_platform_machine(const char *architecture);
/* The caller frees the results of these two. */
FW_MUST_USE char *fw_platform_for_wheel(const char *os, const char *architecture);
/* NULL gives NULL. */
FW_MUST_USE char *fw_platform_for_docker(const char *platform);
