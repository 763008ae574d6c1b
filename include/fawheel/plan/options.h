/* What shapes a plan beside its matrix: the selection, and the machine. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/host/budget.h"
#include "fawheel/matrix/model.h"

/* Owns its lists. All zeroes selects everything, for one compiler at a time. */
typedef struct {
    fw_strings only;     /* Globs over ids. An item may hold several, with spaces between. */
    fw_strings skip;     /* The same. */
    fw_strings sections; /* Names. */

    fw_resources budget;   /* From fw_budget(). */
    fw_parallelism forced; /* MAX_JOBS and NVCC_THREADS; 0 where unset. */
    json_t *paces; /* By fw_job_pace_name(), a factor for the expected times. May be NULL. */

    fw_strings rocm_archs;  /* GPU_ARCHS or PYTORCH_ROCM_ARCH: the default of ROCm cells. */
    fw_strings native_cuda; /* What `native` stands for: "86", */
    fw_strings native_rocm; /* and "gfx942". */
    fw_strings variables;   /* The names of those that the user's environment sets. */

    fw_model_needs model; /* Adds to each cell's kernels, as far as its backend can choose them. */
    bool has_torch;       /* The cells' torch is installed, so it exists and needs no index. */
} fw_plan_options;

#define FW_AUTO_PLAN_OPTIONS FW_AUTO(fw_plan_options_clear)
void fw_plan_options_clear(fw_plan_options *options);
