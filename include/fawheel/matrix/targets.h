/* GPU targets, in the plain spelling that fw_key_plain_word() gives: "80", "gfx942". Pure. */
#pragma once

#include "fawheel/base/text.h"

/* Without the suffix that a plain spelling keeps, as in "80+ptx", "121f" and "gfx90a:xnack-". The
 * caller frees it. */
FW_MUST_USE char *fw_target_without_suffix(const char *target);
/* What such a suffix asks for, and what is built instead; NULL if it has none. */
const char *fw_target_suffix_meaning(const char *target);

/* Whether machine code for `target`, which may end in "a" or "f", runs on `gpu`. */
bool fw_target_runs_on(const char *target, const char *gpu);
bool fw_targets_run_on(const fw_strings *targets, const char *gpu);
bool fw_target_is_jetson(const char *target);
