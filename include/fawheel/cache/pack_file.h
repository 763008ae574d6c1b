/* A pack as a file named KERNEL_GROUP.ENTRIES.DIGEST.fawpack: by the plan's kernel group, the
 * number of its kernels, and the first half of its SHA-256. docs/cache.md gives what is inside. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/base/sha256.h"

#define FW_PACK_SUFFIX ".fawpack"

/* Whether `name` is that of a pack of this kernel group. Gives the number of its kernels, or 0. */
int fw_pack_name_count(const char *name, const char *kernel_group);

/* If `name` is that of a pack of any group in the array `groups`, its name in the first of them,
 * for the caller to free. Otherwise NULL. */
FW_MUST_USE char *fw_pack_current_name(const char *name, const json_t *groups);

/* Whether a pack's name is that of a file with this digest. */
bool fw_pack_name_fits(const char *name, fw_digest digest);

/* Whether a member is a kernel. The others tell what the compiler read for one. */
bool fw_pack_is_object(const char *member);

/* Reads the pack at `path` whole. Sets a key "GROUP/MEMBER" in `members` for each, and `units` to
 * a reference to its list of units, or NULL; fills `digest`. Returns the name that the file should
 * have, for the caller to free. */
FW_MUST_USE char *fw_pack_read(const char *path, const char *kernel_group, json_t *members,
                               json_t **units, fw_digest *digest, fw_error *err);
