/* The executors that fw_engine_options name. */
#pragma once

#include "args.h"
#include "fawheel/executor/executor.h"

/* Appends an executor for each --engine, or else `usual`, without connecting. NULL is the default
 * engine. */
FW_MUST_USE bool fw_engines_parse(const fw_call *call, const char *usual, fw_resources cap,
                                  fw_executors *executors, fw_error *err);
/* Also connects. Of several, one that cannot be reached is left out with a warning. */
FW_MUST_USE bool fw_engines_connect(const fw_call *call, const char *usual, fw_resources cap,
                                    fw_executors *executors, fw_error *err);
