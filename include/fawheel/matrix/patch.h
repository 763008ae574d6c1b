/* Variables and edits of the source, and the conditions under which they apply. */
#pragma once

#include "fawheel/matrix/document.h"

/* What a condition can ask about. A NULL field satisfies no question. */
typedef struct {
    const char *version; /* The wheel's public version. */
    const char *python;
    const char *torch;
    const char *cuda;
    const char *rocm;
    const char *platform;
    const char *backend;
} fw_circumstances;

/* A checked `when` object. NULL on failure. */
FW_MUST_USE json_t *fw_condition_read(const fw_node *node, fw_error *err);
/* A NULL condition always holds. */
bool fw_condition_holds(const json_t *condition, const fw_circumstances *circumstances);

/* An object of variables, whose values have all become strings. NULL on failure. */
FW_MUST_USE json_t *fw_env_read(const fw_node *node, fw_error *err);
FW_MUST_USE bool fw_variable_check(const char *name, fw_place place, fw_error *err);

/* A checked {name, file, find, replace, when}; `when` may be absent. With `by_compiler`, it may
 * also have `compiler`. NULL on failure. */
FW_MUST_USE json_t *fw_patch_read(const fw_node *node, bool by_compiler, fw_error *err);
