/* Changing the user's Python environment, through the driver's installing/install_wheel.py. */
#pragma once

#include "wanted.h"

/* Fails if the environment's own pip or uv could not install there. Changes nothing. */
FW_MUST_USE bool fw_installer_check(const fw_wanted *wanted, fw_error *err);

/* Proves the wheel at `path` against the environment's torch, installs it, and tells the user.
 * `choices` are those of the job that it stands for. On false the environment is as it was, and
 * `is_unfit` says whether the wheel itself was at fault. */
FW_MUST_USE bool fw_installer_install(const fw_call *call, const fw_wanted *wanted,
                                      const char *path, const json_t *choices, bool *is_unfit,
                                      fw_error *err);
