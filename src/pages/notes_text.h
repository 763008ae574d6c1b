/* The text of fawheel's section in a release's notes. */
#pragma once

#include "tables.h"

/* At most `room` bytes: it drops the links first, and then rows. The caller frees it. */
FW_MUST_USE char *fw_notes_text(const fw_picks *wheels, const fw_strings *missing, bool links,
                                size_t room);
