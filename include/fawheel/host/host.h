/* This machine's GPUs, CPUs and memory. */
#pragma once

#include "fawheel/base/text.h"
#include "fawheel/host/budget.h"

/* Appends each kind of NVIDIA or AMD GPU that this machine has: "86", "gfx942". */
void fw_host_gpu_targets(bool amd, fw_strings *targets);

/* This machine's CPUs and memory, within the limits of the process's cgroups and Slurm job. */
fw_resources fw_host_resources(void);
