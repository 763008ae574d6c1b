/* Pins: a JSON object that maps the names of images to digests. A tag can move while a run is under
 * way, and a pin cannot. They lie beside the plan, so that no job's id, name or group has them. */
#pragma once

#include "fawheel/plan/job.h"

/* The warning for a name, and why no digest was found. Its pin is then null. */
#define FW_NOT_PINNED "%s is not pinned, so machines may differ in it and not share kernels: %s"

/* The name that a pin would have: the job's image, or the base of one that is built. Borrowed; NULL
 * if there is no image, or it has a digest already. */
const char *fw_pins_name(const fw_job *job);
/* Borrowed; NULL if the job has no pin. `pins` may be NULL. */
const char *fw_pins_digest(const json_t *pins, const fw_job *job);
