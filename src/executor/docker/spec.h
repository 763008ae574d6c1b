/* A container's spec as the body of a request to create it. */
#ifndef FAWHEEL_EXECUTOR_DOCKER_SPEC_H
#define FAWHEEL_EXECUTOR_DOCKER_SPEC_H

#include "api.h"
#include "container.h"

/* Holds only what `engine` can do. Makes no call. */
FW_MUST_USE json_t *fw_container_spec_to_json(const fw_engine *engine,
                                              const fw_container_spec *spec);

#endif
