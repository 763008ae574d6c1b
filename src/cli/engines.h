/* The sites that fw_engine_options name. */
#ifndef FAWHEEL_CLI_ENGINES_H
#define FAWHEEL_CLI_ENGINES_H

#include "fawheel/cli/args.h"
#include "fawheel/run/site.h"

/* Appends a site for each --engine, or the default one, without connecting. */
FW_MUST_USE bool fw_engines_parse(const fw_call *call, fw_resources cap, fw_sites *sites,
                                  fw_error *err);
/* Also connects. Of several, one that cannot be reached is left out with a warning. */
FW_MUST_USE bool fw_engines_connect(const fw_call *call, fw_resources cap, fw_sites *sites,
                                    fw_error *err);

#endif
