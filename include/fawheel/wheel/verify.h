/* Checking a wheel without running it, in one pass and constant memory. Any wheel gets the general
 * checks; one of a known project also those on its extension and on what it bundles. */
#pragma once

#include "fawheel/base/cancel.h"
#include "fawheel/wheel/verdict.h"

/* Fills the zeroed `verdict`. False, with `err`, only if the check itself could not be made;
 * a damaged wheel is a problem in the verdict. Threads may verify at once. */
FW_MUST_USE bool fw_wheel_examine(const char *path, fw_expectations expected, fw_verdict *verdict,
                                  const fw_cancel *cancel, fw_error *err);
/* The same, for a caller that only needs a yes: a bad wheel is an error with its problems. */
FW_MUST_USE bool fw_wheel_verify(const char *path, fw_expectations expected,
                                 const fw_cancel *cancel, fw_error *err);
