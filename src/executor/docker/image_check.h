/* Engines pull and run an image for the wrong platform without a word, so the client looks. */
#ifndef FAWHEEL_EXECUTOR_DOCKER_IMAGE_CHECK_H
#define FAWHEEL_EXECUTOR_DOCKER_IMAGE_CHECK_H

#include "engine.h"

/* Fails unless the engine has the image, and for `platform` if that is not NULL. */
FW_MUST_USE bool fw_image_check(fw_engine *engine, const char *reference, const char *platform,
                                const fw_cancel *cancel, fw_error *err);

#endif
