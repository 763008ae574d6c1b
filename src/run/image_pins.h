/* One image for all the machines of a run, so that they can use each other's kernels. */
#pragma once

#include "context.h"

/* Adds to the options' pins each image that several machines might take differently. The first
 * engine that has it says which digest, so that its cache stays good; else the registry does. */
void fw_image_pins_add(const fw_tasks *tasks, const fw_run_options *options);
