/* The keys that a project file must have, given its others. `origin` names it in messages. */
#pragma once

#include "fawheel/base/json.h"

FW_MUST_USE bool fw_project_check_name(const json_t *file, const char *origin, fw_error *err);
/* For a file whose versions have inherited. */
FW_MUST_USE bool fw_project_check_rules(json_t *file, const char *origin, fw_error *err);
