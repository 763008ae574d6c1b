/* What a plan is expected to take on its budget, with an empty cache. */
#pragma once

#include "fawheel/plan/plan.h"

typedef struct {
    size_t kernel_groups;
    size_t uncounted_groups; /* Those whose number of units is unknown, and left out below. */
    int64_t units;           /* Kernel files to compile. */
    int64_t plain_units;     /* What one plain build for each job would compile. */

    double seconds; /* On the clock, without downloads. */
    double cpu_seconds;
    double plain_cpu_seconds;
    int64_t disk; /* Bytes for packages, the cache and the wheels; not for images. */
    bool learned; /* Whether builds from this machine have corrected the times. */
} fw_plan_cost;

fw_plan_cost fw_plan_estimate(const fw_plan *plan);
