/* An engine's disk and emulation, as far as they can be seen from here. */
#ifndef FAWHEEL_EXECUTOR_DOCKER_CHECKS_H
#define FAWHEEL_EXECUTOR_DOCKER_CHECKS_H

#include "engine.h"
#include "fawheel/base/findings.h"

void fw_engine_check(const fw_engine_info *engine, fw_findings *findings);

#endif
