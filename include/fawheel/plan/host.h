/* What a plan takes from this machine. The only part of planning that looks outside. */
#ifndef FAWHEEL_PLAN_HOST_H
#define FAWHEEL_PLAN_HOST_H

#include "fawheel/plan/plan.h"

/* Fills `forced` and `rocm_archs` from the environment; a bad value is an FW_ERROR_USAGE. If a
 * cell of `matrix` asks for `native`, also finds this machine's GPUs, which runs nvidia-smi. */
FW_MUST_USE bool fw_host_fill_options(const fw_matrix *matrix, fw_plan_options *options,
                                      fw_error *err);

/* Appends each kind of NVIDIA or AMD GPU that this machine has: "86", "gfx942". */
void fw_host_gpu_targets(bool amd, fw_strings *targets);

/* This machine's CPUs and memory, within the process's cgroup limits, for a plan with no engine. */
fw_resources fw_host_resources(void);

#endif
