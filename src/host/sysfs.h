/* What the kernel's files say of this machine. `root` goes before every path: "" but in tests. */
#pragma once

#include "fawheel/base/text.h"
#include "fawheel/host/budget.h"

/* Appends each kind of AMD GPU once: "gfx942". */
void fw_sysfs_amd_targets(const char *root, fw_strings *targets);

/* `machine`, cut down to the limits of this process's cgroup and of those above it. */
fw_resources fw_sysfs_limit(const char *root, fw_resources machine);
