/* A release's notes: fawheel's section lists its wheels, and those that it was meant to have. */
#pragma once

#include "fawheel/base/text.h"
#include "fawheel/store/release.h"

#define FW_LONGEST_NOTES 125000

/* The release's new notes, for the caller to free; NULL if they are up to date. `planned` has the
 * names of the wheels that a run was to publish. Keeps all that stands outside the section, and
 * stays within FW_LONGEST_NOTES. */
FW_MUST_USE char *fw_notes_update(const fw_release *release, const fw_strings *planned);

/* Appends the names of the wheels that the release's notes list as missing. */
void fw_notes_missing(const fw_release *release, fw_strings *names);
