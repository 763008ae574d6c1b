/* What a plan takes from the environment and from this machine's GPUs. */
#pragma once

#include "fawheel/plan/plan.h"

/* Fills `forced` and `rocm_archs` from the environment; a bad value is an FW_ERROR_USAGE. If a
 * cell of `matrix` asks for `native`, also finds this machine's GPUs, which runs nvidia-smi. */
FW_MUST_USE bool fw_host_fill_options(const fw_matrix *matrix, fw_plan_options *options,
                                      fw_error *err);
