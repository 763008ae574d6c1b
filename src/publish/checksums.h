/* Editing a file in the format of sha256sum, in which other tools and people write too. */
#pragma once

#include "fawheel/base/json.h"
#include "fawheel/base/sha256.h"

/* Whether the line of a file that is not among the wheels should go. */
typedef bool fw_checksum_test(void *context, const char *name);

/* The last of `copies` with the lines that only the others have, and with a line for each of
 * `wheels`: an object by name, of the SHA-256 or null where it is unknown. Every other line stays
 * where it is. The caller frees it. */
FW_MUST_USE char *fw_checksums_merge(const fw_strings *copies, const json_t *wheels,
                                     fw_checksum_test *is_stale, void *context);

/* The hash that `text` has for this file; empty if it has none. */
fw_digest fw_checksums_find(const char *text, const char *name);
