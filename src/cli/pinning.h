/* --pin and --pin-images. */
#pragma once

#include "args.h"
#include "fawheel/plan/plan.h"

#define FW_PIN_OPTION \
    { \
        "pin", "IMAGE@DIGEST", .help = "Take this digest wherever a job names the image", \
                               .repeatable = true \
    }

/* The pins of --pin (see plan/pins.h). Warns of those that no job has a use for. */
FW_MUST_USE json_t *fw_pinning_read(const fw_call *call, const fw_plan *plan, fw_error *err);

/* Adds what the registries say of the plan's other images, and warns where one does not answer.
 * Fails only when cancelled. */
FW_MUST_USE bool fw_pinning_resolve(const fw_call *call, const fw_plan *plan, json_t *pins,
                                    fw_error *err);
