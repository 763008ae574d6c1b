/* fawheel's part of a text that belongs to a person: what stands between two marker lines. */
#pragma once

#include "fawheel/base/text.h"

#define FW_SECTION_START "<!-- fawheel:start -->"
#define FW_SECTION_END "<!-- fawheel:end -->"

/* The content, without carriage returns; NULL if `text` has no section. The caller frees it. */
FW_MUST_USE char *fw_section_read(const char *text);
/* `text` with `content` (whole lines) as its section, which is added at the end if there is none.
 * All else is kept byte for byte, and so is the kind of line end. The caller frees it. */
FW_MUST_USE char *fw_section_write(const char *text, const char *content);
