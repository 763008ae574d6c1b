/* Getting an image onto the engine. */
#ifndef FAWHEEL_EXECUTOR_DOCKER_PREPARE_H
#define FAWHEEL_EXECUTOR_DOCKER_PREPARE_H

#include "image.h"

/* Like fw_executor_prepare(). `network` is for a build, and may be NULL. */
FW_MUST_USE bool fw_image_prepare(fw_engine *engine, const char *network, fw_image_request request,
                                  fw_image *image, fw_progress *progress, const fw_cancel *cancel,
                                  fw_error *err);

#endif
