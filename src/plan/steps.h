/* The steps from a cell to a job, in order. Each returns false once it has refused the cell. */
#pragma once

#include "partial_job.h"

bool fw_choose_source(fw_partial_job *partial);
bool fw_choose_torch(fw_partial_job *partial);
bool fw_choose_image(fw_partial_job *partial);
bool fw_choose_targets(fw_partial_job *partial);
bool fw_choose_kernels(fw_partial_job *partial);
bool fw_choose_name(fw_partial_job *partial);
bool fw_choose_variables(fw_partial_job *partial);
bool fw_choose_group(fw_partial_job *partial);
