/* Where local jobs compile. Objects hold that path, so packs serve only builds that have the same.
 */
#pragma once

#include "fawheel/base/error.h"

/* The first of `usual`, `usual`-UID and a folder in the user's cache that is the user's alone and
 * can run programs, for the caller to free. Unless it is `usual`, `why_not` says what is wrong
 * with that. */
FW_MUST_USE char *fw_work_folder_choose(const char *usual, const char **why_not, fw_error *err);

/* Makes the folder `name` in the user's cache, closed to other users, and gives its path. */
FW_MUST_USE char *fw_private_cache_folder(const char *name, fw_error *err);
