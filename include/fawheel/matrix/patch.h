/* Edits of the source, and the conditions under which an edit or a variable applies. */
#ifndef FAWHEEL_MATRIX_PATCH_H
#define FAWHEEL_MATRIX_PATCH_H

#include "fawheel/matrix/document.h"

/* What a condition can ask about. A NULL field satisfies no question. */
typedef struct {
    const char *flash_attn; /* The public version; FlashAttention-3 is 3.0.0. */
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

/* A checked {name, file, find, replace, when}; `when` may be absent. NULL on failure. */
FW_MUST_USE json_t *fw_patch_read(const fw_node *node, fw_error *err);
/* The same for a patch in the facts, which may also have `compiler`. */
FW_MUST_USE json_t *fw_facts_patch_read(const fw_node *node, fw_error *err);

#endif
